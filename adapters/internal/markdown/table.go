package markdown

import "strings"

// A Table is a header and the rows under it. Rows after a blank line, with no
// header of their own, still belong to it.
type Table struct {
	Header Row // no cells when the rows have no header
	Rows   []Row
	End    int // of the last line, before its line break: a new row goes here
}

// A Row is one line of a table.
type Row struct {
	Place
	Cells []Cell

	before int // the table's End without this row
}

// A Cell is the trimmed text between two pipes, with \| read as a pipe.
type Cell struct {
	Span
	Text string
}

// Cell returns a cell's text, or "" when the row is too short.
func (r Row) Cell(column int) string {
	if column >= len(r.Cells) {
		return ""
	}
	return r.Cells[column].Text
}

// maxColumns is how many titles are looked at, as that is done for each row.
const maxColumns = 64

// Column finds the column whose title starts with a word, in any case, or else returns usual.
func (t Table) Column(word string, usual int) int {
	for column, cell := range t.Header.Cells[:min(len(t.Header.Cells), maxColumns)] {
		if title := Bare(cell.Text); len(title) >= len(word) && strings.EqualFold(title[:len(word)], word) {
			return column
		}
	}
	return usual
}

// Tables returns the section's tables.
func (s Section) Tables() []Table {
	var tables []Table
	var above Row   // the line above, if it has a pipe
	within := false // no blank line since the last separator, so outer pipes are optional
	for place, line := range s.Lines() {
		if strings.IndexByte(line, '|') < 0 {
			above, within = Row{}, false
			continue
		}
		last := len(tables) - 1
		if isSeparator(line) {
			if above.Cells == nil || within { // within a table it is a row of dashes, and the row above is no header
				continue
			}
			if last >= 0 && tables[last].End == above.End { // it was taken for a row
				tables[last].dropLastRow()
				if tables[last].End == 0 {
					tables = tables[:last]
				}
			}
			tables, above, within = append(tables, Table{Header: above, End: place.End}), Row{}, true
			continue
		}
		above = s.document.Row(place)
		if within || trimSpace(line)[0] == '|' {
			if last < 0 {
				tables, last = append(tables, Table{}), 0
			}
			table := &tables[last]
			above.before = table.End
			table.Rows, table.End = append(table.Rows, above), place.End
		}
	}
	return tables
}

func (t *Table) dropLastRow() {
	last := len(t.Rows) - 1
	t.Rows, t.End = t.Rows[:last], t.Rows[last].before
}

func isSeparator(line string) bool {
	for i := range len(line) {
		if c := line[i]; c != '|' && c != '-' && c != ':' && c != ' ' && c != '\t' {
			return false
		}
	}
	return strings.IndexByte(line, '-') >= 0
}

// Row splits a line that is not blank at its pipes.
func (d *Document) Row(place Place) Row {
	line := d.trim(place.Span)
	row := Row{Place: place, Cells: make([]Cell, 0, 6)}
	if d.Text[line.Start] == '|' {
		line.Start++
	}
	for start, at := line.Start, line.Start; start < line.End; at++ {
		if at == line.End || d.Text[at] == '|' && d.Text[at-1] != '\\' {
			cell := d.trim(Span{start, at})
			row.Cells = append(row.Cells, Cell{cell, strings.ReplaceAll(d.Slice(cell), `\|`, "|")})
			start = at + 1
		}
	}
	return row
}

// Bare drops the marks of code and emphasis around a word.
func Bare(text string) string { return singleSpaced(strings.Trim(text, "`*_")) }

// Blank reports whether every cell is empty.
func (r Row) Blank() bool {
	for _, cell := range r.Cells {
		if cell.Text != "" {
			return false
		}
	}
	return true
}
