package proxy_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"continuum/adapters/internal/mcpwire"
	"continuum/adapters/internal/proxy"
)

func TestClientsThatShareASessionGetOnlyTheirOwnMessages(t *testing.T) {
	w := newWire(t, nil)
	w.server = newFakeServer()
	listener := proxy.NewListener(&proxy.Proxy{Gate: w.proxy.Gate, Servers: w.proxy.Servers, Connect: w.server.connect, Log: io.Discard})
	web := httptest.NewServer(listener)
	defer web.Close()
	defer listener.Close()

	// Both choose the id 1, and the token "p".
	post := func() (sent mcpwire.Object, reply chan string) {
		reply = make(chan string, 1)
		request, _ := http.NewRequest(http.MethodPost, web.URL+mcpwire.Path, strings.NewReader(pay(1,
			`,"_meta":{"progressToken":"p","io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`)))
		request.Header = http.Header{
			"Content-Type": {"application/json"}, "Accept": {mcpwire.EventStream},
			"Mcp-Protocol-Version": {"2026-07-28"}, "Mcp-Method": {"tools/call"}, "Mcp-Name": {"pay"},
		}
		go func() {
			response, err := web.Client().Do(request)
			if err != nil {
				reply <- err.Error()
				return
			}
			defer response.Body.Close()
			body, _ := io.ReadAll(response.Body)
			reply <- string(body)
		}()
		sent, _ = mcpwire.ReadObject([]byte(w.next(w.server.heard, reply)))
		return sent, reply
	}
	first, firstReply := post()
	_, secondReply := post()
	w.server.Message([]byte(`{"method":"notifications/message","params":{"data":"whose?"}}`))
	w.server.Message(fmt.Appendf(nil, `{"method":"notifications/progress","params":{"progressToken":%s}}`, first.At("params", "_meta", "progressToken")))
	w.server.Message(fmt.Appendf(nil, `{"id":%s,"result":{}}`, first["id"]))
	const want = `event: message
data: {"method":"notifications/progress","params":{"progressToken":"p"}}

event: message
data: {"id":1,"result":{}}

`
	if got := <-firstReply; got != want {
		t.Errorf("got %s", got)
	}
	w.server.Ended(nil)
	if got := <-secondReply; !strings.HasPrefix(got, `{"error":`) || !strings.Contains(got, `"id":1,`) {
		t.Errorf("got %s", got)
	}
}
