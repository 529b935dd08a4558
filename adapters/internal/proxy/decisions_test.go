package proxy_test

import (
	"fmt"
	"strings"
	"testing"

	"continuum/adapters/govern"
	"continuum/adapters/internal/decisions"
	"continuum/adapters/internal/proxy"
	"continuum/adapters/service"
)

func TestTheProxyBringsAndCitesDecisions(t *testing.T) {
	root := t.TempDir()
	memory := decisions.Open(root, decisions.Options{})
	for i := range 4 {
		if _, err := memory.Log(decisions.Draft{Question: fmt.Sprint("q", i), Answer: fmt.Sprint("a", i), Files: []string{"ledger"}, Constraints: []string{"Two"}}); err != nil {
			t.Fatal(err)
		}
	}
	w := newWire(t, func(p *proxy.Proxy) {
		p.Root, p.Gate.Precedents, p.Decisions = root, decisions.Behind(root+"/p.pi", root), 3
		p.Gate.LoadPolicy = func() (*govern.Policy, error) {
			return service.Load("p.pi", service.LoadOptions{Source: []byte(twoPayments), Citer: p.Gate.Precedents.Citer})
		}
	})
	write := func(id int, path string) string {
		return fmt.Sprintf(`{"id":%d,"method":"tools/call","params":{"name":"write_file","arguments":{"path":%q}}}`, id, path)
	}
	w.passes(write(1, "ledger/2030.csv"))
	got := w.returns(`{"id":1,"result":{"content":[{"type":"text","text":"done"}],"_meta":{"n":9007199254740993}}}`)
	for part, times := range map[string]int{`"n":9007199254740993,"relevantDecisions":[`: 1, `"question":`: 3, `[{"type":"text","text":"done"},{"text":"`: 1, "q3 — a3": 1, "q0": 0} {
		if strings.Count(got, part) != times {
			t.Errorf("got %s, want %s %d times", got, part, times)
		}
	}
	w.passes(write(2, "other.csv"))
	w.answers(`{"id":2, "result":{"content":[]}}`)
	w.passes(write(3, "ledger/2030.csv"))
	w.answers(`{"id":3, "error":{"code":1,"message":"no"}}`)

	w.passes(pay(4, ""))
	w.passes(pay(5, ""))
	w.refuses(pay(6, ""), "Two enforces the decision")
}
