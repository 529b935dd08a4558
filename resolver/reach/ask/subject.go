package ask

import (
	"regexp"
	"slices"
	"strings"

	"continuum/lang/english"
	"continuum/lang/program"
)

// A Subject is something named in a policy, which a sentence may be about.
type Subject struct {
	Kind     Kind
	Name     string
	Registry *program.Registry // nil for a constant
}

// A Kind is a kind of subject.
type Kind uint8

// The kinds. Each wins a tie with those after it.
const (
	Goal Kind = iota
	Transition
	Field
	Constant
)

func (s Subject) String() string {
	kind := [...]string{"goal", "transition", "field", "constant"}[s.Kind]
	if s.Registry == nil {
		return kind + " " + s.Name
	}
	return kind + " " + s.Registry.Name + "." + s.Name
}

// subjects lists those of some kinds. The transitions of a for are also there under the name that they share.
func (s Scope) subjects(kinds ...Kind) (all []Subject) {
	for _, r := range s.Policy.Registries {
		if s.Registry != "" && r.Name != s.Registry {
			continue
		}
		for _, goal := range r.Goals {
			all = append(all, Subject{Goal, goal.Name, r})
		}
		last := ""
		for _, t := range r.Transitions {
			all = append(all, Subject{Transition, t.Name, r})
			if family, _, made := strings.Cut(t.Name, "["); made && family != last && !slices.Contains(kinds, Goal) {
				all, last = append(all, Subject{Transition, family, r}), family
			}
		}
		for _, field := range r.Fields {
			all = append(all, Subject{Field, field.Name, r})
		}
	}
	for _, constant := range s.Policy.IR.Constants {
		all = append(all, Subject{Kind: Constant, Name: constant.Name.Text})
	}
	return slices.DeleteFunc(all, func(s Subject) bool { return !slices.Contains(kinds, s.Kind) })
}

// smallWords may be left out when a name is said.
const smallWords = "a an the of to for is are be has have had can and it its s"

// A match is a subject, and the words of its name that a sentence has.
type match struct {
	Subject
	words          []string
	whole, spelled bool
}

func matchOf(s Subject, said tokens, spellings []string) match {
	own := english.NameWords(s.Name)
	if telling := slices.DeleteFunc(slices.Clone(own), func(word string) bool { return english.Among(word, smallWords) }); len(telling) > 0 {
		own = telling
	}
	// A plain word in a sentence is not a choice of the field prize over the goal Prize.
	isPlainWord := len(spellings) > 1 && slices.Equal(own, []string{s.Name})
	m := match{Subject: s, spelled: slices.Contains(spellings, s.Name) && !isPlainWord}
	var places []int
	for _, word := range stemsOf(own) {
		if at := slices.IndexFunc(said, func(t token) bool { return t.stem == word }); at >= 0 {
			m.words, places = append(m.words, word), append(places, at)
		}
	}
	// "Pay the operation" is OperationPaid, but "the cat eats the dog" is not DogEatsCat.
	m.whole = len(m.words) == len(own) && (len(own) < 3 || m.spelled || slices.IsSorted(places))
	return m
}

// fitting returns the subjects that some tokens name best. A whole name beats part of one, and is beaten by a longer name that
// contains it. Among the same words, the spelling in the sentence decides, and then the kind.
func fitting(said tokens, sentence string, subjects []Subject) (best []match) {
	spellings := regexp.MustCompile(`\w+`).FindAllString(sentence, -1)
	var matches []match
	for _, s := range subjects {
		if m := matchOf(s, said, spellings); len(m.words) > 0 {
			matches = append(matches, m)
		}
	}
	beats := func(a, b match) bool {
		covers := !slices.ContainsFunc(b.words, func(w string) bool { return !slices.Contains(a.words, w) })
		switch {
		case a.whole != b.whole:
			return a.whole && (covers || a.Kind <= b.Kind)
		case !covers:
			return false
		case len(a.words) != len(b.words):
			return len(a.words) > len(b.words)
		case a.spelled != b.spelled:
			return a.spelled
		case a.Kind != b.Kind:
			return a.Kind < b.Kind
		}
		return a.Registry != nil && slices.Contains(spellings, a.Registry.Name) && !slices.Contains(spellings, b.Registry.Name)
	}
	for _, m := range matches {
		if !slices.ContainsFunc(matches, func(other match) bool { return beats(other, m) }) {
			best = append(best, m)
		}
	}
	return best
}

// named returns the one subject of a kind whose name has all of some tokens.
func (s Scope) named(said tokens, kind Kind) (match, bool) {
	best := fitting(said, "", s.subjects(kind))
	if len(best) != 1 || len(said.outside(best[0].Name)) > 0 {
		return match{}, false
	}
	return best[0], true
}
