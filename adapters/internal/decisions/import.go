package decisions

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/internal/markdown"
	"continuum/adapters/scrub"
	"continuum/lang/english"
	"continuum/lang/plain"
)

// An Imported says what became of the decisions in some sources.
type Imported struct {
	Report
	Added   int `json:"added"`
	Present int `json:"already_present"`
}

// Import adds the decisions of Markdown notes, directories of ADRs and Continuity's decisions.json: all of them or, after an error,
// none. A decision that was imported before is left as the journal has it. The sources are not changed.
func (m *Memory) Import(paths []string) (*Imported, error) {
	in := &importer{root: m.root}
	for _, path := range paths {
		before := len(in.found)
		if err := in.read(path); err != nil {
			return nil, fmt.Errorf("cannot import %s: %w", plain.Escaped(path), withoutPath(err))
		}
		if len(in.found) == before {
			return nil, fmt.Errorf("%s holds no decision; in a note, each is a section under a ## heading", plain.Escaped(path))
		}
	}
	done := new(Imported)
	return done, m.write(func(w *writer) error {
		done.Report = w.report()
		done.Notices = append(done.Notices, in.Notices...)
		known := set[string]{}
		for row := range w.rows() {
			known[w.id(row)] = struct{}{}
		}
		var lines []byte
		for _, d := range in.found {
			if known.has(d.ID) {
				done.Present++
				continue
			}
			known[d.ID], w.lines = struct{}{}, nil
			d.Timestamp, d.Priority, d.Metadata.Source = cmp.Or(d.Timestamp, w.now), cmp.Or(d.Priority, "medium"), cmp.Or(d.Metadata.Source, "import")
			if err := w.revise(d, Revision{}, "imported"); err != nil {
				return err
			}
			lines, done.Added = append(lines, w.lines...), done.Added+1
		}
		w.lines = lines
		return nil
	})
}

type importer struct {
	Report
	root  string
	found []*Decision
}

func (in *importer) read(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return filepath.WalkDir(path, func(file string, entry os.DirEntry, err error) error {
			name := strings.ToLower(filepath.Base(file))
			if err != nil || !entry.Type().IsRegular() || filepath.Ext(name) != ".md" || english.Among(name, "readme.md index.md") || strings.Contains(name, "template") {
				return err
			}
			if err := in.readMarkdown(file, true); err != nil {
				return fmt.Errorf("%s: %w", entry.Name(), withoutPath(err))
			}
			return nil
		})
	case !info.Mode().IsRegular() || info.Size() > MaxJournalBytes:
		return errors.New("it must be a regular file of at most 256 MiB")
	case strings.EqualFold(filepath.Ext(path), ".json"):
		return in.readJSON(path)
	}
	return in.readMarkdown(path, false)
}

func (in *importer) readJSON(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var records []jsontext.Value
	if err := json.Unmarshal(trimLine(text), &records); err != nil {
		return errors.New("it must be a JSON array of decisions, in UTF-8")
	}
	for i, record := range records {
		d, cause := parse(record)
		if d == nil {
			return fmt.Errorf("decision %d cannot be read: %s", i+1, cause)
		}
		if !d.Deleted {
			in.found = append(in.found, d)
		}
	}
	return nil
}

// readMarkdown reads an ADR, which is one decision, or a note with a decision in each section.
func (in *importer) readMarkdown(path string, inDirectory bool) error {
	page, err := markdown.ReadFile(path)
	if err != nil {
		return err
	}
	if page.UnclosedFence != 0 {
		return fmt.Errorf("the code block on line %d is never closed, and would hide the decisions after it", page.UnclosedFence)
	}
	absolute, _ := filepath.Abs(path) // if it fails, the file is known by its name
	source := cmp.Or(projectPath(in.root, absolute), filepath.Base(path))
	outcome := slices.IndexFunc(page.Sections, func(s markdown.Section) bool {
		return strings.EqualFold(s.Title, "Decision") || strings.EqualFold(s.Title, "Decision Outcome")
	})
	if outcome < 0 && !inDirectory {
		for _, section := range page.Sections {
			status, _ := section.Bullet("Status")
			body := page.Slice(section.Body)
			in.add(source, section.Title, body, cmp.Or(status.Value, labelled(section, "status")), section.Title+" "+body)
		}
		return nil
	}
	whole := page.Slice(page.Whole().Body)
	title, answer := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), whole
	for _, line := range page.Whole().Lines() {
		if heading, isTitle := strings.CutPrefix(line, "# "); isTitle {
			title = heading
			break
		}
	}
	status := cmp.Or(page.Value("status"), labelled(page.Whole(), "status"))
	if section, found := page.Section("Status"); found {
		status = ""
		for _, line := range section.Lines() { // not a template's comment
			status += line + "\n"
		}
	}
	if outcome >= 0 { // it comes first, since an answer is often shown cut short
		answer = strings.TrimSpace(page.Slice(page.Sections[outcome].Body))
		for i, section := range page.Sections {
			if i != outcome && !section.Names("Status") {
				answer += "\n\n" + section.Title + ": " + strings.TrimSpace(page.Slice(section.Body))
			}
		}
	}
	in.add(source, title, answer, status, cmp.Or(page.Value("date"), labelled(page.Whole(), "date")))
	return nil
}

// labelled returns the rest of the first line like "Status: accepted", "- **Date:** 2030-01-31" or "| Status | rejected |".
// An example in a code block does not count.
func labelled(section markdown.Section, label string) string {
	for _, line := range section.Lines() {
		line = strings.ReplaceAll(strings.TrimLeft(line, " \t|"), "|", ":")
		if name, value, found := strings.Cut(line, ":"); found && strings.EqualFold(strings.Trim(name, " \t-*_"), label) {
			return value
		}
	}
	return ""
}

// statusOf makes inactive whatever is not said to be in force, such as "proposed".
func statusOf(written string) string {
	words := english.Words(written)
	switch {
	case strings.Contains(strings.Join(words, " "), "superseded by"), strings.Contains(strings.Join(words, " "), "superceded by"):
		return Superseded
	case len(words) == 0 || english.Among(words[0], "accepted approved adopted decided implemented done final amended supersedes"):
		return Active
	case len(words) > 1 && english.Among(words[0], "on in under not"): // "on hold", "in review"
		return cut(words[0]+" "+words[1], maxTag)
	}
	return cut(words[0], maxTag)
}

func (in *importer) add(source, title, answer, status, dated string) {
	title, answer = scrub.Text(strings.TrimSpace(title)), scrub.Text(strings.TrimSpace(strings.ReplaceAll(answer, "\r\n", "\n")))
	// The id comes from the place, so importing twice, or on two branches, adds a decision once.
	idOf := func(n int) string {
		b := sha256.Sum256(fmt.Appendf(nil, "%s\x00%s\x00%d", source, title, n))
		return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:16])
	}
	id := idOf(0)
	for n := 1; slices.ContainsFunc(in.found, func(d *Decision) bool { return d.ID == id }); n++ {
		id = idOf(n)
	}
	d := &Decision{ID: id, Question: cut(title, MaxQuestion), Answer: cmp.Or(answer, title), Status: statusOf(status), Metadata: metadata{Source: source}}
	if rest := "… The rest is in " + source; cut(answer, MaxAnswer) != answer {
		d.Answer = cut(answer, MaxAnswer-len(rest)) + rest
		in.notice("%s: %s is over the limit of %d characters, so its answer ends by naming this file; keep the file", source, plain.Quoted(title), MaxAnswer)
	}
	if day := regexp.MustCompile(`\b\d{4}-\d\d-\d\d\b`).FindString(dated); milliseconds(day) != 0 {
		d.Timestamp = day + "T00:00:00.000Z"
	}
	in.found = append(in.found, d)
}
