package lsp

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"continuum/rift"
)

func TestDiagnosticsFollowEditsInUTF16AndCRLF(t *testing.T) {
	e := newEditor(t)
	text := strings.ReplaceAll(strings.Replace(shop, "priority: high", "/* 😀é */ priority: high", 1), "\n", "\r\n")
	p := e.write("p.pi", "\ufeff"+cursorIn(text, "high"))
	if found := e.diagnostics("p.pi"); len(found) > 0 {
		t.Fatal(found)
	}
	// Only the last of a burst must be answered.
	for version := 2; version < 30; version++ {
		change := fmt.Sprintf(`{"textDocument": {"version": %d}, "contentChanges": [{"text": "hihg", "range":
			{"start": {"line": 15, "character": 24}, "end": {"line": 15, "character": 28}}}]}`, version)
		e.must(json.Unmarshal([]byte(change), &p))
		e.send(nil, "textDocument/didChange", p)
	}
	found, want := e.diagnostics("p.pi"), extent{position{15, 24}, position{15, 28}}
	if len(found) != 1 || found[0].Range != want || *e.latest[e.uri("p.pi")].Version != 29 {
		t.Fatalf("got %v, want one at %v", found, want)
	}
	var actions []codeAction
	p.Range = want
	e.must(e.ask("textDocument/codeAction", p, &actions))
	if len(actions) != 1 || !slices.Equal(actions[0].Edit.Changes[e.uri("p.pi")], []textEdit{{want, "high"}}) {
		t.Errorf("quick fixes: %v", actions)
	}
}

func TestIncludes(t *testing.T) {
	const name = "lib/safe ty.pi"
	e := newEditor(t, name, library, "desk.pi", desk)
	var place location
	e.must(e.ask("textDocument/definition", e.write("desk.pi", cursorIn(desk, "most")), &place))
	if !strings.HasSuffix(place.URI, "/my%20p%C3%B6licies%20%231/lib/safe%20ty.pi") || place.Range.Start != (position{1, 6}) {
		t.Errorf("definition: %v", place)
	}
	for _, text := range []string{library, library + arbiter, library + "enforce { entity: Ticket constraints: [ReplyCap] }"} {
		e.write(name, text)
		if len(e.diagnostics(name))+len(e.diagnostics("desk.pi")) > 0 {
			t.Errorf("a library is told off: %v", e.latest)
		}
	}
	e.write("desk.pi", strings.Replace(desk, "> most", "> 1", 1))
	e.write(name, strings.Replace(library, "low", "lwo", 1))
	found := e.diagnostics("desk.pi")
	if len(found) != 1 || e.textAt("desk.pi", found[0].Range) != `"lib/safe ty.pi"` || e.textAt(name, found[0].Related[0].Location.Range) != "lwo" {
		t.Errorf("an error in an open library: %v", found)
	}
	e.send(nil, "textDocument/didClose", e.about(name))
	if found := e.diagnostics("desk.pi"); len(found) > 0 {
		t.Errorf("once it is closed, the disk counts: %v", found)
	}
	e.write("desk.pi", strings.TrimSuffix(desk, arbiter))
	if found := e.diagnostics("desk.pi"); len(found) != 1 || !strings.Contains(found[0].Message, "no arbiter") {
		t.Errorf("a policy needs an arbiter: %v", found)
	}
	var actions []codeAction
	e.must(e.ask("textDocument/codeAction", e.write("desk.pi", cursorIn(e.texts["desk.pi"], "desk")), &actions))
	e.write("desk.pi", e.edited(actions[0].Edit)["desk.pi"])
	if len(e.diagnostics("desk.pi")) > 0 {
		t.Errorf("after its quick fix: %v", e.diagnostics("desk.pi"))
	}
	e.must(os.Remove(filepath.Join(e.folder, name)))
	e.send(nil, "workspace/didChangeWatchedFiles", params{})
	if found := e.diagnostics("desk.pi"); len(found) != 1 || !strings.Contains(found[0].Message, "cannot read") {
		t.Errorf("a library that has gone: %v", found)
	}
}

func TestFilesThatAreNotWholePolicies(t *testing.T) {
	e := newEditor(t)
	for _, c := range [][3]string{
		{"lone.pi", library, ""},
		{"lone.pi", library + `test "t" { expect Nothing violated }`, "no constraint named Nothing"},
		{"lone.pi", library + arbiter, "enforce"},
		{"maps.rift", `map "I shelved [project]" -> project.state: dormant`, ""},
		{"huge.pi", strings.Repeat(" ", 9<<20), "over the limit"},
	} {
		e.write(c[0], c[1])
		if found := e.diagnostics(c[0]); (len(found) == 0) != (c[2] == "") || !strings.Contains(fmt.Sprint(found), c[2]) {
			t.Errorf("%s: got %v, want %q", c[0], found, c[2])
		}
	}
}

func TestCompletion(t *testing.T) {
	e := newEditor(t)
	// Each is typed, unfinished, between finished blocks. A "-" marks what must not be offered.
	for _, c := range [][2]string{
		{"‸", "constraint entity test -priority"},
		{"constraint X {\n priority: low\n ‸", "rule gate -priority -constraint"},
		{"constraint X { priority: ‸\n rule: Order", "critical low -rule"},
		{"constraint X { on_violation: flag + es‸", "escalate"},
		{"constraint X { rule: ‸", "Order Purse if"},
		{"constraint X { rule: Order.‸", "total dear -coins"},
		{"constraint X { rule: Order.total must ‸", "remain equal -satisfy"},
		{"constraint X { rule: Order.total must remain <= ‸", "cap total"},
		{"constraint X { rule: Order.stage must equal ‸", `"paid"`},
		{"constraint X { rule: Order must satisfy total > 1 and ‸", "total cap sum_over -coins -sku"},
		{"constraint X { rule: Order must satisfy total > 1\n ‸", "priority -total"},
		{"constraint X { rule: Order must satisfy all(dear, .‸", "sku price -total"},
		{"constraint X { rule: Order must satisfy first(lines)?.‸", "sku -total"},
		{"constraint X { applies_when: gift.‸\n rule: Order must", "sku"},
		{"constraint X { rule: Order must satisfy true\n message: \"is {to‸", "total"},
		{"constraint X { rule: Purse must keep Game.‸", "Rich -Work"},
		{"constraint X { decay_check: 2 ‸", "hours"},
		{"entity X { a: ‸", "text one_of Line optional"},
		{"entity X { a: sequence(‸) }", "Line"},
		{"entity X { a: text ‸", "key from"},
		{"enforce { constraints: [Cap, ‸", "Lines -Order"},
		{"registry R { entity: Purse transition T { effect: ‸", "coins -total"},
		{"arbiter A { never_acceptable: [‸", `"new_constraint"`},
		{"test \"t\" { given { lines: [{‸", "sku -total"},
		{"test \"t\" { expect ‸", "Cap Game state"},
		{"test \"t\" { expect Cap ‸", "violated"},
		{"// ‸", "-constraint"},
		{"intent X { ‸", "when treat"},
		{"intent X { treat: [‸", "project"},
		{"intent X { treat: [project] as ‸", "dormant"},
		{"intent X { releases: ‸", "Shelve"},
		{"intent X { @priority: ‸", "high -low"},
		{"intent X { requires: project.‸", "state"},
		{"map \"go on with [‸", "project"},
		{"map \"go on\" -> ‸", "project"},
	} {
		name, text, before := "p.pi", shop, "constraint Cap"
		if strings.HasPrefix(c[0], "intent") || strings.HasPrefix(c[0], `map "`) {
			name, text, before = "p.rift", shelf, "intent Shelve"
		}
		offers := e.offers(name, strings.Replace(text, before, c[0]+"\n"+before, 1))
		for want := range strings.FieldsSeq(c[1]) {
			if label, unwanted := strings.CutPrefix(want, "-"); slices.Contains(offers, label) == unwanted {
				t.Errorf("%s: got %v, want %s", c[0], offers, want)
			}
		}
	}
}

func TestHover(t *testing.T) {
	e := newEditor(t)
	for words, want := range map[string]string{
		"cap)": "// The most that one order may cost.\nconst cap = 500", "total > 0": "// with tax\n// of Order\ntotal: number",
		"filter(": "filter(xs, f)", "freeze": "until a person clears it", "applies_when": "applies_when: amount > 0",
	} {
		var answer hover
		e.must(e.ask("textDocument/hover", e.write("p.pi", cursorIn(shop, words)), &answer))
		if !strings.Contains(answer.Contents.Value, want) {
			t.Errorf("%s: got %q, want %q", words, answer.Contents.Value, want)
		}
	}
}

func TestFormattingKeepsLineEndings(t *testing.T) {
	e := newEditor(t)
	for name, text := range map[string]string{"p.pi": shop, "p.rift": strings.Replace(shelf, "treat:  ", "treat:", 1)} {
		var edits []textEdit
		e.must(e.ask("textDocument/formatting", e.write(name, strings.ReplaceAll(text, "\n", "\r\n")), &edits))
		want, err := rift.FormatFile(name, []byte(text))
		e.must(err)
		got := e.edited(workspaceEdit{map[string][]textEdit{e.uri(name): edits}})[name]
		if len(edits) != 1 || got != string(want) || strings.Count(edits[0].NewText, "\n") != strings.Count(edits[0].NewText, "\r\n") {
			t.Errorf("%s: %v", name, edits)
		}
	}
}

func TestHighlighting(t *testing.T) {
	e := newEditor(t)
	var tokens semanticTokens
	e.must(e.ask("textDocument/semanticTokens/full", e.write("p.pi", "/* 😀\r\n*/ const c = 1\r\nconstraint C { message: \"😀{c}\" }"), &tokens))
	want := []int{
		0, 0, 5, tokenComment, 0, 1, 0, 2, tokenComment, 0,
		0, 3, 5, tokenKeyword, 0, 0, 6, 1, tokenVariable, modifierDeclaration | modifierReadonly, 0, 4, 1, tokenNumber, 0,
		1, 0, 10, tokenKeyword, 0, 0, 11, 1, tokenClass, modifierDeclaration, 0, 4, 7, tokenKeyword, 0,
		0, 9, 4, tokenString, 0, 0, 4, 1, tokenVariable, modifierReadonly, 0, 1, 2, tokenString, 0,
	}
	if !slices.Equal(tokens.Data, want) {
		t.Errorf("got  %v\nwant %v", tokens.Data, want)
	}
}

func TestLifecycle(t *testing.T) {
	var in, out strings.Builder
	for _, body := range []string{
		`"id": 1, "method": "shutdown"`, `"id": 2, "method": "initialize", "params": {"capabilities": {"workspace": {"didChangeWatchedFiles": {"dynamicRegistration": true}}}}`,
		`"method": "initialized"`, `"id": "watch", "result": null`, `"method": "$/cancelRequest"`,
		`"id": "a", "method": "nothing"`, `"id": 4, "method": "textDocument/hover", "params": {"position": 3}`,
		`"id": 5, "method": "shutdown"`, `"id": 6, "method": "textDocument/hover"`, `"method": "exit"`,
	} {
		fmt.Fprintf(&in, "Content-Length: %d\r\n\r\n{%s}", len(body)+2, body)
	}
	orderly, err := Serve(strings.NewReader(in.String()), &out)
	for _, want := range []string{`"watch","method":"client/registerCapability"`, `1,"error":{"code":-32002`, `"a","error":{"code":-32601`, `4,"error":{"code":-32602`, `5,"result":null`, `6,"error":{"code":-32600`} {
		if !orderly || err != nil || !strings.Contains(out.String(), `"id":`+want) {
			t.Errorf("got %v, %v, %s; want %s", orderly, err, &out, want)
		}
	}
}
