package mcp

import (
	"context"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"continuum/adapters/internal/workspace"
)

func testServer(t testing.TB, more ...tool) *Server {
	workspace, err := workspace.Open(workspace.Options{Root: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = workspace.Close() })
	server, err := NewServer(workspace, ToolSets())
	if err != nil {
		t.Fatal(err)
	}
	server.tools = append(server.tools, more...)
	return server
}

func toolThat(act func(context.Context)) tool {
	return newTool(mcp.NewTool("act"), "done", `"note": {}`, func(ctx context.Context, _ struct{}) (struct{}, error) {
		act(ctx)
		return struct{}{}, nil
	})
}

func converse(t testing.TB, server *Server, lines ...string) string {
	var out strings.Builder
	if err := server.ServeStream(t.Context(), strings.NewReader(strings.Join(lines, "\r\n")), &out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

const (
	callAct = `{"jsonrpc":"2.0","id":9007199254740993,"method":"tools/call","params":{"name":"act"}}`
	ping    = `{"jsonrpc":"2.0","id":2,"method":"ping"}`
	pong    = `{"jsonrpc":"2.0","id":2,"result":{}}` + "\n"
)

func TestAPanicIsAnError(t *testing.T) {
	got := converse(t, testServer(t, toolThat(func(context.Context) { panic("broken") })), callAct, ping)
	for _, want := range []string{`"id":9007199254740993`, `{"done":false,"errors":["internal error: broken"]}`, pong} {
		if !strings.Contains(got, want) {
			t.Errorf("got %s, want %s in it", got, want)
		}
	}
}

func TestACancelledCallIsStoppedAndNotAnswered(t *testing.T) {
	server := testServer(t, toolThat(func(ctx context.Context) { <-ctx.Done() }))
	got := converse(t, server, callAct, "", ping, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":9007199254740993}}`)
	if got != pong {
		t.Errorf("got %s, want %s", got, pong)
	}
}

func TestACallWithNoIDIsNotCarriedOut(t *testing.T) {
	server := testServer(t, toolThat(func(context.Context) { t.Error("it ran") }))
	if got := converse(t, server, strings.Replace(callAct, `"id":9007199254740993,`, "", 1)); got != "" {
		t.Errorf("got %s", got)
	}
}

// Whatever is sent, replies are lines of JSON, and the next request is answered.
func FuzzServeStream(f *testing.F) {
	for _, seed := range []string{
		callAct, "[" + callAct + ",1]", `{"id":"a`, "{\"id\":\"\xff\"}", `{"id":{"a":1,"a":2}}`, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`,
		`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18"}}`,
		`{"jsonrpc":"2.0","method":"tools/call","params":{"name":"check_governance","arguments":{"source":"domain d {}","state":{}}},"id":1}`,
	} {
		f.Add(seed)
	}
	server := testServer(f)
	f.Fuzz(func(t *testing.T, message string) {
		got := converse(t, server, message, ping)
		for line := range strings.Lines(got) {
			if !jsontext.Value(line).IsValid() || strings.Contains(line, "internal error:") {
				t.Errorf("got %q", line)
			}
		}
		if !strings.Contains(got, pong) {
			t.Errorf("got %q, with no answer to the ping", got)
		}
	})
}
