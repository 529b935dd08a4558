package symbols

import (
	"iter"
	"slices"
	"strings"

	"continuum/lang/diag"
	"continuum/lang/ir"
	"continuum/lang/plain"
	"continuum/lang/syntax"
)

// maxDepth bounds the reader's recursion, above anything that compiles.
const maxDepth = 4 * ir.MaxNesting

// A Reader takes the tokens of one block. No method fails: each takes what it
// expects if that comes next, and otherwise nothing. Rift is read with one too.
type Reader struct {
	Index     *Index
	File      *diag.File
	Tokens    []syntax.Token // those that are left
	Resolving bool           // false in the first pass
	Domain    *Symbol
	Entity    *Symbol // whose fields are bare names

	last     syntax.Token
	user     *Symbol
	locals   []*Symbol
	goals    *Symbol // the registry whose goals a condition may name
	elements []shape // what "#" is, innermost last
	brackets int
	depth    int
	quiet    bool // only a shape is wanted
}

// Lex returns the tokens of a part of a file without its comments, with labels
// marked, and with an empty word at the cursor if no word is there.
func (x *Index) Lex(part diag.Span) []syntax.Token {
	text := part.Text()
	if part.Start > 0 { // it is inside a string, whose quotes are escaped
		text = strings.NewReplacer(`\\`, `\\`, `\"`, ` "`).Replace(text)
	}
	var tokens []syntax.Token
	wanted, at := part.File == x.Root && part.Start <= x.cursor && x.cursor <= part.End, int32(x.cursor)
	for token := range syntax.Tokens(text) {
		word := token.In(text)
		token.Start, token.End = token.Start+int32(part.Start), token.End+int32(part.Start)
		open := token.Kind == syntax.Number || token.Kind == syntax.Invalid && word[0] == '"' || strings.HasPrefix(word, "//")
		if token.Kind == syntax.Ident && token.Start <= at && at <= token.End || token.Start < at && (at < token.End || at == token.End && open) {
			wanted = false
		}
		if last := len(tokens) - 1; last >= 0 && tokens[last].Kind == syntax.Ident && word == ":" {
			tokens[last].Kind = syntax.Label
		}
		if token.Kind != syntax.Comment && len(tokens) < syntax.MaxTokens {
			tokens = append(tokens, token)
		}
	}
	if !wanted {
		return tokens
	}
	i, _ := slices.BinarySearchFunc(tokens, at, func(t syntax.Token, at int32) int { return int(t.Start - at) })
	newLine := i == 0 || strings.Contains(part.File.Text[tokens[i-1].End:at], "\n")
	return slices.Insert(tokens, i, syntax.Token{Start: at, End: at, Kind: syntax.Ident, NewLine: newLine})
}

// Done reports whether no token is left.
func (r *Reader) Done() bool { return len(r.Tokens) == 0 }

func (r *Reader) token(ahead int) syntax.Token {
	if ahead < len(r.Tokens) {
		return r.Tokens[ahead]
	}
	return syntax.Token{Kind: syntax.Invalid, NewLine: true}
}

// Peek returns the text of a token that is still to come, or "".
func (r *Reader) Peek(ahead int) string { return r.token(ahead).In(r.File.Text) }

// Next takes any token.
func (r *Reader) Next() diag.Span {
	if !r.Done() {
		r.last, r.Tokens = r.Tokens[0], r.Tokens[1:]
	}
	return r.span(r.last)
}

func (r *Reader) span(t syntax.Token) diag.Span {
	return diag.Span{File: r.File, Start: int(t.Start), End: int(t.End)}
}

// Skip takes one of some marks, and reports whether it came next.
func (r *Reader) Skip(marks ...string) bool {
	found := slices.Contains(marks, r.Peek(0))
	if found {
		r.Next()
	}
	return found
}

// AtWord reports whether a word comes next, even one that starts an item.
func (r *Reader) AtWord() bool {
	return r.token(0).Kind == syntax.Ident || r.token(0).Kind == syntax.Label
}

// AtName reports whether a word comes next that does not start an item or a block.
func (r *Reader) AtName() bool {
	if next := r.token(0); next.Kind != syntax.Ident || !next.NewLine {
		return next.Kind == syntax.Ident
	}
	switch after := r.token(1); r.Peek(0) {
	case "escalation", "initial", "given":
		return r.Peek(1) != "{"
	case "transition", "outcome", "goal", "ending", "expect", "when", "after", "declare", "set", "waive":
		return after.NewLine || after.Kind == syntax.Punct || syntax.IsOperatorWord(r.Peek(1))
	}
	return true
}

// OnLine reports whether the next token is on the line of the last.
func (r *Reader) OnLine() bool { return !r.token(0).NewLine }

// AtHole reports whether the cursor is at the next token, which is then what offers replace.
func (r *Reader) AtHole() bool {
	at, x := r.span(r.token(0)), r.Index
	if !r.Resolving || r.quiet || r.File != x.Root || !r.AtWord() || x.cursor < at.Start || at.End < x.cursor {
		return false
	}
	x.Hole = at
	return true
}

// Offer offers words of the language, if the cursor is at the next token.
func (r *Reader) Offer(kind Kind, words ...string) {
	if r.AtHole() {
		for _, word := range words {
			r.Index.Offers = append(r.Index.Offers, Offer{Name: word, Kind: kind, Detail: meaning(kind, word)})
		}
	}
}

// OfferMembers offers what owner declares, if the cursor is at the next token.
func (r *Reader) OfferMembers(owner *Symbol, kind Kind) {
	if r.AtHole() {
		r.offerSymbols(owner.Members(kind))
	}
}

func (r *Reader) offerSymbols(symbols []*Symbol) {
	for _, s := range symbols {
		if s.At != r.Index.Hole {
			detail, _, _ := strings.Cut(s.Source.Text(), "\n")
			detail = strings.TrimSuffix(strings.Join(strings.Fields(detail), " "), " {")
			r.Index.Offers = append(r.Index.Offers, Offer{Name: s.Name, Kind: s.Kind, Detail: plain.Shorten(detail)})
		}
	}
}

func (r *Reader) note(word Word) {
	if r.Resolving && !r.quiet && word.At.Start < word.At.End {
		r.Index.Words[r.File] = append(r.Index.Words[r.File], word)
	}
}

// Bind records that a span names a symbol, if there is one, and returns it.
func (r *Reader) Bind(at diag.Span, s *Symbol) *Symbol {
	if s != nil && s.At.File == nil {
		r.note(Word{At: at, Kind: s.Kind})
	} else if s != nil {
		r.note(Word{At: at, Kind: s.Kind, Symbol: s})
		if r.user != nil && r.Resolving && !r.quiet {
			r.user.uses = append(r.user.uses, s)
		}
	}
	return s
}

// Maybe takes and returns one of some words, if it comes next. They are offered
// only on the line of the last token.
func (r *Reader) Maybe(kind Kind, words ...string) string {
	if r.OnLine() {
		r.Offer(kind, words...)
	}
	word := r.Peek(0)
	if r.token(0).Kind != syntax.Ident || !slices.Contains(words, word) {
		return ""
	}
	r.note(Word{At: r.Next(), Kind: kind, Help: meaning(kind, word)})
	return word
}

// Choose is Maybe where one of the words must come: it takes a wrong one too.
func (r *Reader) Choose(kind Kind, words ...string) string {
	r.Offer(kind, words...)
	word := r.Maybe(kind, words...)
	if word == "" && r.AtName() {
		r.Next()
	}
	return word
}

// Phrase takes keywords that follow one another, and reports whether all came.
func (r *Reader) Phrase(words ...string) bool {
	for _, word := range words {
		if r.Peek(0) == word && r.token(0).Kind == syntax.Label {
			r.note(Word{At: r.Next(), Kind: Keyword})
			r.Skip(":")
		} else if r.Choose(Keyword, word) == "" {
			return false
		}
	}
	return true
}

// Use takes the name of something that owner declares.
func (r *Reader) Use(owner *Symbol, kind Kind) *Symbol {
	if !r.AtName() {
		return nil
	}
	r.OfferMembers(owner, kind)
	at := r.Next()
	return r.Bind(at, owner.Member(kind, at.Text()))
}

// Declare takes a new name, and calls body to read the rest of its declaration.
// The declaration starts at from.
func (r *Reader) Declare(owner *Symbol, kind Kind, from diag.Span, body func(*Symbol)) {
	at := diag.Span{File: r.File, Start: from.End, End: from.End}
	if r.AtWord() {
		at = r.Next()
	}
	s := r.Index.declared[at]
	if s == nil {
		s = &Symbol{Kind: kind, Name: at.Text(), At: at, Source: at, Parent: owner}
		r.Index.declared[at] = s
		if s.Name != "" {
			owner.adopt(s)
		}
	}
	r.Bind(at, s)
	body(s)
	s.Source = from.Through(r.span(r.last))
}

// Mention takes a name that its first use declares. Spellings that spell makes alike are one name.
func (r *Reader) Mention(owner *Symbol, kind Kind, spell func(string) string) *Symbol {
	if !r.AtWord() {
		return nil
	}
	at := r.Next()
	name := spell(at.Text())
	if owner.Member(kind, name) == nil && name != "" {
		text := r.File.Text
		rest, _, _ := strings.Cut(text[at.End:min(len(text), at.End+200)], "\n")
		before := text[max(0, at.Start-200):at.Start]
		line := diag.Span{File: r.File, Start: at.Start - len(before) + strings.LastIndexByte(before, '\n') + 1, End: at.End + len(rest)}
		owner.adopt(&Symbol{Kind: kind, Name: name, At: at, Source: line, Parent: owner})
	}
	return r.Bind(at, owner.Member(kind, name))
}

// Head takes the word that starts a block or an item, and returns it, or "" if
// forms lacks it. The forms are offered.
func (r *Reader) Head(forms iter.Seq2[string, string]) (diag.Span, string) {
	hole, bare, isWord := r.AtHole(), r.token(0).Kind == syntax.Ident && r.last.In(r.File.Text) != "@", r.AtWord()
	at, found := r.Next(), ""
	for word, example := range forms {
		if isWord && word == at.Text() {
			found = word
			r.note(Word{At: at, Kind: Keyword, Help: example})
		}
		if !hole {
			continue
		}
		offer := Offer{Name: word, Kind: Keyword, Detail: example}
		switch label, _, _ := strings.Cut(example, ":"); {
		case !bare:
		case label == word || label == "@"+word || label == "when user declares":
			offer.Insert = label + ": "
		case word == "rule":
			offer.Insert = "rule: "
		}
		r.Index.Offers = append(r.Index.Offers, offer)
	}
	return at, found
}

// Items reads braces, and calls item after the first word of each item in them.
func (r *Reader) Items(forms iter.Seq2[string, string], item func(head diag.Span, word string)) {
	r.Skip("{")
	given, from, to := map[string]bool{}, 0, 0
	for !r.Done() && !r.Skip("}") {
		before, hole := len(r.Index.Offers), r.AtHole()
		head, word := r.Head(forms)
		if hole {
			from, to = before, len(r.Index.Offers)
		}
		if word != "" {
			given[word] = given[word] || !hole
			r.Skip(":")
			item(head, word)
		}
	}
	// An item that has a ":" is given at most once.
	kept := slices.DeleteFunc(r.Index.Offers[from:to], func(offer Offer) bool { return given[offer.Name] && offer.Insert != "" })
	r.Index.Offers = slices.Delete(r.Index.Offers, from+len(kept), to)
}

// List reads brackets, and calls element for each thing in them.
func (r *Reader) List(open, shut string, element func()) {
	if r.depth > maxDepth || !r.Skip(open) {
		return
	}
	r.depth++
	for left := -1; left != len(r.Tokens) && !r.Skip(shut); r.Skip(",") {
		left = len(r.Tokens)
		element()
	}
	r.depth--
}

// Quoted takes a string, closed or not, and returns what is between its quotes.
func (r *Reader) Quoted() (diag.Span, bool) {
	if !strings.HasPrefix(r.Peek(0), `"`) {
		return diag.Span{}, false
	}
	at := r.Next()
	at.Start++
	if r.last.Kind == syntax.String {
		at.End--
	}
	return at, true
}

// Inside returns a reader for a part of a string.
func (r *Reader) Inside(part diag.Span) *Reader {
	inner := *r
	inner.Tokens = r.Index.Lex(part)
	return &inner
}

// Embedded reads what stands between the marks open and shut in a string. A
// doubled mark is itself.
func (r *Reader) Embedded(open, shut byte, read func(*Reader)) {
	rest, ok := r.Quoted()
	for ok {
		i := strings.IndexByte(rest.Text(), open)
		if i < 0 {
			return
		}
		rest.Start += i + 1
		if rest.Start < rest.End && rest.Text()[0] == open {
			rest.Start++
			continue
		}
		part := rest
		if length := strings.IndexByte(rest.Text(), shut); length >= 0 {
			part.End = part.Start + length
		}
		read(r.Inside(part))
		rest.Start = part.End
	}
}

// over returns a reader for the value of a constant or a named expression.
func (r *Reader) over(s *Symbol) *Reader {
	return &Reader{Index: r.Index, File: s.At.File, Tokens: s.value, Resolving: r.Resolving, Domain: r.Domain, Entity: r.Entity, user: r.user, depth: r.depth + 1}
}

// ahead returns the word that a later item of this block starts with, or "".
func (r *Reader) ahead(label string) string {
	for i, token := range r.Tokens {
		if token.Kind == syntax.Label && r.Peek(i) == label {
			if r.Peek(i+2) == "if" {
				i++
			}
			return r.Peek(i + 2)
		}
	}
	return ""
}
