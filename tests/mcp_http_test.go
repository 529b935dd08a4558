package tests

import (
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"continuum/tests/postgrestest"
)

func TestMCPGuardsHTTP(t *testing.T) {
	open, closed := listenMCP(t, ""), listenMCP(t, "sesame")
	const bearer, version = "Bearer sesame", "Mcp-Protocol-Version"
	modern := `{"jsonrpc": "2.0", "id": 1, "method": "tools/list", "params": {"_meta": {
		"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}}}`
	for name, c := range map[string]struct {
		want      int
		url, body string
		headers   []string
	}{
		"a plain call":            {200, open, mcpPing, nil},
		"its own origin":          {200, open, mcpPing, []string{"Origin", strings.TrimSuffix(open, "/mcp")}},
		"a long body":             {200, open, strings.Repeat(" ", 1<<20) + mcpPing, nil},
		"a notification":          {202, open, `{"jsonrpc": "2.0", "method": "notifications/initialized"}`, nil},
		"a foreign origin":        {403, open, mcpPing, []string{"Origin", "https://pages.example"}},
		"an opaque origin":        {403, open, mcpPing, []string{"Origin", "null"}},
		"a rebound name":          {403, open, mcpPing, []string{"Host", "localhost.example", "Origin", "http://localhost.example"}},
		"a form":                  {415, open, mcpPing, []string{"Content-Type", "text/plain"}},
		"another path":            {404, open + "x", mcpPing, nil},
		"malformed JSON":          {400, open, "{", nil},
		"an unknown revision":     {400, open, mcpPing, []string{version, "1999-01-01"}},
		"headers that agree":      {200, open, modern, []string{version, "2026-07-28", "Mcp-Method", "tools/list"}},
		"another method's header": {400, open, modern, []string{version, "2026-07-28", "Mcp-Method", "ping"}},
		"no version header":       {400, open, modern, []string{"Mcp-Method", "tools/list"}},
		"no token":                {401, closed, mcpPing, nil},
		"a wrong token":           {401, closed, mcpPing, []string{"Authorization", "Bearer sesam"}},
		"a balancer's name":       {200, closed, mcpPing, []string{"Authorization", bearer, "Host", "governance.example"}},
		"a page with the token":   {403, closed, mcpPing, []string{"Authorization", bearer, "Origin", "https://pages.example"}},
	} {
		if got, body := mcpPost(t, c.url, c.body, c.headers...); got != c.want {
			t.Errorf("%s: got %d %.200s, want %d", name, got, body, c.want)
		}
	}

	// The body's length is not declared, so only counting it can stop it.
	response, err := http.Post(open, "application/json", io.MultiReader(strings.NewReader(strings.Repeat(" ", 32<<20)+mcpPing)))
	if err != nil {
		t.Fatal(err)
	}
	_ = response.Body.Close()
	if response.StatusCode != http.StatusRequestEntityTooLarge {
		t.Errorf("an oversized body: got %s", response.Status)
	}
}

func TestThreeMCPServersOnOnePostgreSQLLoseNoCount(t *testing.T) {
	state := []string{"--state", postgrestest.URL(t), "--system", postgrestest.System()}
	flags := append([]string{"--policy", mcpWrite(t, t.TempDir(), "policy.pi", mcpPolicy)}, state...)
	urls := []string{listenMCP(t, "", flags...), listenMCP(t, "", flags...), listenMCP(t, "", flags...)}
	const clients, each = 12, 50
	var seen sync.Map
	var running sync.WaitGroup
	for client := range clients {
		running.Go(func() {
			for i := range each {
				_, body := mcpPost(t, urls[(client+i)%len(urls)], mcpCall("check_governance", mcpRefund("900")))
				count := mcpDecode(t, body).Result.StructuredContent.Trace.UpdatedViolationCounts["Cap"]
				if _, twice := seen.LoadOrStore(count, true); twice || count == 0 {
					t.Errorf("a count is lost: %.400s", body)
				}
			}
		})
	}
	running.Wait()
	for _, url := range urls {
		_, body := mcpPost(t, url, mcpCall("governance_status"))
		if got := mcpDecode(t, body).Result.StructuredContent.Instances; len(got) != 1 || got[0].ViolationCounts["Cap"] != clients*each {
			t.Errorf("got %+v, want a count of %d", got, clients*each)
		}
	}
	continuum(t, 0, append([]string{"audit", "verify"}, state...)...)
}
