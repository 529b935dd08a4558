package markdown

import (
	"iter"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Section is a heading of level 2, and what follows it up to the next.
type Section struct {
	Place // of the heading
	Title string
	Body  Span

	document *Document
}

// readBlocks finds the headings, and what is hidden.
func (d *Document) readBlocks() {
	commentsEnd := true // false once no "-->" is left, so that none is looked for again
	for lines := d.linesOf(d.body, d.LineOf(d.body.Start)); lines.advance(); {
		text := unindent(lines.text)
		if len(text) < 3 {
			continue
		}
		switch start := lines.Start; text[0] {
		case '#':
			if text[1] == '#' && len(lines.text)-len(text) < 4 && trimSpace(text[2:]) != "" && strings.IndexFunc(text[2:], isSpace) == 0 {
				d.addSection(lines.Place, text[2:], lines.next)
			}
		case '`', '~', '>', '-', '*', '+', '0', '1', '2', '3', '4', '5', '6', '7', '8', '9':
			if fence := OpeningFence(text); fence != "" {
				d.skipCode(&lines, fence, text[0] == '>')
				d.hidden = append(d.hidden, Span{start, lines.End})
			}
		case '<':
			d.noteConflict(&lines)
			if !commentsEnd || !strings.HasPrefix(text, "<!--") {
				continue
			}
			length := strings.Index(d.Text[start:], "-->")
			commentsEnd = length >= 0
			if !commentsEnd {
				d.UnclosedComment = lines.Line
			} else {
				if lines.End < start+length {
					lines.advanceTo(func(line string) bool { return strings.Contains(line, "-->") })
				}
				d.hidden = append(d.hidden, Span{start, start + length + len("-->")})
			}
		}
	}
}

// skipCode moves to a code block's last line. One in a quotation ends with that.
func (d *Document) skipCode(lines *cursor, fence string, quoted bool) {
	opened := lines.Line
	for ahead := *lines; ahead.advance(); {
		if quoted && !strings.HasPrefix(unindent(ahead.text), ">") {
			return
		}
		*lines = ahead
		if ClosesFence(ahead.text, fence) {
			return
		}
	}
	if !quoted {
		d.UnclosedFence = opened
	}
}

func (d *Document) noteConflict(line *cursor) {
	if d.Conflict == 0 && strings.HasPrefix(line.text, "<<<<<<< ") {
		d.Conflict = line.Line
	}
}

func (d *Document) addSection(heading Place, title string, body int) {
	if last := len(d.Sections) - 1; last >= 0 {
		d.Sections[last].Body.End = heading.Start
	} else {
		d.Sections = make([]Section, 0, 8)
	}
	title = singleSpaced(title)
	if bare := strings.TrimRight(title, "#"); strings.HasSuffix(bare, " ") {
		title = trimSpace(bare)
	}
	d.Sections = append(d.Sections, Section{heading, title, Span{body, len(d.Text)}, d})
}

// Names reports whether the heading is the title, in any case, perhaps with
// more words after it: "Context Pack (draft)", but not "User Guide" for "Use".
func (s Section) Names(title string) bool {
	if len(s.Title) < len(title) || !strings.EqualFold(s.Title[:len(title)], title) {
		return false
	}
	next, _ := utf8.DecodeRuneInString(s.Title[len(title):])
	return !unicode.IsLetter(next) && !unicode.IsDigit(next)
}

// Section returns the section whose heading comes closest to the title. The
// zero Section is empty, and safe to read.
func (d *Document) Section(title string) (Section, bool) {
	var best Section
	bestScore := 0
	for i := range d.Sections {
		section := &d.Sections[i]
		if !section.Names(title) {
			continue
		}
		score := 1
		if len(section.Title) == len(title) {
			score += 2
		}
		if strings.HasPrefix(section.Title, title) {
			score++
		}
		if score > bestScore {
			best, bestScore = *section, score
		}
	}
	return best, bestScore > 0
}

// Whole returns everything after the front matter, as a section with no heading.
func (d *Document) Whole() Section {
	return Section{Place: Place{Line: d.LineOf(d.body.Start) - 1}, Body: d.body, document: d}
}

// Lines yields the section's lines that are not hidden.
func (s Section) Lines() iter.Seq2[Place, string] {
	return func(yield func(Place, string) bool) {
		if s.document == nil {
			return
		}
		hidden := s.document.hidden
		hidden = hidden[sort.Search(len(hidden), func(i int) bool { return hidden[i].End > s.Body.Start }):]
		for lines := s.document.linesOf(s.Body, s.Line+1); lines.advance(); {
			for len(hidden) > 0 && hidden[0].End <= lines.Start {
				hidden = hidden[1:]
			}
			if (len(hidden) == 0 || lines.Start < hidden[0].Start) && !yield(lines.Place, lines.text) {
				return
			}
		}
	}
}

// Shown yields each line, or what a comment leaves of it, without the white space around it. Hidden lines are left out.
func (d *Document) Shown() iter.Seq[Place] {
	return func(yield func(Place) bool) {
		hidden := d.hidden
		for lines := d.linesOf(d.body, d.LineOf(d.body.Start)); lines.advance(); {
			place := lines.Place
			for len(hidden) > 0 && hidden[0].End <= place.Start {
				hidden = hidden[1:]
			}
			if len(hidden) > 0 && hidden[0].Start <= place.Start {
				if hidden[0].End >= place.End {
					continue
				}
				place.Start = hidden[0].End
			}
			place.Span = d.trim(place.Span)
			if !yield(place) {
				return
			}
		}
	}
}

// listItem returns what follows a list's marker: "-", "*", "+", "1." or "1)". Any other line gives "".
func listItem(line string) string {
	line = unindent(line)
	marker := 0
	for marker < len(line) && line[marker] >= '0' && line[marker] <= '9' {
		marker++
	}
	markers := "-*+"
	if marker > 0 {
		markers = ".)"
	}
	if marker+1 >= len(line) || strings.IndexByte(markers, line[marker]) < 0 {
		return ""
	}
	if item := strings.TrimLeftFunc(line[marker+1:], isSpace); len(item) < len(line)-marker-1 {
		return item
	}
	return ""
}

// A Bullet is "- Label: value".
type Bullet struct {
	Place // with the indented lines that continue it
	Label string
	Value string // on one line
	After Span   // everything after the label's colon: put " "+value there
}

// Bullets returns the section's labelled bullets.
func (s Section) Bullets() []Bullet {
	var bullets []Bullet
	indent := -1 // of the bullet that may go on
	for place, line := range s.Lines() {
		depth := len(line) - len(unindent(line))
		if indent >= 0 && depth > indent && depth < len(line) {
			last := &bullets[len(bullets)-1]
			last.End, last.After.End = place.End, place.End
			continue
		}
		indent = -1
		item := listItem(line)
		if label, rest, found := strings.Cut(item, ":"); found {
			if strings.HasPrefix(label, "**") && !strings.HasSuffix(label, "**") {
				rest = strings.TrimPrefix(rest, "**")
			}
			bullets = append(bullets, Bullet{Place: place, Label: singleSpaced(strings.Trim(label, "*")), After: Span{place.End - len(rest), place.End}})
			indent = depth
		}
	}
	for i := range bullets {
		bullet := &bullets[i]
		bullet.Value = trimSpace(s.document.Slice(bullet.After))
		if strings.IndexByte(bullet.Value, s.document.breaks) >= 0 {
			bullet.Value = strings.Join(strings.Fields(bullet.Value), " ")
		}
	}
	return bullets
}

// Bullet returns the first bullet with that label, in any case.
func (s Section) Bullet(label string) (Bullet, bool) {
	for _, bullet := range s.Bullets() {
		if strings.EqualFold(bullet.Label, label) {
			return bullet, true
		}
	}
	return Bullet{}, false
}

// A Checkbox is "- [x] text", or unticked: "- [ ] text", "[]", or "[/]", "[~]" or "[?]" for what is under way.
type Checkbox struct {
	Place
	Text    string
	Checked bool
	Mark    int // the offset of what stands between the brackets
}

// Checkboxes returns the section's checkboxes.
func (s Section) Checkboxes() []Checkbox {
	var boxes []Checkbox
	for place, line := range s.Lines() {
		item, opens := strings.CutPrefix(listItem(line), "[")
		mark, text, closes := strings.Cut(item, "]")
		if !opens || !closes || mark != " " && mark != "x" && mark != "X" && strings.HasPrefix(text, "(") { // a link
			continue
		}
		mark = trimSpace(mark)
		switch mark {
		case "x", "X", "", "/", "~", "?":
			boxes = append(boxes, Checkbox{place, trimSpace(text), mark == "x" || mark == "X", place.End - len(item)})
		}
	}
	return boxes
}
