package symbols

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"continuum/lang/diag"
	"continuum/lang/packs"
	"continuum/lang/plain"
	"continuum/lang/syntax"
)

// Uses returns every word that is the same name as the one that starts at an
// offset of a file. The indexes are of each policy that may share files with it.
func Uses(indexes []*Index, name string, start int) []Word {
	type place struct {
		path  string
		start int
	}
	groups, names := map[*Symbol][]Word{}, map[place][]*Symbol{}
	for _, x := range indexes {
		for file, words := range x.Words {
			for _, word := range words {
				if word.Symbol != nil {
					first, at := word.Symbol.first(), place{file.Path, word.At.Start}
					groups[first], names[at] = append(groups[first], word), append(names[at], first)
				}
			}
		}
	}
	var uses []Word
	for waiting := slices.Clone(names[place{name, start}]); len(waiting) > 0; waiting = waiting[1:] {
		for _, word := range groups[waiting[0]] {
			if at := (place{word.At.File.Path, word.At.Start}); names[at] != nil {
				uses, waiting = append(uses, word), append(waiting, names[at]...)
				delete(names, at)
			}
		}
		delete(groups, waiting[0])
	}
	slices.SortFunc(uses, func(a, b Word) int {
		return cmp.Or(strings.Compare(a.At.File.Path, b.At.File.Path), a.At.Start-b.At.Start)
	})
	return uses
}

// Renamable says why a word cannot be renamed, or returns nil.
func (w Word) Renamable() error {
	if w.Symbol == nil || w.Kind == Choice {
		return errors.New("only a name that is declared can be renamed")
	}
	if packs.Is(w.Symbol.At.File.Path) {
		return errors.New("this name is declared in a pack, which cannot be changed")
	}
	return nil
}

// Rename returns the edits, in order, that give a word and its uses another
// name. A field goes on reading the same key, by gaining a "from".
func (x *Index) Rename(word Word, uses []Word, name string) ([]diag.Edit, error) {
	if err := wellFormed(word, name); err != nil {
		return nil, err
	}
	var edits []diag.Edit
	for _, use := range uses {
		s, spelt := use.Symbol, name
		if x.Respell != nil {
			spelt = x.Respell(use, name)
		}
		if spelt == use.At.Text() {
			continue
		}
		edits = append(edits, diag.Edit{Span: use.At, Text: spelt})
		if use.At != s.At {
			continue
		}
		switch other := s.rival(spelt); {
		case other != nil && other.At.File == nil:
			return nil, fmt.Errorf("the %s %s is built in", other.Kind, other.Name)
		case other != nil:
			return nil, fmt.Errorf("the %s %s is already declared, at %s:%d", other.Kind, other.Name, path.Base(other.At.File.Path), other.At.Position().Line)
		case s.keyAt > 0:
			edits = append(edits, diag.Edit{Span: diag.Span{File: s.At.File, Start: s.keyAt, End: s.keyAt}, Text: ` from "` + s.Name + `"`})
		}
	}
	return edits, nil
}

func wellFormed(word Word, name string) error {
	style, pattern := "snake_case", `^[a-z_][a-z0-9_]*$`
	switch word.Kind {
	case Domain, Constant, Field, Local, Capture, Function:
	default:
		// Rift may write an entity either way.
		if word.Kind != Entity || word.At.Text()[0] <= 'Z' {
			style, pattern = "PascalCase", `^[A-Z][A-Za-z0-9]*$`
		}
	}
	switch {
	case !regexp.MustCompile(pattern).MatchString(name):
		return fmt.Errorf("%s will not do: this %s is named in %s", plain.Quoted(name), word.Kind, style)
	case syntax.IsOperatorWord(name) || name == "nil" || name == "true" || name == "false":
		return fmt.Errorf("%s has a meaning in expressions", name)
	}
	return nil
}

// rival returns what would clash with s if it had that name, or nil.
func (s *Symbol) rival(name string) *Symbol {
	rival := s.Parent.Member(s.Kind, name)
	switch s.Kind {
	case Field:
		rival = cmp.Or(rival, s.Parent.Parent.Member(Constant, name))
	case Constant:
		for _, entity := range s.Parent.Members(Entity) {
			rival = cmp.Or(rival, entity.Member(Field, name))
		}
	}
	return rival
}
