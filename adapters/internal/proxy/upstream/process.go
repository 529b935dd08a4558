package upstream

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"continuum/adapters/internal/httpguard"
	"continuum/adapters/internal/mcpwire"
	"continuum/adapters/scrub"
)

// grace is how long a server has to end by itself, and its last output to arrive.
const grace = 2 * time.Second

// A process is a server on stdio.
type process struct {
	*mcpwire.LineWriter
	command *exec.Cmd
	input   *os.File
	exited  chan struct{}
	status  error // set before exited is closed
	logged  chan struct{}
	stop    sync.Once
}

func startProcess(server Server, log io.Writer, handler Handler) (Conn, error) {
	command := exec.Command(server.Command, server.Args...)
	command.Dir = server.Directory
	// With the proxy's own token, a server could call the others.
	command.Env = slices.DeleteFunc(command.Environ(), func(entry string) bool { return strings.HasPrefix(entry, httpguard.TokenVariable+"=") })
	for name, value := range server.Env {
		command.Env = append(command.Env, name+"="+value)
	}
	// These are not exec's own pipes, which Wait would close with output still unread.
	stdin, input, err1 := os.Pipe()
	output, stdout, err2 := os.Pipe()
	messages, stderr, err3 := os.Pipe()
	command.Stdin, command.Stdout, command.Stderr = stdin, stdout, stderr
	err := errors.Join(err1, err2, err3)
	if err == nil {
		err = command.Start()
	}
	_, _, _ = stdin.Close(), stdout.Close(), stderr.Close()
	if err != nil {
		_, _, _ = input.Close(), output.Close(), messages.Close()
		return nil, fmt.Errorf("cannot start the server: %w", err)
	}
	// Fd makes a pipe blocking. Beside a blocking read of stdin, Go's poller
	// can be left with no thread, and then notices an answer 10 ms late.
	_, _ = input.Fd(), output.Fd()

	p := &process{LineWriter: mcpwire.NewLineWriter(input), command: command, input: input, exited: make(chan struct{}), logged: make(chan struct{})}
	go func() {
		p.status = command.Wait()
		close(p.exited)
	}()
	go func() {
		defer close(p.logged)
		defer messages.Close()
		if scrub.CopyText(redactingWriter{log, &server}, messages) != nil {
			_, _ = io.Copy(io.Discard, messages) // a server must not block on a log that fails
		}
	}()
	go p.read(output, handler)
	return p, nil
}

// A redactingWriter takes whole lines.
type redactingWriter struct {
	out    io.Writer
	server *Server
}

func (w redactingWriter) Write(lines []byte) (int, error) {
	_, err := w.out.Write(w.server.withoutSecrets(lines))
	return len(lines), err
}

// read ends the connection when the output ends or the server does. Neither
// implies the other: a server can close its output, and a child can inherit it.
func (p *process) read(output *os.File, handler Handler) {
	var delivering, ended atomic.Bool
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		defer output.Close()
		_ = mcpwire.EachLine(output, func(line []byte) error { // however it ends, the output has ended
			if ended.Load() {
				return mcpwire.ErrEnded
			}
			delivering.Store(true)
			defer delivering.Store(false)
			handler.Message(line)
			return nil
		})
	}()
	select {
	case <-drained:
	case <-p.exited:
		// A slow client may be what keeps the last answers waiting.
		const patience = 15
		for range patience {
			if within(grace, drained) || !delivering.Load() {
				break
			}
		}
	}
	ended.Store(true)
	if within(grace, p.exited) {
		handler.Ended(p.failure())
	} else {
		handler.Ended(errors.New("the server closed its output"))
	}
}

func (p *process) failure() error {
	if p.status == nil {
		return nil
	}
	return fmt.Errorf("the server ended with %w", p.status)
}

func within(limit time.Duration, done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}

func (p *process) Send(line []byte) error { return p.Write(line) }

func (p *process) CloseInput() { _ = p.input.Close() }

// Stop asks a server to end as its client would, and only then kills it.
func (p *process) Stop() {
	p.stop.Do(func() {
		p.CloseInput()
		if !within(grace/4, p.exited) {
			_ = p.command.Process.Signal(syscall.SIGTERM)
		}
		if !within(grace, p.exited) {
			_ = p.command.Process.Kill()
		}
		within(grace/4, p.logged)
	})
}
