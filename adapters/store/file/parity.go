package file

import (
	"bytes"
	"crypto/subtle"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"slices"
)

// One changed byte in a compressed block would cost every record of that block.
// So a segment's file ends with a checksum for each stripe of it, and the XOR of
// all the stripes, from which repair restores any one stripe.
const stripeBytes = 512

func withParity(segment []byte) []byte {
	padding := (stripeBytes - len(segment)%stripeBytes) % stripeBytes
	file := append(slices.Clip(segment), make([]byte, padding)...)
	parity := make([]byte, stripeBytes)
	for stripe := range slices.Chunk(file, stripeBytes) {
		file = binary.BigEndian.AppendUint32(file, crc32.ChecksumIEEE(stripe))
		subtle.XORBytes(parity, parity, stripe)
	}
	return append(file, parity...)
}

// stripesOf returns the part of a file that its checksums and parity are of.
func stripesOf(file []byte) []byte {
	return file[:max(0, len(file)-stripeBytes)/(stripeBytes+crc32.Size)*stripeBytes]
}

func checkParity(reader io.Reader) error {
	file, err := io.ReadAll(reader)
	if err == nil && !bytes.Equal(withParity(stripesOf(file)), file) {
		return errors.New("the content does not match its checksums")
	}
	return err
}

// restored returns a segment's file with its one damaged stripe mended. It is unchanged if more is damaged.
func restored(file []byte) []byte {
	stripes := stripesOf(file)
	if len(stripes) == 0 || len(file) != len(withParity(stripes)) {
		return file
	}
	checksums, missing := file[len(stripes):], bytes.Clone(file[len(file)-stripeBytes:])
	var damaged []int
	for i := range len(stripes) / stripeBytes {
		stripe := stripes[i*stripeBytes:][:stripeBytes]
		if crc32.ChecksumIEEE(stripe) == binary.BigEndian.Uint32(checksums[i*crc32.Size:]) {
			subtle.XORBytes(missing, missing, stripe)
		} else {
			damaged = append(damaged, i)
		}
	}
	if len(damaged) != 1 || crc32.ChecksumIEEE(missing) != binary.BigEndian.Uint32(checksums[damaged[0]*crc32.Size:]) {
		return file
	}
	file = bytes.Clone(file)
	copy(file[damaged[0]*stripeBytes:], missing)
	return file
}
