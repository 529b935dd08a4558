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
	rows           []Row
	chapter, label string // of the last ## heading; of the last ## or ###
	inTable        bool
	closer         string // of the fence or comment that is open
	opened         int
}

// Parse returns the rows that a reader of the rendered page would see.
func Parse(text string) ([]Row, error) {
	var r reader
	number := 0
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)) {
		number++
		r.read(r.shown(strings.TrimFunc(strings.TrimLeft(line, " \t>"), isInvisible), number), number)
	}
	switch {
	case r.closer != "":
		return nil, fmt.Errorf("line %d opens a code block or comment that hides the rest; close it with %s", r.opened, r.closer)
	case len(r.rows) == 0:
		return nil, errors.New("it has no rows; a checklist's tables are | Item | Status | Evidence | Verified by | Verified at |")
	}
	return r.rows, nil
}

// shown returns a line without its code blocks and comments.
func (r *reader) shown(line string, number int) string {
	if r.closer != "" && r.closer != "-->" {
		if markdown.ClosesFence(line, r.closer) {
			r.closer = ""
		}
		return ""
	}
	if fence := markdown.OpeningFence(line); r.closer == "" && fence != "" {
		r.closer, r.opened = fence, number
		return ""
	}
	// Only a comment that starts its line can run on; elsewhere an open one is text.
	if r.closer == "" && strings.HasPrefix(line, "<!--") {
		r.closer, r.opened = "-->", number
	}
	if r.closer != "" {
		var closed bool
		_, line, closed = strings.Cut(line, "-->")
		if closed {
			r.closer = ""
		}
	}
	return strings.TrimSpace(line)
}

func (r *reader) read(line string, number int) {
	if title := strings.TrimLeft(line, "#"); title != line && strings.IndexFunc(title, unicode.IsSpace) == 0 {
		// A subheading with no label stays in its section, or its open rows would not count against it.
		switch label := labelOf(title); len(line) - len(title) {
		case 1, 2:
			r.chapter, r.label = label, label
		case 3:
			r.label = cmp.Or(label, r.chapter)
		}
		r.inTable = false
		return
	}
	cells := split(line)
	// Markdown lets a table do without its outer bars.
	isRule := strings.Contains(line, "|") && strings.Trim(line, "|-: \t") == ""
	r.inTable = isRule || strings.HasPrefix(line, "|") || r.inTable && len(cells) > 1
	if !r.inTable || isRule {
		return
	}
	if strings.EqualFold(strings.Trim(cells[0], "*_"), "Item") {
		return
	}
	row := Row{Line: number, Section: r.label, Item: scrub.Text(cells[0]), State: classify(cells)}
	if row.State != Malformed {
		row.Evidence, row.Met = scrub.Text(cells[2]), saysMet(cells[1])
	}
	r.rows = append(r.rows, row)
}

// split takes off one bar at each end, so that empty cells still count.
func split(line string) []string {
	const escaped = "\x00"
	line = strings.ReplaceAll(strings.ReplaceAll(line, escaped, ""), `\|`, escaped)
	cells := strings.Split(strings.TrimSuffix(strings.TrimPrefix(line, "|"), "|"), "|")
	for i, cell := range cells {
		cells[i] = strings.TrimFunc(uncommented(strings.ReplaceAll(cell, escaped, "|")), isInvisible)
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
