package decisions

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"continuum/lang/plain"
)

// PagesPath holds a Markdown page for each decision, for reviewers. Nothing is ever read from a page into the journal.
const PagesPath = folder + "/decisions"

func pagePath(id string) string {
	if strings.Trim(id, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		id = fmt.Sprintf("%016x", uint64(keyOf(id)))
	}
	return PagesPath + "/" + id + ".md"
}

// page leaves out what other decisions say of this one, so that two branches that link to it write the same page.
func (d *Decision) page() string {
	const notice = "<!-- Made from decisions.jsonl. Change it with: continuum decision update -->\n"
	if d.Deleted {
		return notice + "\nThis decision was deleted.\n"
	}
	inert := strings.NewReplacer(`\`, `\\`, "<", `\<`, "[", `\[`).Replace
	oneLine := func(text string) string { return inert(plain.Escaped(strings.Join(strings.Fields(text), " "))) }
	var page strings.Builder
	fmt.Fprintf(&page, "%s\n# %s\n\n", notice, oneLine(d.Question))
	for _, field := range [][]string{
		{"Id", d.ID}, {"Status", d.Status}, {"Date", cut(d.Timestamp, len("2006-01-02"))}, append([]string{"Tags"}, d.Tags...), append([]string{"Files"}, d.Files...),
		append([]string{"Enforced by"}, d.Constraints...), append([]string{"Supersedes"}, d.Relationships.Supersedes...),
	} {
		if values := strings.Join(field[1:], ", "); values != "" {
			fmt.Fprintf(&page, "- %s: %s\n", field[0], oneLine(values))
		}
	}
	page.WriteByte('\n')
	for line := range strings.Lines(d.Answer) {
		page.WriteString(inert(plain.Escaped(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    "))) + "\n")
	}
	return page.String()
}

// isPageStale is false if there is no page, as in a journal from before there were any.
func isPageStale(root *os.Root, d *Decision) bool {
	text, err := readFile(root, pagePath(d.ID))
	return !errors.Is(err, fs.ErrNotExist) && strings.ReplaceAll(string(trimLine(text)), "\r\n", "\n") != strings.TrimSpace(d.page())
}

func writePage(root *os.Root, d *Decision) error {
	const attributes = PagesPath + "/" + attributesPath
	if err := errors.Join(root.MkdirAll(PagesPath, 0o777), refuseLink(root, PagesPath), refuseLink(root, pagePath(d.ID))); err != nil {
		return err
	}
	if _, err := root.Lstat(attributes); errors.Is(err, fs.ErrNotExist) {
		// A page must never stop a merge that the journal allows.
		if err := root.WriteFile(attributes, []byte("*.md "+unionMerge+"\n"), 0o666); err != nil {
			return err
		}
	}
	return root.WriteFile(pagePath(d.ID), []byte(d.page()), 0o666)
}

// An Exported says how many decisions have a page.
type Exported struct {
	Report
	Pages int `json:"pages"`
}

// Export writes the page of every decision again.
func (m *Memory) Export() (*Exported, error) {
	done := new(Exported)
	return done, m.write(func(w *writer) error {
		done.Report = w.report()
		for row := range w.rows() {
			if w.places[row].Standing == overtaken {
				continue
			}
			d, err := w.read(row)
			if err == nil && (w.live(row) || isPageStale(w.root, d)) {
				err = writePage(w.root, d)
				done.Pages++
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
