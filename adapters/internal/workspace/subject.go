package workspace

import (
	"regexp"
	"slices"
	"strings"

	"continuum/lang/english"
	"continuum/lang/program"
)

// A subject is something named in a policy, which a sentence may be about.
type subject struct {
	kind     subjectKind
	name     string
	registry *program.Registry // nil for a constant
}

// A subjectKind is listed before those that it wins a tie with.
type subjectKind uint8

const (
	aGoal subjectKind = iota
	aTransition
	aField
	aConstant
)

func (s subject) String() string {
	kind := [...]string{"goal", "transition", "field", "constant"}[s.kind]
	if s.registry == nil {
		return kind + " " + s.name
	}
	return kind + " " + s.registry.Name + "." + s.name
}

// subjectsOf lists those of some kinds, in one registry if it is named.
func subjectsOf(policy *program.Program, registry string, kinds ...subjectKind) (all []subject) {
	for _, r := range policy.Registries {
		if registry != "" && r.Name != registry {
			continue
		}
		for _, goal := range r.Goals {
			all = append(all, subject{aGoal, goal.Name, r})
		}
		for _, t := range r.Transitions {
			all = append(all, subject{aTransition, t.Name, r})
		}
		for _, field := range r.Fields {
			all = append(all, subject{aField, field.Name, r})
		}
	}
	for _, constant := range policy.IR.Constants {
		all = append(all, subject{kind: aConstant, name: constant.Name.Text})
	}
	return slices.DeleteFunc(all, func(s subject) bool { return !slices.Contains(kinds, s.kind) })
}

// stems returns the words of a name or a sentence, without their endings and
// without the words that name nothing.
func stems(text string) (found []string) {
	for _, word := range english.NameWords(text) {
		if slices.Contains(strings.Fields("a an the of to in on at for by is are be has have had can and or not it its s"), word) {
			continue
		}
		if regular, irregular := map[string]string{"paid": "pay", "bought": "buy", "sold": "sell", "won": "win", "found": "find", "seen": "see"}[word]; irregular {
			word = regular
		}
		found = append(found, english.Stem(word))
	}
	return found
}

// provisoIn returns a word by which a question narrows or negates its subject, or "".
func provisoIn(question string, about subject) string {
	words := regexp.MustCompile(`(?i)\b(by|within|before|after|until|without|unless|only|always|never|not|cannot|impossible|unreachable|in \d+|on \pL+ \d+)\b`)
	named := english.NameWords(about.name)
	for _, word := range words.FindAllString(question, -1) {
		if !slices.ContainsFunc(named, func(own string) bool { return strings.EqualFold(own, word) }) {
			return word
		}
	}
	return ""
}

// fitting returns the subjects that a sentence names best. A whole name beats
// part of one, and is beaten by a longer name that contains it; among the same
// words, the spelling decides, and then the kind.
func fitting(sentence string, subjects []subject) (best []subject) {
	type match struct {
		subject
		words          []string
		whole, spelled bool
	}
	said, spellings := stems(sentence), regexp.MustCompile(`\w+`).FindAllString(sentence, -1)
	// "On Day 8" says when, and does not ask about the field.
	unnumbered := stems(regexp.MustCompile(`\pL+ \d+`).ReplaceAllString(sentence, ""))
	var matches []match
	for _, s := range subjects {
		own := stems(s.name)
		heard := said
		if s.kind == aField {
			heard = unnumbered
		}
		m := match{subject: s, words: slices.DeleteFunc(slices.Clone(own), func(w string) bool { return !slices.Contains(heard, w) })}
		m.whole, m.spelled = len(m.words) == len(own), slices.Contains(spellings, s.name)
		if len(m.words) > 0 || sentence == s.name {
			matches = append(matches, m)
		}
	}
	beats := func(a, b match) bool {
		covers := !slices.ContainsFunc(b.words, func(w string) bool { return !slices.Contains(a.words, w) })
		switch {
		case a.whole != b.whole:
			return a.whole && (covers || a.kind <= b.kind)
		case !covers:
			return false
		case len(a.words) != len(b.words):
			return len(a.words) > len(b.words)
		case a.spelled != b.spelled:
			return a.spelled
		case a.kind != b.kind:
			return a.kind < b.kind
		}
		return a.registry != nil && slices.Contains(spellings, a.registry.Name) && !slices.Contains(spellings, b.registry.Name)
	}
	for _, m := range matches {
		if !slices.ContainsFunc(matches, func(other match) bool { return beats(other, m) }) {
			best = append(best, m.subject)
		}
	}
	return best
}
