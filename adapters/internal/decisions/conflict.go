package decisions

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"continuum/adapters/scrub"
	"continuum/lang/english"
	"continuum/lang/plain"
)

// A conflict is active decisions that each replace one other, directly or by way of more. A merge of two branches leaves one.
type conflict struct {
	replaced rowNumber
	rivals   []rowNumber
}

// successors returns the live rows that name a row's decision in supersedes.
func (ix *index) successors(row rowNumber) (rows []rowNumber) {
	for _, e := range ix.words.of(termOf(aReplaced, ix.id(row))) {
		if ix.live(e.row()) {
			rows = append(rows, e.row())
		}
	}
	return rows
}

// conflicts leaves out rivals that are all related to each other, which is how a person says that they stand together.
func (v *view) conflicts() (all []conflict) {
	for row := range v.rows() {
		if standing := v.places[row].Standing; standing == overtaken {
			continue
		}
		ahead := v.successors(row)
		if len(ahead) < 2 {
			continue
		}
		for i := 0; i < len(ahead); i++ {
			for _, next := range v.successors(ahead[i]) {
				include(&ahead, next)
			}
		}
		rivals := slices.DeleteFunc(ahead, func(r rowNumber) bool { return !v.active(r) })
		if len(rivals) > 1 && !v.areRelated(rivals) {
			all = append(all, conflict{row, rivals})
		}
	}
	return all
}

func (v *view) areRelated(rows []rowNumber) bool {
	for i, row := range rows {
		d, err := v.read(row)
		if err != nil || slices.ContainsFunc(rows[:i], func(other rowNumber) bool { return !slices.Contains(d.Relationships.RelatedTo, v.id(other)) }) {
			return false
		}
	}
	return true
}

func (v *view) describe(c conflict) string {
	var ids []string
	for _, row := range c.rivals[:min(len(c.rivals), mostNotices)] {
		ids = append(ids, plain.Escaped(ShortID(v.id(row))))
	}
	return fmt.Sprintf("%s each replace %s, and all are active; a person chooses with: continuum decision update KEPT --supersedes OTHER (or --related-to, if they agree)",
		english.List(ids), plain.Escaped(ShortID(v.id(c.replaced))))
}

// A Problem is something wrong with a journal. Its kind is unreadable, conflict, hidden_edit, secret or stale_page.
type Problem struct {
	Kind   string `json:"kind"`
	File   string `json:"file"` // from the project's root
	Line   int    `json:"line"`
	Detail string `json:"detail"`
}

// Problems returns all that is wrong with the journal and its pages. A project with no journal has none.
func (m *Memory) Problems() (problems []Problem) {
	if _, err := os.Lstat(filepath.Join(m.root, JournalPath)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	v, err := m.view(everything)
	if err != nil {
		return []Problem{{"unreadable", JournalPath, 1, err.Error()}}
	}
	defer v.close()
	add := func(kind string, line uint32, detail string) {
		problems = append(problems, Problem{kind, JournalPath, int(line), detail})
	}
	for _, f := range v.flaws {
		add("unreadable", f.Line, f.Cause.String())
	}
	for _, c := range v.conflicts() {
		add("conflict", v.details[slices.Max(c.rivals)].Line, v.describe(c))
	}
	for _, row := range v.hidden {
		add("hidden_edit", v.details[row].Line, ShortID(v.id(row)))
	}
	text, _ := readAll(v.journal) // the index was just made from it
	secrets := new(Audit)
	secrets.scan(JournalPath, text)
	for _, secret := range secrets.Findings {
		if secret.Confidence == scrub.High {
			add("secret", uint32(secret.Line), secret.Pattern)
		}
	}
	for row := range v.rows() {
		if v.places[row].Standing == overtaken {
			continue
		}
		if d, err := v.read(row); err != nil {
			add("unreadable", v.details[row].Line, err.Error())
		} else if isPageStale(v.root, d) {
			problems = append(problems, Problem{"stale_page", pagePath(d.ID), 1, ShortID(d.ID)})
		}
	}
	return problems
}
