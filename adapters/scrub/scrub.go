// Package scrub replaces the secrets in text and JSON with markers such as
// [REDACTED:github-pat]. It stops accidents, not someone who hides a secret.
//
// Every function takes linear time, is safe for goroutines, and leaves its own
// output alone. Text with nothing like a secret in it costs no allocation.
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
func Find(s string) []Finding { return find(ordinary, s) }

// Text returns s with its secrets replaced, or s itself if it has none.
func Text(s string) string { return redact(ordinary, s) }

// Field is Text for a value that has a name, such as "db.password".
func Field(name, value string) string { return redact(kindOf(name), value) }

// A scan is one search of a text.
type scan struct {
	text  string
	found []Finding
}

func (sc *scan) add(rule string, start, end int) {
	sc.found = append(sc.found, Finding{rule, start, end})
}

func find(name kind, s string) []Finding {
	if len(s) < shortestPassword {
		return nil
	}
	sc := scan{text: s}
	// Of findings that start together the first names the marker, so the most
	// specific searches come first.
	if len(s) >= shortestToken {
		sc.tokens()
		sc.privateKeys()
	}
	if len(s) >= len("pwd=")+shortestPassword {
		sc.urls()
		sc.phrases()
		sc.assignments()
		sc.flags()
		sc.commands()
		sc.elements()
	}
	if name != ordinary {
		sc.judge(name, value{end: len(s), quoted: true})
	}
	return merge(sc.found)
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

// redact searches again after replacing, as a marker gives its neighbours new
// boundaries. Only a text built for the purpose outlasts the passes.
func redact(name kind, s string) string {
	for range 8 {
		found := find(name, s)
		if found == nil {
			return s
		}
		s = replace(s, found)
	}
	return MarkerStart + crowded + "]"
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
