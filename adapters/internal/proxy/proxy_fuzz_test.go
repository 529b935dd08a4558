package proxy_test

import (
	"encoding/json"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"continuum/adapters/internal/proxy"
	"continuum/adapters/internal/proxy/upstream"
	"continuum/adapters/internal/toolgate"
	"continuum/adapters/service"
)

// Whatever the client says, a lenient server finds no refused call in what it is sent.
func FuzzNoRefusedCallReachesTheServer(f *testing.F) {
	for _, seed := range []string{
		pay(1, ""), pay(1, `,"arguments":{"a":[1]},"requestState":"s"`), "[" + pay(1, "") + "]", "\ufeff" + pay(1, "") + "\r\n",
		`{"id":1,"method":"tools\/call","params":{"name":"ls","Name":"p\u0061y"}}`, `{"id":1,"method":"ping","paramſ":{"name":"pay"}}`,
	} {
		f.Add(seed)
	}
	state, _ := service.OpenState(service.Location{State: filepath.Join(f.TempDir(), "state.json")})
	f.Cleanup(func() { _ = state.Close() })
	gate := &toolgate.Gate{LoadPolicy: compiling(twoPayments, "<= 2", "< 1"), State: state}
	if err := gate.Load(); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, said string) {
		server := newFakeServer()
		p := &proxy.Proxy{Gate: gate, Servers: []upstream.Server{{}}, Connect: server.connect, Log: io.Discard}
		if err := p.ServeStream(t.Context(), strings.NewReader(said), io.Discard); err != nil {
			t.Fatal(err)
		}
		for len(server.heard) > 0 {
			line := []byte(<-server.heard)
			var message struct {
				Method string
				Params struct{ Name string }
			}
			_ = json.Unmarshal(line, &message)
			if message.Method == "tools/call" && message.Params.Name == "pay" {
				t.Fatalf("the server heard %s", line)
			}
		}
	})
}
