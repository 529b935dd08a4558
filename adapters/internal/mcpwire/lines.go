package mcpwire

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"sync"
)

// A LineWriter writes whole lines for several goroutines, until one fails.
type LineWriter struct {
	writing sync.Mutex
	out     io.Writer
	err     error
}

// NewLineWriter returns a writer of lines to out.
func NewLineWriter(out io.Writer) *LineWriter { return &LineWriter{out: out} }

// Err returns the error of the first write that failed.
func (w *LineWriter) Err() error { return w.Write(nil) }

// Write writes a line, which has its ending. It writes nothing for nil.
func (w *LineWriter) Write(line []byte) error {
	w.writing.Lock()
	defer w.writing.Unlock()
	if line != nil && w.err == nil {
		_, w.err = w.out.Write(line)
	}
	return w.err
}

const lineBuffer = 64 << 10

// EachLine visits the lines that are not blank, each with its ending, until in ends.
func EachLine(in io.Reader, visit func(line []byte) error) error {
	lines := bufio.NewReaderSize(in, lineBuffer)
	for {
		line, err := readLine(lines)
		if len(bytes.TrimSpace(line)) > 0 {
			if err := visit(line); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// readLine keeps only the ends of a line that is past the limit.
func readLine(lines *bufio.Reader) ([]byte, error) {
	line, err := lines.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		line = bytes.Clone(line)
	}
	for errors.Is(err, bufio.ErrBufferFull) {
		if len(line) > MaxMessageBytes+2*endBytes {
			line = append(line[:MaxMessageBytes+endBytes], line[len(line)-endBytes:]...)
		}
		var more []byte
		more, err = lines.ReadSlice('\n')
		line = append(line, more...)
	}
	return line, err
}
