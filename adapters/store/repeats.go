package store

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
)

// A record gives its number, its times and its instances' IDs several times each. Those
// differ from record to record, and cut into pieces what would be one long match for
// the compressor. So in a block each repeat is one control character, which no line has.
const (
	defineMark = 0x01 // followed by a length, and a text that may be repeated
	repeatMark = 0x10 // plus the place of the text among those; the first is the record's number
	mostTexts  = 0x10
)

func isControl(c byte) bool { return c < ' ' }

// repeatable returns the length of the ID or the time that text starts with, or zero.
func repeatable(text []byte) int {
	const idLength, shortestTime, longestTime = 32, len("2006-01-02T15:04:05Z"), len("2006-01-02T15:04:05.999999999Z")
	if len(text) > shortestTime && text[4] == '-' && text[10] == 'T' {
		if end := bytes.IndexByte(text[:min(len(text), longestTime+1)], '"'); end >= shortestTime {
			return end
		}
	}
	if len(text) < idLength || slices.ContainsFunc(text[:idLength], func(c byte) bool { return (c < '0' || c > '9') && (c < 'a' || c > 'f') }) {
		return 0
	}
	return idLength
}

// appendShortened appends a line, which has no control character, with its repeats marked.
func appendShortened(out, line []byte, number int64) []byte {
	var room [mostTexts][]byte
	var digits [20]byte
	texts, copied := append(room[:0], strconv.AppendInt(digits[:0], number, 10)), 0
	for i := 1; i < len(line); i++ {
		length := 0
		switch line[i-1] {
		case '"', '/':
			length = repeatable(line[i:])
		case ':':
			if bytes.HasPrefix(line[i:], texts[0]) {
				length = len(texts[0])
			}
		}
		if length == 0 {
			continue
		}
		text := line[i : i+length]
		if at := slices.IndexFunc(texts, func(known []byte) bool { return bytes.Equal(known, text) }); at >= 0 {
			out, copied = append(append(out, line[copied:i]...), byte(repeatMark+at)), i+length
		} else if len(texts) < mostTexts {
			out, copied, texts = append(append(out, line[copied:i]...), defineMark, byte(length)), i, append(texts, text)
		}
		i += length
	}
	return append(out, line[copied:]...)
}

// appendRestored undoes appendShortened.
func appendRestored(out, shortened []byte, number int64) ([]byte, error) {
	var room [mostTexts][]byte
	var digits [20]byte
	texts := append(room[:0], strconv.AppendInt(digits[:0], number, 10))
	for {
		at := slices.IndexFunc(shortened, isControl)
		if at < 0 {
			return append(out, shortened...), nil
		}
		mark, rest := int(shortened[at]), shortened[at+1:]
		out = append(out, shortened[:at]...)
		switch {
		case mark == defineMark && len(rest) > 0 && int(rest[0]) < len(rest):
			texts, shortened = append(texts, rest[1:1+int(rest[0])]), rest[1:]
		case mark >= repeatMark && mark-repeatMark < len(texts):
			out, shortened = append(out, texts[mark-repeatMark]...), rest
		default:
			return nil, errors.New("a line has a mark that stands for nothing")
		}
	}
}
