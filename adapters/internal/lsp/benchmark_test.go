package lsp

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"continuum/lang"
)

func policyOf(rules int) string {
	var text, names strings.Builder
	text.WriteString("const cap = 1\ndomain d { audit_interval: 1 day }\n" + arbiter + "entity E { n: integer  x: number }\n")
	for i := range rules {
		rule := []string{"E.n must remain < 9%d", "E must satisfy x + n < cap * %d"}[i%2]
		fmt.Fprintf(&text, "constraint C%d {\n    priority: low\n    rule: "+rule+"\n    on_violation: warn\n}\n", i, i)
		fmt.Fprintf(&names, "C%d,\n", i)
	}
	before, after, _ := strings.Cut(text.String(), "domain d { audit_interval: 1 day }\n")
	return "domain d { audit_interval: 1 day }\n" + before + after + "enforce { entity: E  constraints: [\n" + names.String() + "] }\n"
}

// BenchmarkEdit takes turns at a bare compile, an edit until its diagnostics have come, and a completion.
func BenchmarkEdit(b *testing.B) {
	for _, rules := range []int{10, 1000, 10_000} {
		b.Run(fmt.Sprint(rules), func(b *testing.B) {
			e, text, times := newEditor(b), policyOf(rules), map[string][]time.Duration{}
			at := e.write("p.pi", cursorIn(text, "cap *"))
			e.diagnostics("p.pi")
			timed := func(what string, work func()) {
				start := time.Now()
				work()
				times[what] = append(times[what], time.Since(start))
			}
			for edit := e.about("p.pi"); b.Loop(); {
				e.version++
				e.must(json.Unmarshal(fmt.Appendf(nil, `{"textDocument": {"version": %d}, "contentChanges": [{"text": "%d", "range":
					{"start": {"line": 1, "character": 12}, "end": {"line": 1, "character": 13}}}]}`, e.version, 1+e.version%9), &edit))
				timed("compile", func() {
					_, err := lang.Compile("p.pi", []byte(text), lang.Options{})
					e.must(err)
				})
				timed("diagnostics", func() { e.send(nil, "textDocument/didChange", edit); e.receive() })
				timed("completion", func() { e.must(e.ask("textDocument/completion", at, new(json.RawMessage))) })
			}
			for what, all := range times {
				b.ReportMetric(float64(slices.Min(all))/1e6, what+"-ms")
			}
		})
	}
}
