package symbols

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"continuum/lang/diag"
	"continuum/lang/syntax"
)

// A Kind is what a word is.
type Kind string

// The kinds that a source file declares.
const (
	Domain     Kind = "domain"
	Constant   Kind = "constant"
	Entity     Kind = "entity"
	Field      Kind = "field" // or a named expression
	Constraint Kind = "constraint"
	Map        Kind = "map"
	Arbiter    Kind = "arbiter"
	Registry   Kind = "registry"
	Transition Kind = "transition"
	Outcome    Kind = "outcome"
	Goal       Kind = "goal"
	Local      Kind = "variable"
	Intent     Kind = "intent"
	Capture    Kind = "capture"
)

// The kinds that the language gives.
const (
	Keyword  Kind = "keyword"
	Choice   Kind = "value"
	Type     Kind = "type"
	Function Kind = "function" // a file may declare one too
	Text     Kind = "text"
	Number   Kind = "number"
	Comment  Kind = "comment"
)

// NoCursor builds an index that offers nothing.
const NoCursor = -1

// An Index holds the words of a file, and of those that it includes.
type Index struct {
	Root  *diag.File
	Words map[*diag.File][]Word // in order
	// Offers may take the place of Hole, the word at the cursor.
	Offers []Offer
	Hole   diag.Span
	// Respell returns a new name as it is written in place of a word. It may be nil.
	Respell func(word Word, name string) string

	cursor   int
	domains  *Symbol
	declared map[diag.Span]*Symbol
	readings map[reading]bool
}

// A Word is one use of a name, its declaration, or a word of the language.
type Word struct {
	At     diag.Span
	Kind   Kind
	Symbol *Symbol // nil unless a file declares it
	Help   string  // for a word of the language
}

// An Offer is something that may be written at the cursor.
type Offer struct {
	Name   string
	Kind   Kind
	Insert string // if it is more than Name
	Detail string
}

// A Symbol is a declared name.
type Symbol struct {
	Kind   Kind
	Name   string
	At     diag.Span // of the name
	Source diag.Span // of the whole declaration
	Parent *Symbol

	members map[member]*Symbol
	order   []*Symbol
	same    *Symbol   // one that must keep the same name
	uses    []*Symbol // by a constraint or a named expression, which an import brings
	subject *Symbol   // the entity of a constraint, or of a domain's last constraint
	shape   shape
	value   []syntax.Token // of a constant or a named expression
	keyAt   int            // where a field that reads the key of its own name would say "from"
}

type member struct {
	kind Kind
	name string
}

// A shape is as much of a type as leads to other names.
type shape struct {
	record  string // the entity of the innermost values
	depth   int    // of the sequences and maps around them
	choices []string
	home    *Symbol          // the domain that declares record; nil for the reader's own
	arms    map[string]shape // of an either(..), by the field that gives each
}

func (s shape) element() shape { s.depth = max(0, s.depth-1); return s }
func (s shape) many() shape    { s.depth++; return s }

// Member returns what s declares under a name, or nil. So does a nil s.
func (s *Symbol) Member(kind Kind, name string) *Symbol {
	if s == nil {
		return nil
	}
	return s.members[member{kind, name}]
}

// Members returns what s declares of one kind, in order.
func (s *Symbol) Members(kind Kind) []*Symbol {
	if s == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.order), func(m *Symbol) bool { return m.Kind != kind })
}

func (s *Symbol) adopt(m *Symbol) {
	if s == nil || s.Member(m.Kind, m.Name) != nil {
		return
	}
	if s.members == nil {
		s.members = map[member]*Symbol{}
	}
	s.members[member{m.Kind, m.Name}], s.order = m, append(s.order, m)
}

// Provide gives s a member that no file declares, and returns it.
func (s *Symbol) Provide(kind Kind, name string) *Symbol {
	s.adopt(&Symbol{Kind: kind, Name: name, Parent: s})
	return s.Member(kind, name)
}

// Tie says that two symbols are one name: neither is renamed without the other.
func (s *Symbol) Tie(other *Symbol) {
	if s != nil && other != nil && s.first() != other.first() {
		s.first().same = other.first()
	}
}

func (s *Symbol) first() *Symbol {
	for s.same != nil {
		s = s.same
	}
	return s
}

// Notes returns the lines of comment just above a declaration, and any beside it.
func (s *Symbol) Notes() string {
	text := s.Source.File.Text
	var notes []string
	for end := strings.LastIndexByte(text[:s.Source.Start], '\n'); end > 0; {
		start := strings.LastIndexByte(text[:end], '\n')
		note, isComment := strings.CutPrefix(strings.TrimSpace(text[start+1:end]), "//")
		if !isComment {
			break
		}
		notes, end = append(notes, strings.TrimSpace(note)), start
	}
	slices.Reverse(notes)
	rest, _, _ := strings.Cut(text[s.Source.End:], "\n")
	if note, isComment := strings.CutPrefix(strings.TrimLeft(rest, " \t,"), "//"); isComment {
		notes = append(notes, strings.TrimSpace(note))
	}
	return strings.Join(notes, "\n")
}

// New returns an empty index, for readers to fill. The cursor is an offset in root.
func New(root *diag.File, cursor int) *Index {
	return &Index{
		Root: root, Words: map[*diag.File][]Word{}, cursor: cursor,
		domains: new(Symbol), declared: map[diag.Span]*Symbol{}, readings: map[reading]bool{},
	}
}

// Finish puts the words in order, once all have been read.
func (x *Index) Finish() *Index {
	for file, words := range x.Words {
		slices.SortStableFunc(words, func(a, b Word) int { return cmp.Compare(a.At.Start, b.At.Start) })
		x.Words[file] = slices.CompactFunc(words, func(a, b Word) bool { return a.At.Start == b.At.Start })
	}
	seen := map[member]bool{}
	x.Offers = slices.DeleteFunc(x.Offers, func(offer Offer) bool {
		repeated := seen[member{offer.Kind, offer.Name}]
		seen[member{offer.Kind, offer.Name}] = true
		return repeated
	})
	return x
}

// WordAt returns the word of the root file that holds an offset, or ends at it.
func (x *Index) WordAt(offset int) (Word, bool) {
	words := x.Words[x.Root]
	i := sort.Search(len(words), func(i int) bool { return words[i].At.Start > offset }) - 1
	if i < 0 || words[i].At.End < offset {
		return Word{}, false
	}
	return words[i], true
}

// Highlights returns the words, text, numbers and comments of the root file, in
// order. None overlaps another: a string is cut around the names in it.
func (x *Index) Highlights() []Word {
	var all []Word
	words, done := x.Words[x.Root], 0
	for token := range syntax.Tokens(x.Root.Text) {
		var kind Kind
		switch {
		case token.Kind == syntax.Comment, strings.HasPrefix(token.In(x.Root.Text), "/*"):
			kind = Comment
		case token.Kind == syntax.Number:
			kind = Number
		case token.Kind == syntax.Quoted, x.Root.Text[token.Start] == '"':
			kind = Text
		}
		upTo := func(end int) {
			if start := max(done, int(token.Start)); kind != "" && start < end {
				all = append(all, Word{At: diag.Span{File: x.Root, Start: start, End: end}, Kind: kind})
			}
		}
		for ; len(words) > 0 && words[0].At.Start < int(token.End); words = words[1:] {
			if words[0].At.Start >= done {
				upTo(words[0].At.Start)
				all, done = append(all, words[0]), words[0].At.End
			}
		}
		upTo(int(token.End))
	}
	return all
}
