// Package edit changes parts of a note, and leaves every other byte as it was.
// The values that it takes are single lines: see [Line].
package edit

import (
	"fmt"
	"slices"
	"strings"

	"continuum/adapters/internal/markdown"
	"continuum/adapters/internal/repo/record"
)

// A Draft is a note being changed. After the first error, changes do nothing.
type Draft struct {
	*record.Note // as it now stands
	err          error
}

// New starts from a note, which is not itself changed.
func New(note *record.Note) *Draft { return &Draft{Note: note} }

// Err returns why a change could not be made.
func (d *Draft) Err() error { return d.err }

func (d *Draft) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

// Replace puts text in place of a span. Places found before it are then stale.
func (d *Draft) Replace(at markdown.Span, text string) {
	if d.err != nil {
		return
	}
	note, err := record.Parse(d.Text[:at.Start] + text + d.Text[at.End:])
	d.err = err
	if err == nil {
		d.Note = note
	}
}

func (d *Draft) insert(at int, text string) { d.Replace(markdown.Span{Start: at, End: at}, text) }

// SetField sets a field of the front matter, or adds it.
func (d *Draft) SetField(name, value string) {
	if field, found := d.Field(name); !found || field.Value != value {
		d.setRaw(name, quoted(value))
	}
}

// SetList is SetField for a list.
func (d *Draft) SetList(name string, items []string) {
	if _, found := d.Field(name); found && slices.Equal(d.List(name), items) {
		return
	}
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = quoted(item)
	}
	d.setRaw(name, "["+strings.Join(texts, ", ")+"]")
}

func (d *Draft) setRaw(name, value string) {
	switch field, found := d.Field(name); {
	case found:
		d.Replace(field.Span, name+": "+value)
	case d.Front == markdown.Span{}:
		d.fail(fmt.Errorf("it has no front matter, between two lines of ---, to hold %s", name))
	default:
		d.insert(d.Front.End, name+": "+value+d.Newline())
	}
}

// SetTitle rewords the heading of level 1, if there is one.
func (d *Draft) SetTitle(title string) {
	for place, line := range d.Whole().Lines() {
		if strings.HasPrefix(line, "# ") {
			d.Replace(place.Span, "# "+Inert(title))
			return
		}
	}
}

func (d *Draft) section(title string) markdown.Section {
	section, found := d.Section(title)
	if !found {
		d.fail(fmt.Errorf("it has no section \"## %s\"", title))
	}
	return section
}

// SetBullet gives a value to "- label:" in a section. Both must be there.
func (d *Draft) SetBullet(title, label, value string) {
	if bullet, found := d.section(title).Bullet(label); found {
		d.Replace(bullet.After, " "+Inert(value))
	} else {
		d.fail(fmt.Errorf("it has no line \"- %s:\" under \"## %s\"", label, title))
	}
}

// Tick checks a box.
func (d *Draft) Tick(box markdown.Checkbox) {
	if !box.Checked {
		d.Replace(markdown.Span{Start: box.Mark, End: box.Mark + strings.IndexByte(d.Text[box.Mark:], ']')}, "x")
	}
}

// AddCheckbox adds an empty box to a section, in place of a template's if one is left.
func (d *Draft) AddCheckbox(title, text string) {
	section, line := d.section(title), "- [ ] "+Inert(text)
	boxes := section.Checkboxes()
	if spare := slices.IndexFunc(boxes, record.IsPlaceholder); spare >= 0 {
		d.Replace(boxes[spare].Span, line)
		return
	}
	// The new box follows the last one and what continues it, or else all the section's text.
	end, gap := section.End, d.Newline()
	for place, text := range section.Lines() {
		switch blank := strings.TrimSpace(text) == ""; {
		case len(boxes) > 0 && place.Start > boxes[len(boxes)-1].Start && (blank || text[0] != ' ' && text[0] != '\t'):
			d.insert(end, d.Newline()+line)
			return
		case !blank:
			end = place.End
		}
	}
	if len(boxes) > 0 {
		gap = ""
	}
	d.insert(end, gap+d.Newline()+line)
}

// A Cell is a value for the column whose title starts with a word, or else for the usual one.
type Cell struct {
	Column string
	Usual  int
	Value  string
}

func (c Cell) text() string { return strings.ReplaceAll(Inert(c.Value), "|", `\|`) }

// AddRow adds a row to the last table of a section.
func (d *Draft) AddRow(title string, cells ...Cell) {
	tables := d.section(title).Tables()
	if len(tables) == 0 {
		d.fail(fmt.Errorf("it has no table under \"## %s\"; copy the one in its template", title))
		return
	}
	table := tables[len(tables)-1]
	if spare := slices.IndexFunc(table.Rows, markdown.Row.Blank); spare >= 0 {
		d.SetCells(table.Rows[spare], cells...)
		return
	}
	texts := make([]string, len(table.Header.Cells))
	d.insert(table.End, d.Newline()+rowText(table, texts, cells))
}

func rowText(table markdown.Table, texts []string, cells []Cell) string {
	for _, cell := range cells {
		column := table.Column(cell.Column, cell.Usual)
		texts = append(texts, make([]string, max(0, column+1-len(texts)))...)
		texts[column] = cell.text()
	}
	return "| " + strings.Join(texts, " | ") + " |"
}

// SetCells changes some cells of a row.
func (d *Draft) SetCells(row markdown.Row, cells ...Cell) {
	table := d.tableOf(row)
	if slices.ContainsFunc(cells, func(cell Cell) bool { return table.Column(cell.Column, cell.Usual) >= len(row.Cells) }) {
		var texts []string // the row is too short, and is written again
		for _, cell := range row.Cells {
			texts = append(texts, d.Slice(cell.Span))
		}
		d.Replace(row.Span, rowText(table, texts, cells))
		return
	}
	// From right to left, so that the places of the others stay true.
	cells = slices.SortedFunc(slices.Values(cells), func(a, b Cell) int { return table.Column(b.Column, b.Usual) - table.Column(a.Column, a.Usual) })
	for _, cell := range cells {
		old, text := row.Cells[table.Column(cell.Column, cell.Usual)], cell.text()
		at := old.Span
		switch {
		case old.Text == cell.Value:
			continue
		case old.Text == "": // the text goes after one of the spaces between the pipes
			if at.Start == 0 || d.Text[at.Start-1] != ' ' {
				text = " " + text
				if strings.HasPrefix(d.Text[at.End:], " ") {
					at.End++
				}
			}
			fallthrough
		case strings.HasSuffix(text, `\`): // which must not escape the pipe
			if strings.HasPrefix(d.Text[at.End:], "|") {
				text += " "
			}
		}
		d.Replace(at, text)
	}
}

func (d *Draft) tableOf(row markdown.Row) markdown.Table {
	for _, section := range d.Sections {
		if section.Body.Start <= row.Start && row.Start < section.Body.End {
			for _, table := range section.Tables() {
				if row.End <= table.End {
					return table
				}
			}
		}
	}
	return markdown.Table{}
}
