package template

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"continuum/adapters/internal/repo/edit"
	"continuum/adapters/internal/repo/record"
	"continuum/adapters/internal/repo/writer"
)

const (
	dateField = "last_verified_at"
	unknown   = "Not recorded yet."
)

// A Project is what a template's placeholders stand for. Any text may be empty.
type Project struct {
	Name, Description, Stack, Domains, Repositories string
	Today                                           time.Time

	build, test string // commands, in Markdown
}

// In gives the project, if it has no name, the one that its notes use, or else its directory's. It adds what the build files show.
func (p Project) In(root string) Project {
	p.Name = edit.Inert(edit.Line(p.Name))
	if p.Name == "" {
		content, _ := writer.Read(root, record.WorkTemplate)
		if note, err := record.Parse(string(content)); err == nil && !strings.Contains(note.Value("project"), "{{") {
			p.Name = note.Value("project")
		}
	}
	p.Name = cmp.Or(p.Name, edit.Inert(edit.Line(filepath.Base(root))))
	found := detect(root)
	p.Stack, p.build, p.test = cmp.Or(p.Stack, strings.Join(found.languages, ", ")), strings.Join(found.build, ", "), strings.Join(found.test, ", ")
	return p
}

// Baseline returns the release that an entry note names, or "".
func Baseline(entry []byte) string {
	note, err := record.Parse(string(entry))
	if err != nil {
		return ""
	}
	version, _ := note.Baseline()
	return version
}

// Fill returns a template's file as it would stand in the project. From the
// project's own copy, if there is one, it takes what is the project's to choose:
// the date of verification, the baseline, line breaks and a byte-order mark.
// So none of those counts as an edit, and an upgrade changes none.
func (p Project) Fill(path string, content, local []byte) []byte {
	note, err := record.Parse(string(content))
	if content == nil || err != nil {
		return content
	}
	own, err := record.Parse(string(local))
	if err != nil {
		own, _ = record.Parse("")
	}
	draft := edit.New(note)
	if date, dated := draft.Field(dateField); dated && !strings.HasPrefix(path, record.TemplatesDir+"/") {
		if ownDate, found := own.Field(dateField); found && !strings.ContainsAny(own.Slice(ownDate.Span), "\r\n") {
			draft.Replace(date.Span, own.Slice(ownDate.Span))
		} else if date.Value == "YYYY-MM-DD" {
			draft.Replace(date.Span, dateField+": "+p.Today.Format(time.DateOnly))
		}
	}
	if version, _ := own.Baseline(); path == record.EntryNote && version != "" {
		_, at := draft.Baseline() // every template has one
		draft.Replace(at, version)
	}
	text := p.withValues(path, draft.Note, own)
	if strings.ContainsAny(own.Text, "\r\n") && own.Newline() != note.Newline() {
		text = strings.ReplaceAll(text, note.Newline(), own.Newline())
	}
	if own.Text != "" {
		const mark = "\ufeff"
		text = strings.TrimPrefix(text, mark)
		if strings.HasPrefix(own.Text, mark) {
			text = mark + text
		}
	}
	return []byte(text)
}

// withValues fills each placeholder, but for those that the project's copy has left unfilled.
func (p Project) withValues(path string, note, own *record.Note) string {
	values := map[string]string{
		"PROJECT_NAME": "", "PROJECT_DESCRIPTION": p.Description, "TECH_STACK": p.Stack, "DOMAINS": p.Domains, "REPOS": p.Repositories,
		"BUILD_COMMAND": p.build, "TEST_COMMAND": p.test,
	}
	names, _ := note.Placeholders()
	unfilled, _ := own.Placeholders()
	var pairs []string
	for _, name := range names {
		value := cmp.Or(edit.Inert(edit.Line(values[name])), unknown)
		if name == "PROJECT_NAME" {
			value = p.Name
		}
		_, known := values[name] // in a script, another name is the script's own
		if (known || strings.HasSuffix(path, ".md")) && !slices.Contains(unfilled, name) {
			pairs = append(pairs, "{{"+name+"}}", value)
		}
	}
	return strings.NewReplacer(pairs...).Replace(note.Text)
}
