package english_test

import (
	"strings"
	"testing"

	"continuum/lang/english"
)

func TestInflectionsShareAStem(t *testing.T) {
	seen := map[string]bool{}
	for _, family := range []string{"cache caches cached caching", "retry retries", "log logs logged logging", "pass passes passing", "need needs needed", "bus"} {
		words := strings.Fields(family)
		want := english.Stem(words[0])
		if seen[want] {
			t.Errorf("two families have the stem %q", want)
		}
		seen[want] = true
		for _, word := range words {
			if got := english.Stem(word); got != want {
				t.Errorf("Stem(%q) = %q, want %q", word, got, want)
			}
		}
	}
}

func TestSplitting(t *testing.T) {
	if got := strings.Join(english.Words("Café, readFile2!"), "|"); got != "café|readfile2" {
		t.Errorf("Words gives %s", got)
	}
	if got := strings.Join(english.NameWords("mcp__readFile2"), "|"); got != "mcp|read|file|2" {
		t.Errorf("NameWords gives %s", got)
	}
}

func TestDistance(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want int
	}{
		{"", "", 0}, {"", "ab", 2}, {"refund", "refund", 0}, {"refund", "refnud", 1}, {"refund", "refnd", 1},
		{"café", "cafe", 1}, {"kitten", "sitting", 3}, {"abcdef", "uvwxyz", 4},
	} {
		if got, back := english.Distance(c.a, c.b, 3), english.Distance(c.b, c.a, 3); got != c.want || back != c.want {
			t.Errorf("%q and %q: got %d and %d, want %d", c.a, c.b, got, back, c.want)
		}
	}
}
