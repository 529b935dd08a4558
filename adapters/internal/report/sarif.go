package report

import (
	"bufio"
	"bytes"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/internal/fileuri"
)

const sarifHead = `{"$schema":"https://json.schemastore.org/sarif-2.1.0.json","version":"2.1.0","runs":[{"columnKind":"unicodeCodePoints","results":[`

// sarif writes its results first, and then the rules that they named.
type sarif struct {
	rules    []string // as JSON
	named    map[string]bool
	badInput bool
}

func quote(text string) []byte {
	quoted, _ := jsontext.AppendQuote(nil, text) // it replaces bad UTF-8 as it reports it
	return quoted
}

func uriOf(file string) string {
	if filepath.IsAbs(file) {
		return fileuri.Of(file)
	}
	return (&url.URL{Path: file}).String()
}

// asMessage keeps a user's text from making a link or, as {0} would, a placeholder (SARIF 3.11.5 and 3.11.6).
var asMessage = sync.OnceValue(func() *strings.Replacer { return strings.NewReplacer("](", `\](`, "{", "{{", "}", "}}") })

// encode puts the rule on a line before the result.
func (*sarif) encode(dst []byte, f *Finding) []byte {
	level := "error"
	switch f.Outcome {
	case Warning:
		level = "warning"
	case Notice:
		level = "note"
	}
	message := asMessage().Replace(f.text())
	dst = fmt.Appendf(dst, "%s\n"+`{"ruleId":%[1]s,"level":"%s","message":{"text":%s},"properties":{"outcome":"%s"},`, quote(f.Rule), level, quote(message), f.Outcome)
	dst = fmt.Appendf(dst, `"locations":[{"physicalLocation":{"artifactLocation":{"uri":%s},"region":{"startLine":%d`, quote(uriOf(f.File)), f.At.Line)
	if f.At.Column > 0 {
		dst = fmt.Appendf(dst, `,"startColumn":%d`, f.At.Column)
	}
	return append(dst, "}}}]}"...)
}

func (s *sarif) add(out *bufio.Writer, outcome Outcome, encoded []byte) {
	lead := ","
	if s.named == nil {
		lead, s.named = sarifHead, map[string]bool{}
	}
	rule, result, _ := bytes.Cut(encoded, []byte("\n"))
	if !s.named[string(rule)] {
		s.named[string(rule)], s.rules = true, append(s.rules, `{"id":`+string(rule)+`}`)
	}
	s.badInput = s.badInput || outcome == BadInput
	fmt.Fprintf(out, "%s\n%s", lead, result)
}

func (s *sarif) end(out *bufio.Writer) {
	if s.named == nil {
		fmt.Fprint(out, sarifHead)
	}
	fmt.Fprintf(out, "\n"+`],"tool":{"driver":{"name":"continuum","rules":[%s]}},"invocations":[{"executionSuccessful":%t}]}]}`+"\n", strings.Join(s.rules, ","), !s.badInput)
}
