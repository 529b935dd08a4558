package lsp

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"continuum/adapters/internal/compiler"
	"continuum/lang"
	"continuum/lang/diag"
	"continuum/lang/plain"
	"continuum/lang/program"
	"continuum/lang/symbols"
	"continuum/lang/syntax"
	"continuum/rift"
)

// A check is one compile of a document. It is stale once the server holds another.
type check struct {
	done  chan struct{}
	found []diag.Diagnostic // set before done is closed

	// These are under the server's lock.
	opened  map[string]bool // nil until it ends
	library bool
}

// recheck starts a compile at once, rather than after a stale one. The lock is held.
func (s *server) recheck(d *document) {
	wasLibrary := s.checks[d.Path] != nil && s.checks[d.Path].library
	c, v := &check{done: make(chan struct{}), library: wasLibrary}, newView(s.open)
	s.checks[d.Path] = c
	if s.included == nil {
		s.included = sync.OnceValue(func() map[string]bool { return newView(map[string]*document{}).includedUnder(s.folders) })
	}
	included := s.included
	s.busy.Go(func() {
		defer close(c.done)
		s.turns <- struct{}{}
		defer func() { <-s.turns }()
		if s.ifCurrent(d, c, func() {}) {
			s.complain(s.run(c, v, d, wasLibrary, included))
		}
	})
}

func (s *server) ifCurrent(d *document, c *check, then func()) bool {
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.checks[d.Path] != c {
		return false
	}
	then()
	return true
}

func (s *server) run(c *check, v *view, d *document, wasLibrary bool, included func() map[string]bool) (err error) {
	defer survive(&err)
	// Asking may search the workspace, so a file is taken for a policy until that would matter.
	isLibrary := func() bool { return v.includedUnder(nil)[d.Path] || included()[d.Path] || onlyOffers(d.Text) }
	asLibrary := wasLibrary && isLibrary()
	c.found = v.compile(d, asLibrary)
	if !asLibrary && slices.ContainsFunc(c.found, onlyForPolicies) && isLibrary() {
		asLibrary, c.found = true, v.compile(d, true)
	}
	shown, via := make([]diagnostic, len(c.found)), sync.OnceValue(func() map[string]diag.Span { return v.includesOf(d) })
	for i, found := range c.found {
		shown[i] = d.diagnostic(found)
		if found.Span.File.Path != d.Path {
			shown[i].Range = d.extent(via()[found.Span.File.Path])
			shown[i].Related = []related{{v.location(found.Span), plain.Escaped(found.Message)}}
			shown[i].Message = fmt.Sprintf("%s:%d: %s", plain.Escaped(path.Base(found.Span.File.Path)), found.Span.Position().Line, shown[i].Message)
		}
	}
	s.ifCurrent(d, c, func() {
		c.opened, c.library = v.opened, asLibrary
		notify(s, "textDocument/publishDiagnostics", published{d.uri, &d.version, shown})
	})
	return nil
}

// compile returns a document's errors, or if it has none its warnings.
func (v *view) compile(d *document, asLibrary bool) []diag.Diagnostic {
	compile := lang.Compile
	if rift.IsProgram(d.Path) {
		compile = rift.Compile
	}
	options := compiler.Options(v, nil)
	options.Included = asLibrary
	compiled, err := compile(d.Path, []byte(d.Text), options)
	if failure, ok := errors.AsType[*diag.Failure](err); ok {
		return failure.Diagnostics
	}
	if err != nil {
		return []diag.Diagnostic{{Severity: diag.Error, Span: diag.Span{File: d.File}, Message: err.Error()}}
	}
	return compiled.Warnings
}

func lacksArbiter(d diag.Diagnostic) bool { return strings.Contains(d.Message, " has no arbiter, ") }

func onlyForPolicies(d diag.Diagnostic) bool { return lacksArbiter(d) || d.ID == program.NotEnforced }

// onlyOffers reports whether a file has a domain and constraints, but neither an arbiter nor an enforce block.
func onlyOffers(text string) (offers bool) {
	last, hasDomain := "", false
	for token := range syntax.Tokens(text) {
		word := token.In(text)
		hasDomain = hasDomain || last == "domain" && token.Kind == syntax.Ident
		if last == "enforce" && word == "{" || last == "arbiter" && token.Kind == syntax.Ident {
			return false
		}
		offers, last = offers || last == "constraint" && token.Kind == syntax.Ident, word
	}
	return offers && hasDomain
}

// includedUnder returns the paths that policies include.
func (v *view) includedUnder(folders []string) map[string]bool {
	policies, _ := v.policies(folders) // past the limit, none is known to be included
	included := map[string]bool{}
	for _, policy := range policies {
		for _, include := range symbols.Includes(policy.File) {
			included[include.Path] = included[include.Path] || !include.Used
		}
	}
	return included
}

// includesOf returns, by path, the first include of d that leads to each file.
func (v *view) includesOf(d *document) map[string]diag.Span {
	via := map[string]diag.Span{}
	for _, include := range slices.Backward(symbols.Includes(d.File)) {
		via[include.Path] = include.At
		for _, file := range symbols.Closure(v.file(include.Path), v.file) {
			via[file.Path] = include.At
		}
	}
	return via
}

func (d *document) diagnostic(found diag.Diagnostic) diagnostic {
	shown := diagnostic{Range: d.extent(found.Span), Severity: severityError, Code: found.ID, Source: "continuum", Message: plain.Escaped(found.Message)}
	if found.Severity == diag.Warning {
		shown.Severity = severityWarning
	}
	for line := range strings.Lines(found.Fix) {
		shown.Message += "\n" + plain.Escaped(strings.TrimSuffix(line, "\n"))
	}
	return shown
}

func (r request) quickFixes() ([]codeAction, error) {
	actions := []codeAction{}
	if !r.server.editor.takesQuickFixes() || r.Context.Only != nil && !slices.Contains(r.Context.Only, "quickfix") {
		return actions, nil
	}
	c := r.server.checks[r.d.Path]
	<-c.done
	for _, found := range c.found {
		shown := r.d.diagnostic(found)
		if len(found.Edits) == 0 || found.Span.File.Path != r.d.Path || shown.Range.End.Line < r.Range.Start.Line || r.Range.End.Line < shown.Range.Start.Line {
			continue
		}
		title, _, _ := strings.Cut(found.Fix, "\n")
		if meant, asks := strings.CutPrefix(title, "did you mean "); asks {
			title = "write " + strings.TrimSuffix(meant, "?")
		} else if lacksArbiter(found) {
			title = "add an arbiter"
		}
		actions = append(actions, codeAction{plain.Escaped(title), "quickfix", []diagnostic{shown}, found.Safe, r.workspaceEdit(found.Edits)})
	}
	return actions, nil
}
