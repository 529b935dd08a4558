package mcp

import (
	"context"
	"io"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"

	"continuum/adapters/internal/mcpwire"
)

// A stream is one client on a pair of pipes.
type stream struct {
	*Server
	calls   sync.WaitGroup
	running sync.Map // a context.CancelFunc for each call, by id
	*mcpwire.LineWriter
}

// ServeStream answers one message on each line until in ends, and then waits
// for the calls in progress. Each call runs by itself, and holds up no other.
func (s *Server) ServeStream(ctx context.Context, in io.Reader, out io.Writer) error {
	c := &stream{Server: s, LineWriter: mcpwire.NewLineWriter(out)}
	err := mcpwire.EachLine(in, func(line []byte) error {
		c.start(ctx, parseBatchOrOne(line), len(line))
		return nil
	})
	c.calls.Wait()
	if err == nil {
		return c.Err()
	}
	return err
}

func (c *stream) heedCancellations(r *mcpwire.Message) {
	if r.Method == mcp.MethodNotificationCancelled {
		if cancel, found := c.running.Load(string(r.Params.Cancelled)); found {
			cancel.(context.CancelFunc)()
		}
	}
	for _, member := range r.Batch {
		c.heedCancellations(member)
	}
}

func (c *stream) start(ctx context.Context, r *mcpwire.Message, size int) {
	c.heedCancellations(r)
	if !r.TakesRoom() {
		_ = c.Write(c.answer(ctx, r, nil).Line) // ServeStream returns it
		return
	}
	release, err := c.budget.Reserve(ctx, int64(size))
	if err != nil {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	if r.HasID() {
		c.running.Store(string(r.ID), cancel)
	}
	c.calls.Go(func() {
		defer release()
		defer cancel()
		answer := c.answer(ctx, r, nil)
		c.running.Delete(string(r.ID))
		if ctx.Err() == nil {
			_ = c.Write(answer.Line)
		}
	})
}
