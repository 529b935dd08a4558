package toolcall

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"continuum/lang/english"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"mvdan.cc/sh/v3/syntax"
)

// Abridge replaces what a call would put in files with its length and digest, but for the
// arguments that are needed. A log then holds no files, of which any may be a secret one,
// and an approval is still for one exact call.
func (c *Call) Abridge(needed func(key string) bool) {
	const long = 1024
	lenient := jsontext.AllowInvalidUTF8(true)
	if len(c.Writes) == 0 && c.Kind != Write || !c.Input.IsValid(lenient) {
		return
	}
	// An object, so that no rule can take it for the text.
	standIn := func(value []byte) []byte {
		return fmt.Appendf(nil, `{"bytes":%d,"sha256":"%x"}`, len(value), sha256.Sum256(value))
	}
	if c.Input.Kind() == '"' && !needed("") { // a bare patch
		c.Input = standIn(c.Input)
		return
	}
	given, cut := argumentsOf(c.Input), false
	for key, value := range given {
		switch {
		case needed(key):
		case c.Kind == Shell || len(c.Steps) > 0: // whoever approves a command must see all that it runs
			if script := firstOf(given.texts(key)); value.Kind() == '"' && english.Among(key, "command cmd") && strings.Contains(script, "<<") {
				given[key], _ = jsontext.AppendQuote(nil, withoutDocuments(script)) // it has just been read
				cut = true
			}
		case len(value) > long || holdsContents(key) || english.Among(key, "files replacements operations changes") && bytes.Contains(value, []byte("{")):
			given[key], cut = standIn(value), true
		}
	}
	if cut {
		c.Input, _ = json.Marshal(given, json.Deterministic(true), lenient) // as has this
	}
}

// holdsContents tells by its name whether an argument of a write is text for the file.
func holdsContents(key string) bool {
	words := english.NameWords(key)
	return english.Among(lastOf(words), "content contents text string str edit edits patch diff body data command input") || len(words) > 1 && words[0] == "new" && words[1] == "source"
}

// withoutDocuments replaces the here-documents that a script only copies. One that holds a command stays.
func withoutDocuments(script string) string {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return script
	}
	var bodies []*syntax.Word
	take := func(statement *syntax.Stmt) {
		for _, redirect := range statement.Redirs {
			if redirect.Hdoc != nil && !runsCommands(redirect.Hdoc) {
				bodies = append(bodies, redirect.Hdoc)
			}
		}
	}
	toFile := func(r *syntax.Redirect) bool { return r.N == nil && (r.Op == syntax.RdrOut || r.Op == syntax.AppOut) }
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			if calls(node, "tee apply_patch") || calls(node, "cat") && slices.ContainsFunc(node.Redirs, toFile) {
				take(node)
			}
		case *syntax.BinaryCmd:
			if node.Op == syntax.Pipe && calls(node.X, "cat") && calls(node.Y, "tee") {
				take(node.X)
			}
		}
		return true
	})
	slices.SortFunc(bodies, func(a, b *syntax.Word) int { return int(a.Pos().Offset()) - int(b.Pos().Offset()) })
	var kept strings.Builder
	from := 0
	for _, body := range bodies {
		// A body's end is that of the line which closes it.
		start := int(body.Pos().Offset())
		end := strings.LastIndexByte(script[:min(len(script), int(body.End().Offset()))], '\n')
		if from <= start && start < end {
			fmt.Fprintf(&kept, "%s[%d bytes, sha256 %x]", script[from:start], end-start, sha256.Sum256([]byte(script[start:end])))
			from = end
		}
	}
	return kept.String() + script[from:]
}

func runsCommands(word *syntax.Word) (runs bool) {
	syntax.Walk(word, func(node syntax.Node) bool {
		_, isCommand := node.(*syntax.Stmt)
		runs = runs || isCommand
		return !runs
	})
	return runs
}

func calls(statement *syntax.Stmt, names string) bool {
	call, _ := statement.Cmd.(*syntax.CallExpr)
	return call != nil && len(call.Args) > 0 && english.Among(call.Args[0].Lit(), names)
}
