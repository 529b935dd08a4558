package checklist

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"continuum/adapters/internal/markdown"
	"continuum/adapters/scrub"
)

// MaxBytes is the size of the largest checklist.
const MaxBytes = 8 << 20

// Read returns the rows of a file. One with none is an error.
func Read(path string) ([]Row, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the checklist: %w", err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, encoding.BOMOverride(encoding.UTF8.NewDecoder())), MaxBytes+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read the checklist: %w", err)
	}
	if len(text) > MaxBytes {
		return nil, fmt.Errorf("%s is over the limit of 8 MiB for a checklist", path)
	}
	rows, err := Parse(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return rows, nil
}

// A reader goes through a page line by line.
type reader struct {
	page           *markdown.Document
	rows           []Row
	chapter, label string // of the last ## heading; of the last ## or ###
	inTable        bool
}

// Parse returns the rows that a reader of the rendered page would see.
func Parse(text string) ([]Row, error) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "").Replace(strings.ToValidUTF8(text, "\ufffd"))
	// Each line is read as if it stood alone, also in a quotation. The added line keeps a first "---" from starting front matter.
	lines := []string{"-"}
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimFunc(strings.TrimLeft(line, " \t>"), isInvisible))
	}
	page, err := markdown.Parse(strings.Join(lines, "\n"))
	if err != nil {
		return nil, err
	}
	if open := cmp.Or(page.UnclosedComment, page.UnclosedFence); open != 0 {
		return nil, fmt.Errorf("line %d opens a code block or comment that hides the rest; close it with %s", open-1, cmp.Or(markdown.OpeningFence(lines[open-1]), "-->"))
	}
	r, last := reader{page: page}, 0
	for place := range page.Shown() {
		r.inTable, last = r.inTable && place.Line == last+1, place.Line
		r.read(place)
	}
	if len(r.rows) == 0 {
		return nil, errors.New("it has no rows; a checklist's tables are | Item | Status | Evidence | Verified by | Verified at |")
	}
	return r.rows, nil
}

func (r *reader) read(place markdown.Place) {
	line := r.page.Slice(place.Span)
	if title := strings.TrimLeft(line, "#"); title != line && strings.IndexFunc(title, unicode.IsSpace) == 0 {
		// A subheading with no label belongs to the enclosing section. Otherwise its open rows would not make that section incomplete.
		switch label := labelOf(title); len(line) - len(title) {
		case 1, 2:
			r.chapter, r.label = label, label
		case 3:
			r.label = cmp.Or(label, r.chapter)
		}
		r.inTable = false
		return
	}
	cells := r.cells(place)
	// Markdown lets a table do without its outer bars.
	isRule := strings.Contains(line, "|") && strings.Trim(line, "|-: \t") == ""
	r.inTable = isRule || strings.HasPrefix(line, "|") || r.inTable && len(cells) > 1
	if !r.inTable || isRule {
		return
	}
	if strings.EqualFold(strings.Trim(cells[0], "*_"), "Item") {
		return
	}
	row := Row{Line: place.Line - 1, Section: r.label, Item: scrub.Text(cells[0]), State: classify(cells)}
	if row.State != Malformed {
		row.Evidence, row.Met = scrub.Text(cells[2]), saysMet(cells[1])
	}
	r.rows = append(r.rows, row)
}

// cells returns at least one.
func (r *reader) cells(place markdown.Place) (cells []string) {
	if place.Start < place.End {
		for _, cell := range r.page.Row(place).Cells {
			cells = append(cells, strings.TrimFunc(uncommented(cell.Text), isInvisible))
		}
	}
	if cells == nil {
		return []string{""}
	}
	return cells
}

func uncommented(cell string) string {
	var out strings.Builder
	for {
		before, rest, _ := strings.Cut(cell, "<!--")
		_, after, closed := strings.Cut(rest, "-->")
		if !closed {
			return out.String() + cell
		}
		out.WriteString(before)
		cell = after
	}
}

// labelOf returns the "A2" of "A2. Engineering", or "".
func labelOf(title string) string {
	title = strings.TrimLeftFunc(title, func(r rune) bool { return isInvisible(r) || strings.ContainsRune("*_§", r) })
	if title == "" || title[0] < 'A' || title[0] > 'Z' {
		return ""
	}
	rest := strings.TrimLeft(title[1:], "0123456789")
	// "A note" is no label, and "C1 Plan" is one.
	if label := title[:len(title)-len(rest)]; strings.HasPrefix(rest, ".") || len(label) > 1 && (rest == "" || strings.Contains(" :)*", rest[:1])) {
		return label
	}
	return ""
}

func isInvisible(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }

func isDecoration(r rune) bool {
	return isInvisible(r) || strings.ContainsRune("*_`~-–—.…?<>[]()/", r)
}
