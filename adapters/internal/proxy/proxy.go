package proxy

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"
	"sync/atomic"

	"continuum/adapters/internal/mcpwire"
	"continuum/adapters/internal/observe/toolcall"
	"continuum/adapters/internal/proxy/upstream"
	"continuum/adapters/internal/toolgate"
)

// A Proxy is one policy and one state in front of some servers. Its sessions share it.
type Proxy struct {
	Gate    *toolgate.Gate
	Servers []upstream.Server
	// Connect opens a connection to the Servers.
	Connect func(upstream.Handler) (upstream.Conn, error)
	Root    string // that the paths in a call's document are relative to
	// RootGiven says that a person has chosen Root, as the directory that the servers resolve relative paths from.
	RootGiven bool
	Session   string
	// CountErrors counts a call that ends in an error, even if the policy says that it had no effect.
	CountErrors bool
	// AskClient lets the client's user approve a call, if the client can ask them.
	AskClient bool
	// Decisions is how many decisions are added to the result of a call that touches their files.
	Decisions int
	Log       io.Writer // for a person

	prepare    sync.Once
	prefix     string // of this process's call ids
	calls      atomic.Int64
	root       string               // with its links resolved, which takes dozens of system calls
	gateFiles  []string             // likewise
	workplaces map[string]workplace // by server

	mutex sync.Mutex
	said  map[string]bool
}

func (p *Proxy) start() {
	p.prepare.Do(func() {
		place := toolcall.Place{Root: p.Root, GateFiles: p.Gate.Files}.MCP("", "", "", nil)
		p.prefix, p.root, p.gateFiles = rand.Text(), place.Root, place.GateFiles
		p.workplaces, p.said = map[string]workplace{}, map[string]bool{}
		for i := range p.Servers {
			p.workplaces[p.Servers[i].Name] = workplaceOf(&p.Servers[i], p.root)
		}
	})
}

func (p *Proxy) newCallID() string { return p.prefix + strconv.FormatInt(p.calls.Add(1), 10) }

func (p *Proxy) say(format string, args ...any) {
	fmt.Fprintf(p.Log, "continuum: "+format+"\n", args...)
}

// sayOnce is for what every call or every session would otherwise repeat.
func (p *Proxy) sayOnce(text string) {
	const mostRemembered = 1000
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if !p.said[text] && len(p.said) < mostRemembered {
		p.said[text] = true
		p.say("%s", text)
	}
}

// ServeStream serves one client on a pair of pipes, until the servers end or ctx does.
// When the client's input ends, so does theirs.
func (p *Proxy) ServeStream(ctx context.Context, in io.Reader, out io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	client := mcpwire.NewLineWriter(out)
	s, err := p.open(func(line []byte) {
		if client.Write(line) != nil {
			cancel()
		}
	})
	if err != nil {
		return err
	}
	go func() {
		_ = mcpwire.EachLine(in, func(line []byte) error { // however it ends, the client has no more to say
			s.fromClient(line)
			return nil
		})
		s.closeInput()
	}()
	select {
	case <-s.ended:
		err = s.cause
	case <-s.finished:
	case <-ctx.Done():
	}
	s.stop()
	return errors.Join(err, p.Gate.Flush())
}
