package lsp

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"continuum/adapters/internal/fileuri"
)

// An editor drives a server through its pipes, in a directory whose name needs escaping.
type editor struct {
	t       testing.TB
	folder  string
	stream  jsonrpc2.ObjectStream
	inbox   chan message
	texts   map[string]string // by name
	version int
	latest  map[string]published // by URI
	shown   []string
}

const capable = `{"textDocument": {"hover": {"contentFormat": ["markdown", "plaintext"]}, "rename": {"prepareSupport": true},
	"completion": {"completionItemKind": {"valueSet": [1]}}, "codeAction": {"codeActionLiteralSupport": {}}}}`

// newEditor saves files, given as names and texts in turn, and starts a server.
func newEditor(t testing.TB, files ...string) *editor {
	requests, toServer := io.Pipe()
	fromServer, answers := io.Pipe()
	e := &editor{
		t: t, folder: filepath.Join(t.TempDir(), "my pölicies #1"), inbox: make(chan message, 10_000),
		stream: jsonrpc2.NewBufferedStream(pipes{fromServer, toServer}, jsonrpc2.VSCodeObjectCodec{}),
		texts:  map[string]string{}, latest: map[string]published{},
	}
	for file := range slices.Chunk(files, 2) {
		name := filepath.Join(e.folder, file[0])
		e.must(os.MkdirAll(filepath.Dir(name), 0o700))
		e.must(os.WriteFile(name, []byte(file[1]), 0o600))
		e.texts[file[0]] = file[1]
	}
	go func() {
		_, err := Serve(requests, answers)
		answers.CloseWithError(err)
	}()
	go func() {
		defer close(e.inbox)
		for m := (message{}); e.stream.ReadObject(&m) == nil; m = (message{}) {
			e.inbox <- m
		}
	}()
	t.Cleanup(func() { toServer.Close() })
	hello := params{RootURI: e.uri("")}
	e.must(json.Unmarshal([]byte(capable), &hello.Capabilities))
	e.must(e.ask("initialize", hello, new(json.RawMessage)))
	return e
}

func (e *editor) must(err error) {
	e.t.Helper()
	if err != nil {
		e.t.Fatal(err)
	}
}

func (e *editor) uri(name string) string {
	return fileuri.Of(filepath.ToSlash(filepath.Join(e.folder, name)))
}

func (e *editor) send(id json.RawMessage, method string, p params) {
	encoded, _ := json.Marshal(p)
	e.must(e.stream.WriteObject(message{Version: "2.0", ID: id, Method: method, Params: encoded}))
}

func (e *editor) receive() message {
	select {
	case m, open := <-e.inbox:
		var p published
		switch {
		case !open:
			e.t.Fatal("the server has gone")
		case m.Method == "window/showMessage" && strings.Contains(string(m.Params), "internal error"), m.Error != nil && strings.Contains(m.Error.Message, "internal error"):
			e.t.Fatalf("%s %v\n%v", m.Params, m.Error, e.texts)
		case m.Method == "window/showMessage":
			e.shown = append(e.shown, string(m.Params))
		case m.Method != "":
			e.must(json.Unmarshal(m.Params, &p))
			if last := e.latest[p.URI].Version; last != nil && p.Version != nil && *p.Version < *last {
				e.t.Fatalf("the diagnostics of version %d came after those of %d", *p.Version, *last)
			}
			e.latest[p.URI] = p
		}
		return m
	case <-time.After(time.Minute):
		e.t.Fatal("the server says nothing")
		return message{}
	}
}

func (e *editor) ask(method string, p params, result any) error {
	e.send(json.RawMessage("1"), method, p)
	for {
		if m := e.receive(); m.Error != nil {
			return m.Error
		} else if m.ID != nil {
			return json.Unmarshal(m.Result, result)
		}
	}
}

func (e *editor) about(name string) (p params) {
	p.TextDocument.URI = e.uri(name)
	return p
}

// write puts text in a buffer, and returns the parameters for the place of "‸" in it.
func (e *editor) write(name, text string) params {
	before, after, _ := strings.Cut(text, "‸")
	p := e.about(name)
	e.version++
	p.TextDocument.Text, p.TextDocument.Version, e.texts[name] = before+after, e.version, before+after
	e.send(nil, "textDocument/didOpen", p)
	p = e.about(name)
	p.Position = newDocument("", "", before).position(len(before))
	p.Range = extent{p.Position, p.Position}
	return p
}

// diagnostics waits until a buffer's have come for its text as it is.
func (e *editor) diagnostics(name string) []diagnostic {
	e.must(e.ask("textDocument/codeAction", e.about(name), new(json.RawMessage)))
	return e.latest[e.uri(name)].Diagnostics
}

func (e *editor) textAt(name string, where extent) string {
	d := newDocument("", "", e.texts[name])
	return d.Text[d.offset(where.Start):d.offset(where.End)]
}

// edited returns each file's text after edits, with "\n" line endings.
func (e *editor) edited(edit workspaceEdit) map[string]string {
	texts := map[string]string{}
	for name, text := range e.texts {
		d := newDocument("", "", text)
		for _, change := range slices.Backward(edit.Changes[e.uri(name)]) {
			d = d.replaced(change.Range, change.NewText)
		}
		texts[name] = d.Text
	}
	return texts
}

func (e *editor) offers(name, text string) (labels []string) {
	var items []completionItem
	e.must(e.ask("textDocument/completion", e.write(name, text), &items))
	for _, item := range items {
		labels = append(labels, item.Label)
	}
	return labels
}

func (e *editor) rename(name, text, to string) (map[string]string, error) {
	var edit workspaceEdit
	p := e.write(name, text)
	p.NewName = to
	err := e.ask("textDocument/rename", p, &edit)
	return e.edited(edit), err
}

// cursorIn puts the cursor before the first place where a text has some words.
func cursorIn(text, words string) string { return strings.Replace(text, words, "‸"+words, 1) }

func examples(t testing.TB) map[string]string {
	policies, _ := filepath.Glob("../../../examples/*/*.pi")
	programs, _ := filepath.Glob("../../../examples/*/*.rift")
	texts := map[string]string{"shop.pi": shop, "shelf.rift": shelf}
	for _, name := range append(policies, programs...) {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		texts[filepath.Base(filepath.Dir(name))+"/"+filepath.Base(name)] = string(text)
	}
	return texts
}

const arbiter = "arbiter Owners { never_acceptable: [\"constraint_removal\"] }\n"

const shop = `domain shop { audit_interval: 1 day }
// The most that one order may cost.
const cap = 500
const sample = {price: 1}
const warning = "{total} is over {cap}"
entity Line { sku: text = ""  price: number }
entity Order {
    total: number // with tax
    stage: one_of("open", "paid") from "status.stage" = "open"
    lines: sequence(Line) = [{price: 2}]
    gift:  Line = sample
    let dear = filter(lines, .price > cap)
}
constraint Cap {
    applies_when: total > 0 and stage == "open"
    priority: high
    rule: Order.total must remain <= cap
    on_violation: flag
    message: warning
}
constraint Lines {
    priority: low
    rule: Order must satisfy all(dear, let l = #; l.price < total) and (lines | map(.price) | sum()) > gift["price"]
    on_violation: warn
    message: "😀 {{total}} {stage == \"open\" ? total : lines[0].price}"
    escalation { at 3 violations within 1 day: freeze }
}
constraint Shapes {
    priority: low
    on_violation: warn
    ready_when:
        let some = lines[1:];
        let best = sortBy(some, .price, "desc")[0];
        best?.price != nil
    applies_when: if total > cap { gift.price > 0 } else if total < 0 { false } else { {a: gift.price}.a > .5 }
    rule: Order must satisfy (total > 1 ? first(lines) : gift).price not in map(lines, #.price + #index) or
        all(lines, {.price > cap}) or previous(gift.price) > 0 or now().Hour() > total
}
enforce { entity: Order  constraints: [Cap, Lines, Shapes] }
entity Purse { coins: integer(0 .. 9) }
registry Game {
    entity: Purse
    coverage: complete
    initial { coins: 0 }
    transition Work { requires: coins < 9  effect: coins += 1 }
    goal Rich: coins == 9
}
test "a dear order" {
    given { total: 900  lines: [{sku: "c", price: 3}] }
    expect Cap violated
    expect Game.Rich reachable
}
` + arbiter

const shelf = `map "I shelved [project]" -> project.state: dormant
intent Shelve {
    when user declares: "I shelved [project]"
    treat:   [project] as dormant
    forbids: mentioning [project]
    until:   user declares "let's revisit [project]"
}
constraint Known { priority: high  rule: "Project.state must match mapped_values"  on_violation: flag }
test "it stays shelved" {
    declare "I shelved Veritas"
    entity: Project
    given { name: "Veritas"  state: "active" }
    expect ShelveGuard violated
}
`

const library = `domain safety { audit_interval: 1 day }
const most = 50
entity Ticket { replies: integer  spare: text }
constraint ReplyCap { priority: low  rule: Ticket must satisfy replies <= most  on_violation: warn }
`

const desk = `include "lib/safe ty.pi"
domain desk { audit_interval: 1 day  imports: [safety.ReplyCap] }
entity Ticket { replies: integer  spare: text  let busy = replies > most }
enforce { entity: Ticket  constraints: [ReplyCap] }
` + arbiter

func story(t testing.TB) string {
	text, err := os.ReadFile("../../../examples/founder/story.md")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
