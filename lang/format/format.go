// Package format gives source the one layout. Only white space changes: every
// token and comment stays, in order, and a second run changes nothing.
//
// A language's parser marks where blocks, items and expressions are. The layout
// is then worked out from the tokens and those marks, so Pi Script and Rift share it.
package format

import (
	"fmt"
	"slices"
	"strings"

	"continuum/lang"
	"continuum/lang/diag"
	"continuum/lang/syntax"
)

// A Mark says what part a token plays.
type Mark uint8

// The marks.
const (
	Item Mark = 1 << iota // starts a block, or an item in one
	Name                  // is lined up with the names of the items around it
	Sign                  // is lined up with their "=", "->" or "{"

	value      // is lined up with their values
	body       // is a brace around items
	element    // starts one of several that need no comma between them
	expression // is part of one
)

// A Source is a file's tokens, with what a parser has said of them.
type Source struct {
	text   string
	tokens []token
	origin *diag.File
	// earlier is set for formatted text: it is the source that this must mean the same as.
	earlier     *Source
	expressions []syntax.Expression
	found       int // the last that was looked up
}

type token struct {
	syntax.Token
	text   string
	mark   Mark
	spaced bool  // in an expression, a space goes before it
	breaks int32 // line endings since the last token or comment
}

func (t *token) isComment() bool { return t.Kind == syntax.Comment }

// A Reader parses a file and marks its tokens, or reports its syntax errors.
type Reader func(file *diag.File, source *Source, diags *diag.List)

// Format lays out a file in the language that read parses, and keeps its
// encoding and line endings. A syntax error gives a *diag.Failure.
func Format(name string, source []byte, read Reader) ([]byte, error) {
	file, err := lang.Decode(name, source)
	if err != nil {
		return nil, err
	}
	before, err := mark(file, read, nil)
	if err != nil {
		return nil, err
	}
	text := before.layOut()
	if text != file.Text {
		if len(text) > lang.MaxSourceBytes {
			return nil, fmt.Errorf("cannot format %s: it would be over the limit of %d MiB", name, lang.MaxSourceBytes>>20)
		}
		if after, err := mark(&diag.File{Path: name, Text: text}, read, before); err != nil || !before.same(after) {
			return nil, fmt.Errorf("cannot format %s: it would not mean the same; put each of its items on a line of its own", name)
		}
	}
	formatted, err := lang.Rewrite(source, diag.Edit{Span: diag.Span{End: len(file.Text)}, Text: text})
	if err != nil {
		return nil, fmt.Errorf("cannot format %s: %w", name, err)
	}
	return formatted, nil
}

func mark(file *diag.File, read Reader, earlier *Source) (*Source, error) {
	s, diags := &Source{text: file.Text, origin: file, earlier: earlier}, new(diag.List)
	s.tokens = make([]token, 0, len(file.Text)/4)
	end := int32(0)
	for t := range syntax.Tokens(file.Text) {
		if len(s.tokens) > 2*syntax.MaxTokens { // the parser reports it
			break
		}
		text, breaks := t.In(file.Text), 0
		if t.Kind == syntax.Comment {
			text = strings.TrimRight(text, " \t")
		}
		if t.NewLine {
			breaks = strings.Count(file.Text[end:t.Start], "\n")
		}
		s.tokens = append(s.tokens, token{Token: t, text: text, breaks: int32(breaks)})
		end = t.End
	}
	read(file, s, diags)
	return s, diags.Err()
}

// same reports whether two sources have the same tokens and comments, in the same parts.
func (s *Source) same(other *Source) bool {
	return slices.EqualFunc(s.tokens, other.tokens, func(a, b token) bool { return a.text == b.text && a.mark == b.mark && a.spaced == b.spaced })
}

// at returns the index of the token at a byte offset.
func (s *Source) at(offset int) int {
	for s.found > 0 && int(s.tokens[s.found].Start) > offset {
		s.found--
	}
	for int(s.tokens[s.found].End) <= offset {
		s.found++
	}
	return s.found
}

// beside returns the index of the token after (1) or before (-1) token i,
// leaving out comments. At either end it is i.
func (s *Source) beside(i, direction int) int {
	for j := i + direction; 0 <= j && j < len(s.tokens); j += direction {
		if !s.tokens[j].isComment() {
			return j
		}
	}
	return i
}

// Mark marks the token at a byte offset.
func (s *Source) Mark(offset int, mark Mark) { s.tokens[s.at(offset)].mark |= mark }

// After returns the offset of the token after the one at offset.
func (s *Source) After(offset int) int { return int(s.tokens[s.beside(s.at(offset), 1)].Start) }

func (s *Source) before(offset int) int { return int(s.tokens[s.beside(s.at(offset), -1)].Start) }

// Body marks the next "{", from an offset on, as one that holds items.
func (s *Source) Body(offset int) {
	i := s.at(offset)
	for s.tokens[i].text != "{" || s.tokens[i].mark&expression != 0 {
		i++
	}
	s.tokens[i].mark |= body
}
