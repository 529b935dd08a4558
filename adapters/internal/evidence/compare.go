package evidence

import (
	"slices"
	"strconv"
	"strings"

	"continuum/lang/english"
)

// A statement is a claim without its wording: "does not own a key" and "owns the key" differ only in being negated.
type statement struct {
	subject  []string
	definite bool   // the subject starts with "the", and so describes a thing that may have other descriptions
	verb     string // a stem; "be" if there is no other
	negated  bool
	shape    string // the words after the verb, with a placeholder for each value
	values   string
}

const articles = "a an the"

var version = Pattern(`\bv\d+(?:\.\d+)*\b|\b\d+(?:\.\d+){2,}\b`)

// In lower case, "Mb" would be the same as "MB".
var bits = Pattern(`([\d ][kKMGT])b\b`)

func statementOf(c *Claim) statement {
	s := statement{negated: c.Polarity == negative, verb: "be", definite: strings.HasPrefix(normalise(c.Subject), "the ")}
	for _, word := range Words(c.Subject) {
		if !english.Among(word, articles+" no neither") {
			s.subject = append(s.subject, word)
		}
	}
	phrase := normalise(bits().ReplaceAllString(plainOf(c.Predicate)+" "+plainOf(c.Object), "${1}bit"))
	phrase = strings.NewReplacer("won't", "not", "can't", "can not", "cannot", "can not", "n't", " not", "fails to ", "not ", "failed to ", "not ").
		Replace(strings.ReplaceAll(phrase, "’", "'"))
	// 1.10 and 1.1 are one number, and two versions.
	phrase = version().ReplaceAllStringFunc(phrase, func(found string) string {
		s.values += strings.TrimPrefix(found, "v") + " "
		return "<version>"
	})
	phrase, amounts := takeAmounts(phrase)
	s.values += amounts
	var rest []string
	wantsVerb, denials := true, 0
	for word := range strings.FieldsSeq(phrase) {
		word = strings.Trim(word, `.,;!"'“”()`)
		switch {
		case english.Among(word, "not never no"):
			denials++
		case word == "" || english.Among(word, articles+" any") || wantsVerb && english.Among(word, "do does did must should shall will"):
		case wantsVerb && english.Among(word, "is are was were be"):
			wantsVerb = false
		case wantsVerb && english.Among(word, "has have had lack lacks lacked"):
			s.verb, wantsVerb = "have", false
		case wantsVerb:
			s.verb, wantsVerb = english.Stem(word), false
		default:
			rest = append(rest, s.placeholder(word, amounts != ""))
		}
	}
	// These words make the polarity negative, and stay in the shape. So "is missing" and "is not missing" differ.
	if anyAmong("missing absent without", Words(phrase)) {
		s.negated = denials%2 == 1 || english.Among(negationOf(c.frame), "not never no")
	}
	s.shape = strings.Join(rest, " ")
	return s
}

// placeholder returns a word's stem, or else the name of the values of which it is one and only one can hold.
func (s *statement) placeholder(word string, besideNumber bool) string {
	classes := []string{
		"january february march april may june july august september october november december",
		"monday tuesday wednesday thursday friday saturday sunday",
	}
	if s.verb == "be" { // one may like blue, and green too
		classes = append(classes, "red orange yellow green blue purple pink brown black white grey", "true false", "open closed", "locked unlocked",
			"enabled disabled", "alive dead", "required optional", "public private", "allowed forbidden")
	}
	word = strings.Replace(word, "gray", "grey", 1)
	for i, class := range classes {
		if english.Among(word, class) && (besideNumber || !english.Among(word, "march may")) {
			s.values += word + " "
			return "<" + strconv.Itoa(i) + ">"
		}
	}
	return english.Stem(word)
}

// conflictBetween returns the status of a conflict between two claims, or "" if they agree or are about different things.
func conflictBetween(a, b *Claim, all []*Claim) string {
	x, y := a.says, b.says
	isOneClause := a.frame.in == b.frame.in && a.frame.start < b.frame.end && b.frame.start < a.frame.end
	if isOneClause || a.Time != nil && b.Time != nil && *a.Time.To != *b.Time.To && a.Time.Axis == b.Time.Axis {
		return ""
	}
	sameSubject := slices.Equal(x.subject, y.subject)
	if !sameSubject && !isPartOf(x.subject, y.subject) && !isPartOf(y.subject, x.subject) {
		// "The operation" may be "the surgery".
		if x.couldContradict(y) && !numberedApart(x.subject, y.subject) && !a.contrasts(b, all) && !b.contrasts(a, all) {
			return undecided
		}
		return ""
	}
	status := x.against(y)
	if status == "" && x.verb != y.verb && x.mayRephrase(y) && !a.contrasts(b, all) && !b.contrasts(a, all) {
		return undecided
	}
	// "The operation" may not be "Grandma's operation", and what was so may have changed.
	if status != "" && (!sameSubject || a.Time.String() != b.Time.String() || (a.Kind == "historical") != (b.Kind == "historical")) {
		return undecided
	}
	return status
}

// isPartOf reports whether one subject is a shorter form of another, as "operation" is of "Grandma's operation".
func isPartOf(few, many []string) bool {
	return len(few) > 0 && len(many) > 0 && few[len(few)-1] == many[len(many)-1] &&
		!slices.ContainsFunc(few, func(word string) bool { return !slices.Contains(many, word) })
}

// numberedApart reports whether two subjects differ only in their numbers, as "level 1" and "level 2" do.
func numberedApart(a, b []string) bool {
	return slices.EqualFunc(a, b, func(x, y string) bool { return x == y || strings.Trim(x+y, "0123456789") == "" })
}

// sameVoice reports whether two claims are of one kind and from one document.
func (c *Claim) sameVoice(other *Claim) bool {
	return c.frame.in == other.frame.in && c.Kind == other.Kind
}

// contrasts reports whether a claim's own source treats the other claim as a second matter, as a list of prices does.
// It then has a claim like the other one, which is compared in its own turn.
func (c *Claim) contrasts(other *Claim, all []*Claim) bool {
	return slices.ContainsFunc(all, func(sibling *Claim) bool {
		return c.sameVoice(sibling) && sibling.says.verb == other.says.verb && slices.Equal(sibling.says.subject, other.says.subject)
	})
}

// couldContradict reports whether two statements with different subjects say things so alike that it matters if the subjects are one.
func (s statement) couldContradict(other statement) bool {
	status := s.against(other)
	if status != undecided {
		return status != ""
	}
	counts, otherCounts := strings.Contains(s.shape, "#"), strings.Contains(other.shape, "#")
	sameAction := s.verb != "be" && (counts || otherCounts || s.definite && other.definite)
	return s.verb != other.verb || counts && otherCounts || sameAction || s.sharesWord(other)
}

// mayRephrase reports whether statements with two verbs may speak of one matter: "is free" and "costs $5"; "owns a key" and "lost her key".
func (s statement) mayRephrase(other statement) bool {
	return s.verb == "be" || other.verb == "be" || s.values != "" || other.values != "" || s.sharesWord(other)
}

func (s statement) sharesWord(other statement) bool { return sharesWord(Terms(s.shape), other.shape) }

// against compares two statements about one subject.
func (s statement) against(other statement) string {
	sameShape := s.shape == other.shape
	same := sameShape && s.values == other.values
	switch {
	case s.verb != other.verb:
		// Either verb may be another word for the other, or its opposite: "passed" and "failed"; "costs $5" and "is priced at $6".
		bothCount := s.values != other.values && s.values != "" && other.values != ""
		if same || bothCount && (strings.Contains(s.shape, other.shape) || strings.Contains(other.shape, s.shape)) {
			return undecided
		}
		return ""
	case same && s.negated != other.negated:
		return sourceDisagreement
	case same, s.negated && other.negated, sameShape && s.negated != other.negated:
		return ""
	case sameShape:
		return valueDisagreement
	case s.negated == other.negated && (s.shape == "" || other.shape == ""): // "opens", and "opens at dawn"
		return ""
	}
	return undecided
}
