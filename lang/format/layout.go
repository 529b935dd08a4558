package format

import (
	"strings"

	"continuum/lang/syntax"
)

const (
	step       = 4   // of indentation
	maxOneLine = 100 // about how wide a block on one line may be, between its braces
)

// An indent is a number of columns, from the margin or from where a line's value starts.
type indent struct {
	from    *line
	columns int
}

func (i indent) plus(columns int) indent { return indent{i.from, i.columns + columns} }

// A frame is an open bracket, or the file itself.
type frame struct {
	holdsItems, oneLine bool
	outer, inner        indent // of its closing bracket, and of what it holds
	item                *line  // where its latest item starts
}

// A printer decides where lines break, and what goes between the tokens of one.
type printer struct {
	*Source
	page
	open      []frame
	last      *token // that was written, comments aside
	blankDue  bool   // between two blocks
	lookahead int    // the next token that is no comment
}

func (s *Source) layOut() string {
	p := &printer{Source: s, page: newPage(len(s.text)), open: []frame{{holdsItems: true}}, last: new(token)}
	for i := range s.tokens {
		p.place(i)
	}
	return p.String()
}

func (p *printer) top() *frame { return &p.open[len(p.open)-1] }

func (p *printer) place(i int) {
	t := &p.tokens[i]
	if p.lookahead < i {
		p.lookahead = i
		if t.isComment() {
			p.lookahead = p.beside(i, 1)
		}
	}
	if p.line() == nil || p.breaksBefore(i) {
		p.newLine(i)
	} else {
		p.gap(i)
	}
	p.write(t.text)
	if t.isComment() {
		return
	}
	p.last, p.line().hasCode = t, true
	switch syntax.Bracket(t.text) {
	case 1:
		p.enter(i)
	case -1:
		p.blankDue = len(p.open) == 2 && p.top().holdsItems && !p.top().oneLine
		p.open = p.open[:len(p.open)-1]
	}
}

func (p *printer) breaksBefore(i int) bool {
	t, in := &p.tokens[i], p.top()
	closes := syntax.Bracket(t.text) < 0
	switch {
	case !t.isComment() && in.holdsItems && (closes || t.mark&Item != 0):
		return !in.oneLine
	case t.breaks == 0:
		return false
	case t.isComment() || p.tokens[i-1].isComment():
		return true
	case t.mark&expression != 0:
		// A line's end can end an expression, so its breaks are the author's.
		return p.last.mark&expression != 0 || p.last.text == "satisfy"
	case t.mark&element != 0 || p.last.text == ",":
		return true
	}
	return !in.holdsItems && (closes || syntax.Bracket(p.last.text) > 0 || p.tokens[p.beside(i, 1)].text == ":")
}

func (p *printer) newLine(i int) {
	t, next, in := &p.tokens[i], &p.tokens[p.lookahead], p.top()
	closes := syntax.Bracket(next.text) < 0
	at := in.inner
	switch {
	case closes && t == next:
		at = in.outer
	case closes || !in.holdsItems || next.mark&Item != 0 || next.isComment():
	case next.mark&expression == 0 && in.item.hasValue() && next.mark&value == 0:
		at = in.item.start()
	default:
		at = in.item.start().plus(step)
	}
	blank := t.breaks > 1 && (i == 0 || syntax.Bracket(p.tokens[i-1].text) <= 0) && syntax.Bracket(t.text) >= 0
	startsBlock := len(p.open) == 1 && (next.mark&Item != 0 || next.isComment())
	if startsBlock && (p.blankDue || p.line() != nil && p.line().hasCode && p.spreads(p.lookahead)) {
		blank, p.blankDue = true, false
	}
	p.startLine(at, blank && i > 0)
	if t == next && t.mark&Item != 0 {
		in.item = p.line()
		in.item.isItem = true
		p.markValue(i)
	}
}

// spreads reports whether the block that starts at token i has its items on lines of their own.
func (p *printer) spreads(i int) bool {
	for i++; i < len(p.tokens) && p.tokens[i].mark&Item == 0; i++ {
		if p.tokens[i].mark&body != 0 {
			return !p.fitsOneLine(i)
		}
	}
	return false
}

// fitsOneLine reports whether the braces that open at token i were written on
// one line, and hold little. Spacing does not count, so a second run agrees.
func (p *printer) fitsOneLine(i int) bool {
	depth, width := 1, 0
	for i++; depth > 0; i++ {
		t := &p.tokens[i]
		width += len(t.text) + 1
		if width > maxOneLine || t.breaks > 0 || strings.Contains(t.text, "\n") {
			return false
		}
		depth += syntax.Bracket(t.text)
	}
	return true
}

// markValue finds the value of a "name: value" item that starts at token i.
func (p *printer) markValue(i int) {
	if p.tokens[i].text == "@" {
		i = p.beside(i, 1)
	}
	if colon := p.beside(i, 1); p.tokens[colon].text == ":" {
		p.line().valueToken = p.beside(colon, 1)
	}
}

func (p *printer) gap(i int) {
	t, in, l := &p.tokens[i], p.top(), p.line()
	column := t.mark & (Name | Sign | value)
	if i == l.valueToken && t.mark&body == 0 {
		column = value
	}
	switch {
	case t.isComment():
		if l.remark == 0 && len(p.bytes) > l.from+len("}") {
			l.remark = len(p.bytes)
		}
		p.write(" ")
		return
	case column != 0 && l == in.item && (t.mark&body == 0 || p.fitsOneLine(i)):
		p.column(column)
	case t.mark&Item != 0 && p.last.text != "{" && p.last.text != ",":
		p.write("  ")
	case p.tokens[i-1].isComment() && !isOneOf(t.text, ",)]") || p.spaced(i):
		p.write(" ")
	}
	l.remark = 0
}

func (p *printer) spaced(i int) bool {
	t := &p.tokens[i]
	if t.mark&p.last.mark&expression != 0 {
		return t.spaced
	}
	switch {
	case t.mark&expression != 0 || p.last.mark&body != 0:
		return true
	case t.text == "}":
		return p.top().holdsItems
	}
	return !isOneOf(t.text, ",:.()]") && (p.last.mark&expression != 0 || !isOneOf(p.last.text, "([{.-@"))
}

func isOneOf(text, signs string) bool { return len(text) == 1 && strings.Contains(signs, text) }

// enter opens the bracket that is token i.
func (p *printer) enter(i int) {
	t, l := &p.tokens[i], p.line()
	opened := frame{outer: l.indent, inner: l.indent.plus(step)}
	switch {
	case t.mark&body != 0:
		opened.holdsItems, opened.oneLine = true, p.fitsOneLine(i)
		opened.outer, opened.inner = p.top().inner, p.top().inner.plus(step)
	case p.tokens[p.beside(i, 1)].NewLine:
	case i == l.valueToken && t.mark&expression == 0 && l.hasValue():
		opened.outer, opened.inner = l.start(), l.start().plus(1)
	default:
		opened.outer, opened.inner = l.start(), l.start().plus(step)
	}
	p.open = append(p.open, opened)
}
