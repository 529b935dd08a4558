package record_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"continuum/adapters/internal/markdown"
	"continuum/adapters/internal/repo/record"
)

func parse(t testing.TB, text string) *record.Note {
	t.Helper()
	note, err := record.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return note
}

func TestValues(t *testing.T) {
	for written, want := range map[string]string{
		`o: a: b # c`: "a: b # c", `o: "a\tb"`: "a\tb", `o: "C:\dir"`: `C:\dir`, `o: 'it''s'`: "it's", `o: ""`: "", `o: "a" # why`: "a",
		"o: |\n  a\n  b": "a\nb", "o: >-\n  a\n\n  b": "a b", "o: a\n  b": "a b", "o: 1\no: 2": "2", "o:\n  late": "late",
	} {
		if got := parse(t, "---\n"+written+"\nz: 1\n---\n").Value("o"); got != want {
			t.Errorf("%q: got %q, want %q", written, got, want)
		}
	}
}

func TestLists(t *testing.T) {
	for written, want := range map[string]string{
		`o: [a, 'b']`: "a|b", `o: a, b`: "a|b", `o: "x"`: "x", `o: ["a, b", "c"]`: "a, b|c", `o: []`: "", "o: src/*.{go,md}, b": "src/*.{go,md}|b",
		"o:\n  - a\n  - 'b'": "a|b", "o:\n- a\n# why\n- b": "a|b", "o: [\n  a,\n  b,\n]": "a|b", "o: [a] # why": "a", "o: [ab]*.go": "[ab]*.go",
	} {
		if got := strings.Join(parse(t, "---\n"+written+"\nz: 1\n---\n").List("o"), "|"); got != want {
			t.Errorf("%q: got %q, want %q", written, got, want)
		}
	}
}

func TestHeadings(t *testing.T) {
	for text, want := range map[string]bool{
		"## Use": true, "## use": true, "##\tUse (draft)": true, "## Use ##": true, "## User Guide": false, "### Use": false,
		"see ## Use here": false, "```\n## Use\n```": false, "````\n```\n## Use\n````": false, "<!--\n## Use\n-->": false, "```a```\n## Use": true,
	} {
		if _, got := parse(t, text).Section("Use"); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestLinks(t *testing.T) {
	note := parse(t, "---\nrelated: [[a]]\n---\n[[b#top]] `[[no]]` ``x`[[no]]`` [[c.md|C]] ![[no]]\n~~~\n[[no]]\n~~~\n| [[d/é f\\|label]] | [[YYYY-x]] [[#top]]\n[t](g%20h.md#x) [u](https://example.com) f[0](x) ` [[i]]")
	want := []markdown.Link{
		{Target: "a", Line: 2, Wiki: true},
		{Target: "b", Line: 4, Wiki: true},
		{Target: "c", Line: 4, Wiki: true},
		{Target: "d/é f", Line: 8, Wiki: true},
		{Target: "g h.md", Line: 9, Wiki: false},
		{Target: "i", Line: 9, Wiki: true},
	}
	if got := note.Links(); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

const work = `---
status: active
owned_paths:
  - src
---
## Goal And Acceptance
- [x] It works
- [ ] Criterion 2
## Governed Gates
| Gate | Owner | Required evidence | Status |
|:-----|:-----:|---:|---|
| a \| b | me | log | **Approved** |
| c | me | log | failed |

| short |
## Closure
- **Result:** merged
  twice
- Empty:
`

func TestARecordReadsAlikeHoweverItIsSaved(t *testing.T) {
	for name, text := range map[string]string{
		"clean": work, "CRLF": strings.ReplaceAll(work, "\n", "\r\n"), "CR": strings.ReplaceAll(work, "\n", "\r"), "BOM": "\ufeff" + work,
		"no-break spaces": strings.ReplaceAll(work, "Governed Gates", "Governed\u00a0 Gates"),
		"trailing spaces": strings.ReplaceAll(work, "\n", " \n"), "no last break": strings.TrimSpace(work),
	} {
		w := parse(t, text).Work()
		got := fmt.Sprint(w.Status, w.OwnedPaths)
		for _, gate := range w.Gates() {
			got += fmt.Sprintf(" %d:%s:%v", gate.Line, gate.Name, gate.Closed())
		}
		for _, box := range w.Criteria() {
			got += fmt.Sprintf(" %c%v", text[box.Mark], record.IsPlaceholder(box))
		}
		closure, _ := w.Section("Closure")
		for _, bullet := range closure.Bullets() {
			got += fmt.Sprintf(" %d:%s=%s", bullet.Line, bullet.Label, bullet.Value)
		}
		if want := "active[src] 12:a | b:true 13:c:false 15:short:false xfalse  true 17:Result=merged twice 19:Empty="; got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
		if field, _ := w.Field("owned_paths"); strings.Join(strings.Fields(w.Slice(field.Span)), " ") != "owned_paths: - src" || field.Line != 3 {
			t.Errorf("%s: the field spans %q", name, w.Slice(field.Span))
		}
	}
}

func TestOnlyAPlainYesClosesAGate(t *testing.T) {
	for status, want := range map[string]bool{
		"passed": true, "approved on 3 may": true, "✅ done.": true, "waived": true,
		"": false, "pending": false, "failed": false, "approved?": false, "approved, pending a retest": false, "passed / failed": false,
		"approved: no": false, "accepted subject to a retest": false, "done once legal signs": false, "passed / waived": false, "verified, not yet": false,
		"passed, no findings": true, "waived, not needed": true, "passed 12/12": true,
	} {
		if got := (record.Gate{Status: status}).Passed(); got != want {
			t.Errorf("%q: got %v", status, got)
		}
	}
}

func TestUnreadableTextNamesItsLine(t *testing.T) {
	for text, line := range map[string]int{"a\ncaf\xe9": 2, "\xff\xfea\x00": 1, "a\n\n\x00": 3} {
		_, err := record.Parse(text)
		if unreadable, ok := errors.AsType[*markdown.UnreadableError](err); !ok || unreadable.Line != line {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func FuzzEveryPlaceIsOnItsLine(f *testing.F) {
	f.Add(work)
	f.Add("a|b\n-|-\n|\n<!-- x -->\n- ```\n[[a]](<b>) {{A}} Template baseline: `v1`")
	f.Fuzz(func(t *testing.T, text string) {
		note, err := record.Decode(text)
		if err != nil {
			return
		}
		text = note.Text
		note.Work().Gates()
		var places []markdown.Place
		for _, field := range note.Fields {
			note.List(field.Name)
			places = append(places, field.Place)
		}
		for _, section := range append(note.Sections, note.Whole()) {
			for _, bullet := range section.Bullets() {
				places = append(places, bullet.Place)
			}
			for _, box := range section.Checkboxes() {
				places = append(places, box.Place)
			}
		}
		for _, row := range note.IndexRows() {
			places = append(places, row.Place)
		}
		note.Links()
		note.Placeholders()
		if version, at := note.Baseline(); note.Slice(at) != version {
			t.Errorf("the baseline is not at %v", at)
		}
		for _, place := range places {
			if note.LineOf(place.Start) != place.Line || place.End < place.Start || place.End > len(text) {
				t.Errorf("%+v is wrong", place)
			}
		}
	})
}
