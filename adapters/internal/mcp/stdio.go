package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
)

// A stream is one client on a pair of pipes.
type stream struct {
	*Server
	calls   sync.WaitGroup
	running sync.Map // a context.CancelFunc for each call, by id
	lineWriter
}

// A lineWriter writes whole lines for several goroutines, until one fails.
type lineWriter struct {
	writing sync.Mutex
	out     io.Writer
	err     error
}

func (w *lineWriter) write(line []byte) error {
	w.writing.Lock()
	defer w.writing.Unlock()
	if line != nil && w.err == nil {
		_, w.err = w.out.Write(line)
	}
	return w.err
}

const lineBuffer = 64 << 10

// ServeStream answers one message on each line until in ends, and then waits
// for the calls in progress. Each call runs by itself, and holds up no other.
func (s *Server) ServeStream(ctx context.Context, in io.Reader, out io.Writer) error {
	c := &stream{Server: s, lineWriter: lineWriter{out: out}}
	err := eachLine(in, func(line []byte) error {
		c.start(ctx, parseBatchOrOne(line), len(line))
		return nil
	})
	c.calls.Wait()
	if err == nil {
		return c.err
	}
	return err
}

// eachLine visits the lines that are not blank, each with its ending, until in ends.
func eachLine(in io.Reader, visit func(line []byte) error) error {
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

func (c *stream) heedCancellations(r *request) {
	if r.Method == mcp.MethodNotificationCancelled {
		if cancel, found := c.running.Load(string(r.Params.Cancelled)); found {
			cancel.(context.CancelFunc)()
		}
	}
	for _, member := range r.batch {
		c.heedCancellations(member)
	}
}

func (c *stream) start(ctx context.Context, r *request, size int) {
	c.heedCancellations(r)
	if !r.takesRoom() {
		_ = c.write(c.answer(ctx, r, nil).line) // ServeStream returns it
		return
	}
	release, err := c.reserve(ctx, size)
	if err != nil {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	if r.hasID() {
		c.running.Store(string(r.ID), cancel)
	}
	c.calls.Go(func() {
		defer release()
		defer cancel()
		answer := c.answer(ctx, r, nil)
		c.running.Delete(string(r.ID))
		if ctx.Err() == nil {
			_ = c.write(answer.line)
		}
	})
}
