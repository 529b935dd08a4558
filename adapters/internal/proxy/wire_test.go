package proxy_test

import (
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"continuum/adapters/govern"
	"continuum/adapters/internal/mcpwire"
	"continuum/adapters/internal/proxy"
	"continuum/adapters/internal/proxy/upstream"
	"continuum/adapters/internal/toolgate"
	"continuum/adapters/service"
	"continuum/adapters/store"
)

// lines takes one message in each write.
type lines chan string

func (l lines) Write(line []byte) (int, error) {
	l <- strings.TrimSuffix(string(line), "\n")
	return len(line), nil
}

// A fakeServer lists its tools when the proxy itself asks, and leaves all else to the test.
type fakeServer struct {
	upstream.Handler
	tools string
	heard lines
}

func newFakeServer() *fakeServer { return &fakeServer{heard: make(lines, 10_000)} }

func (s *fakeServer) connect(handler upstream.Handler) (upstream.Conn, error) {
	s.Handler = handler
	return s, nil
}

func (s *fakeServer) Send(line []byte) error {
	if strings.HasPrefix(string(line), `{"id":"continuum-`) {
		request, _ := mcpwire.ReadObject(line)
		s.Message(fmt.Appendf(nil, `{"id":%s,"result":{"tools":[%s]}}`, request["id"], s.tools))
		return nil
	}
	_, err := s.heard.Write(line)
	return err
}

func (s *fakeServer) CloseInput() { s.Ended(nil) }
func (s *fakeServer) Stop()       {}

// A wire lets a test be both the client and the server of a proxy.
type wire struct {
	testing.TB
	proxy       *proxy.Proxy
	server      *fakeServer
	client      io.Writer
	clientHears lines
}

func newWire(t testing.TB, adjust func(*proxy.Proxy)) *wire {
	state, _ := service.OpenState(service.Location{State: filepath.Join(t.TempDir(), "state.json")})
	w := &wire{TB: t, server: newFakeServer(), clientHears: make(lines, 100)}
	w.proxy = &proxy.Proxy{
		Gate:    &toolgate.Gate{LoadPolicy: compiling(twoPayments), State: state},
		Servers: []upstream.Server{{}}, Connect: w.server.connect, AskClient: true, Log: io.Discard,
	}
	if adjust != nil {
		adjust(w.proxy)
	}
	if err := w.proxy.Gate.Load(); err != nil {
		t.Fatal(err)
	}
	fromClient, client := io.Pipe()
	done := make(chan error)
	go func() { done <- w.proxy.ServeStream(t.Context(), fromClient, w.clientHears) }()
	t.Cleanup(func() {
		if err := <-done; err != nil {
			t.Error(err)
		}
		_, _ = client.Close(), state.Close()
	})
	w.client = client
	w.says("") // it has connected once it reads
	return w
}

// wireFor is newWire with a policy, and a server that lists some tools.
func wireFor(t testing.TB, policy string, tools ...string) *wire {
	w := newWire(t, func(p *proxy.Proxy) { p.Gate.LoadPolicy = compiling(policy) })
	w.server.tools = strings.Join(tools, ",")
	return w
}

func (w *wire) says(line string) { _, _ = io.WriteString(w.client, line+"\n") }

// next returns the next message on one side, and fails if the other side gets one.
func (w *wire) next(side, other lines) string {
	w.Helper()
	select {
	case line := <-side:
		return line
	case line := <-other:
		w.Fatalf("this went to the wrong side: %.500s", line)
	case <-time.After(time.Minute):
		w.Fatal("no message came")
	}
	return ""
}

func (w *wire) forwards(line string) string {
	w.Helper()
	w.says(line)
	return w.next(w.server.heard, w.clientHears)
}

func (w *wire) returns(line string) string {
	w.Helper()
	w.server.Message([]byte(line + "\n"))
	return w.next(w.clientHears, w.server.heard)
}

func (w *wire) passes(line string) {
	w.Helper()
	if got := w.forwards(line); got != line {
		w.Fatalf("the server got %s, want %s", got, line)
	}
}

func (w *wire) answers(line string) {
	w.Helper()
	if got := w.returns(line); got != line {
		w.Fatalf("the client got %s, want %s", got, line)
	}
}

// refuses returns what the proxy itself says to a line.
func (w *wire) refuses(line, why string) string {
	w.Helper()
	w.says(line)
	return w.expect(w.next(w.clientHears, w.server.heard), why)
}

func (w *wire) expect(got, want string) string {
	w.Helper()
	if !strings.Contains(got, want) {
		w.Fatalf("got %.800s, want %q", got, want)
	}
	return got
}

// approve approves the review that a refusal names.
func (w *wire) approve(refusal string) {
	w.Helper()
	id, _ := strconv.ParseInt(regexp.MustCompile(`review (\d+)`).FindStringSubmatch(refusal)[1], 10, 64)
	if err := w.proxy.Gate.Decide(id, true, govern.Signature{By: "lead", Reason: "agreed"}); err != nil {
		w.Fatal(err)
	}
}

// log returns the state's records and status, as a person reads them.
func (w *wire) log() string {
	var out strings.Builder
	err := w.proxy.Gate.State.Store().View(func(tx *store.Tx) error {
		tx.Records(1, func(record *store.Record) bool {
			entry, _ := govern.EntryOf(record)
			out.WriteString(entry.String())
			return true
		})
		status, err := govern.ReadStatus(tx, func(govern.Identity, string) bool { return true })
		fmt.Fprint(&out, status)
		return err
	})
	if err != nil {
		w.Fatal(err)
	}
	return out.String()
}

func call(id int, tool, arguments string, more ...string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s%s}}`, id, tool, arguments, strings.Join(more, ""))
}

func textResult(id int, text string) string {
	return fmt.Sprintf(`{"id":%d,"result":{"content":[{"type":"text","text":%q}]}}`, id, text)
}
