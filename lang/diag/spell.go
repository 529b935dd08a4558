package diag

import (
	"iter"
	"strings"

	"continuum/lang/english"
)

// Longer names are not typed by hand, so they are not compared.
const maxSpelled = 64

// Nearest returns the candidate that name is most likely a misspelling of, or
// "". Letter case, "_" and "-" do not count as differences. Ties go to the
// first in alphabetical order, so the order of candidates does not matter.
func Nearest(name string, candidates iter.Seq[string]) string {
	if len(name) > maxSpelled {
		return ""
	}
	want := squash(name)
	best, bestDistance := "", min(len(want)/3, 3)
	for candidate := range candidates {
		if len(candidate) > maxSpelled || candidate == name {
			continue
		}
		got := squash(candidate)
		if max(len(got)-len(want), len(want)-len(got)) > bestDistance {
			continue
		}
		d := english.Distance(want, got, bestDistance)
		if d < bestDistance || d == bestDistance && (best == "" || candidate < best) {
			best, bestDistance = candidate, d
		}
	}
	return best
}

func squash(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '_' || r == '-' || r == ' ':
			return -1
		case 'A' <= r && r <= 'Z':
			return r + 'a' - 'A'
		case r > 0x7f:
			return '?'
		}
		return r
	}, s)
}
