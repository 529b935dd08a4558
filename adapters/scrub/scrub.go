package scrub

//go:generate go run -C generate .

import (
	"cmp"
	"slices"
	"strings"
)

// MarkerStart begins what stands in for a secret.
const MarkerStart = "[REDACTED:"

// crowded is the rule for text that would take more than linear time to judge.
const crowded = "suspected-secret"

// A Finding is one secret: the bytes from Start up to End.
type Finding struct {
	Rule       string
	Start, End int
}

// Find returns the secrets in s, in order. Those that overlap are one finding.
func Find(s string) []Finding { return find(fieldName{}, s) }

// Text returns s with its secrets replaced wherever they occur, or s itself if it has none.
func Text(s string) string { return Field("", s) }

// Field is Text for a value that has a name, such as "db.password".
func Field(name, value string) string {
	return new(Record).field(fieldName{name, kindOf(name)}, value)
}

// A fieldName is the name that a whole text has, as a value in JSON has its key.
type fieldName struct {
	text string
	kind kind
}

// A scan is one search of a text.
type scan struct {
	text  string
	name  string
	found []Finding
}

func (sc *scan) add(rule string, start, end int) {
	sc.found = append(sc.found, Finding{rule, start, end})
}

// nameAt returns the words that lead up to a place: those on its line, or else the name of the whole text.
func (sc *scan) nameAt(i int) string {
	before := sc.text[skipBack(sc.text, i, longestName, func(c byte) bool { return c != '\n' && c != ',' && c != ';' }):i]
	if i <= longestName && !some(sc.text[:i], isLetter) {
		return sc.name
	}
	return before
}

func find(name fieldName, s string) []Finding {
	if len(s) < shortestPassword {
		return nil
	}
	s, cuts := withoutColour(s)
	sc := scan{text: s, name: name.text}
	// Of findings that start together the first names the marker, so the most
	// specific searches come first.
	if len(s) >= shortestToken {
		sc.tokens()
		sc.privateKeys()
	}
	if len(s) >= len("pwd=")+shortestPassword {
		sc.urls()
		sc.assignments()
		sc.elements()
		// A single word, as most values in JSON are, has nothing to be read with.
		if len(s) > judged || some(s, func(c byte) bool { return !isNameByte(c) && c != '/' }) {
			sc.arguments()
			sc.passwordFile()
			sc.manifests()
			sc.webKeys()
		}
		sc.personalNumbers()
	}
	if name.kind != ordinary {
		sc.judge(name.kind, value{end: len(s), quoted: true})
	}
	return restore(merge(sc.found), cuts)
}

// arguments makes the searches that read one word in the light of another.
func (sc *scan) arguments() {
	sc.phrases()
	sc.flags()
	sc.commands()
	sc.pairs()
}

func merge(found []Finding) []Finding {
	if len(found) < 2 {
		return found
	}
	slices.SortStableFunc(found, func(a, b Finding) int { return cmp.Compare(a.Start, b.Start) })
	merged := found[:1]
	for _, f := range found[1:] {
		if last := &merged[len(merged)-1]; f.Start < last.End {
			last.End = max(last.End, f.End)
		} else {
			merged = append(merged, f)
		}
	}
	return merged
}

func replace(s string, found []Finding) string {
	var out strings.Builder
	out.Grow(len(s) + 32)
	at := 0
	for _, f := range found {
		for _, part := range [...]string{s[at:f.Start], MarkerStart, f.Rule, "]"} {
			out.WriteString(part)
		}
		at = f.End
	}
	out.WriteString(s[at:])
	return out.String()
}
