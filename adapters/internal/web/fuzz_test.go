package web

import (
	"os"
	"strings"
	"testing"

	"continuum/resolver/trace"
)

// A trace from v0.2 is a file that anyone may have edited.
func FuzzTheTreeOfATrace(f *testing.F) {
	sample := string(must(os.ReadFile("testdata/v0.2/traces/2026-03-01_090000.txt")))
	f.Add(sample)
	f.Add(sample[:len(sample)/2] + markup + sample)
	f.Fuzz(func(t *testing.T, text string) {
		for _, tree := range trace.Read(text) {
			var page strings.Builder
			check(templates().ExecuteTemplate(&page, "tree", tree))
			if strings.Contains(page.String(), "<img") || strings.Contains(page.String(), "<script") {
				t.Errorf("text became markup:\n%s", page.String())
			}
			if tree.Verdict() == "passed" && !strings.ContainsAny(text, "✓○") {
				t.Errorf("it passed with no rule that held: %+v", tree)
			}
		}
	})
}
