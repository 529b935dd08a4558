package mcp

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"continuum/adapters/internal/mcpwire"
)

func TestBatchesOnBothTransports(t *testing.T) {
	const notice = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	calls, onePong := 0, strings.TrimSpace(pong)
	server := testServer(t, toolThat(func(context.Context) { calls++ }))
	for _, c := range []struct {
		batch, want   string
		status, calls int
	}{
		{"\ufeff [" + ping + " , " + notice + "," + ping + " ] ", "[" + onePong + "," + onePong + "]\n", 200, 0},
		{"[" + strings.Repeat(callAct+",", maxBatch-1) + ping + "]", `"isError":false}},` + onePong + "]\n", 200, maxBatch - 1},
		{"[" + strings.Repeat(callAct+",", maxBatch) + ping + "]", `"code":-32600,"message":"the batch is over the limit of 100`, 400, 0},
		{"[" + notice + "]", "", 202, 0},
		{"[]", `{"jsonrpc":"2.0","id":null,"error":{"code":-32600`, 400, 0},
		{"[" + callAct + ",", `"id":null,"error":{"code":-32700`, 400, 0},
		{"[" + callAct + "]]", `"id":null,"error":{"code":-32700`, 400, 0},
		{"[" + callAct + ",]", `"id":null,"error":{"code":-32700`, 400, 0},
		{"[[" + callAct + "]," + ping + "]", `"code":-32600,"message":"a message is one JSON object"}},` + onePong, 200, 0},
		{`[{"jsonrpc":"2.0","id":3,"method":"ping","method":"ping"},` + callAct + "]", `[{"jsonrpc":"2.0","id":3,"error":{"code":-32600`, 200, 1},
		{`[{"jsonrpc":"2.0","id":3,"method":"initialize"}]`, "cannot be part of a batch", 200, 0},
	} {
		calls = 0
		post, answer := httptest.NewRequest(http.MethodPost, mcpwire.Path, strings.NewReader(c.batch)), httptest.NewRecorder()
		post.Header.Set("Content-Type", "application/json")
		server.ServeHTTP(answer, post)
		got := converse(t, server, c.batch)
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") || calls != 2*c.calls {
			t.Errorf("%.200s: got %.300s and %d calls, want %s and %d", c.batch, got, calls, c.want, 2*c.calls)
		}
		if answer.Code != c.status || answer.Body.String() != got {
			t.Errorf("%.200s: HTTP gave %d %.300s", c.batch, answer.Code, answer.Body)
		}
	}
}

func TestABatchMayCancelACall(t *testing.T) {
	server := testServer(t, toolThat(func(ctx context.Context) { <-ctx.Done() }))
	if got := converse(t, server, callAct, `[{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":9007199254740993}}]`); got != "" {
		t.Errorf("got %s", got)
	}
}
