package rift

import (
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"continuum/lang/plain"
)

// This file compares the text of a snapshot with what a user has named.

// judgedHere reports whether Rift works out a requirement's verdict, and the generated rule only reads it.
func (r *requirement) judgedHere() bool { return r.field.list || isWordOperator(r.op) }

func isWordOperator(op string) bool {
	return strings.HasSuffix(op, "contains") || strings.HasSuffix(op, "under")
}

// operands returns what a declaration compares a field with. What is ruled out is read broadly, and what is demanded as it was said.
func (r *requirement) operands(d *Declaration) []string {
	switch {
	case r.capture == "":
		return []string{r.literal}
	case r.several():
		return d.watched(r.capture)
	case r.op == "under" && !d.quoted(r.capture):
		return items(d.bare(r.capture))
	}
	return []string{d.bare(r.capture)}
}

// matching returns the first operand that a text equals, contains or is under, or "".
func (r *requirement) matching(text string, operands []string) string {
	words := newBroadPassage(text)
	for _, operand := range operands {
		matches := strings.EqualFold(strings.TrimSpace(text), operand)
		switch r.op {
		case "contains", "not contains":
			matches = matches || words.mention([]string{operand}) != ""
		case "under", "not under":
			matches = isUnder(text, operand, r.several())
		case "!=":
			matches = matches || len(wordsIn(text)) == len(wordsIn(operand)) && words.mention([]string{operand}) != ""
		}
		if matches {
			return operand
		}
	}
	return ""
}

// complaint says how a state breaks a declaration, or "". A field that cannot be read is left for the policy to report.
func (r *requirement) complaint(d *Declaration, state State) string {
	texts, operands := []string{""}, r.operands(d)
	err := json.Unmarshal(state[r.field.name], &texts[0])
	if r.field.list {
		err = json.Unmarshal(state[r.field.name], &texts)
	}
	if err != nil || state[r.field.name].Kind() == 'n' {
		return ""
	}
	if r.op == "contains" {
		found := slices.ContainsFunc(texts, func(text string) bool { return r.matching(text, operands) != "" })
		return either(found, "", r.field.name+" does not contain "+plain.Quoted(operands[0]))
	}
	for _, text := range texts {
		subject := r.field.name + either(r.field.list, " has ", " is ") + plain.Quoted(plain.Shorten(text)) + ", which "
		switch found := r.matching(text, operands); {
		case r.several() && found != "":
			return subject + map[string]string{"!=": "is ", "not contains": "contains ", "not under": "is under "}[r.op] + plain.Quoted(found)
		case !r.several() && found == "":
			return subject + either(r.op == "under", "is not under ", "is not ") + plain.Quoted(strings.Join(operands, ", "))
		}
	}
	return ""
}

// isUnder reports whether a path is a directory or file, or lies within it. Read broadly, letter
// case does not count, and a relative directory may start at any depth, since the root is not known.
func isUnder(target, directory string, broadly bool) bool {
	for _, kind := range [...]string{"folder", "folders", "directory", "directories", "dir", "dirs", "file", "files"} {
		directory = strings.TrimPrefix(strings.TrimSuffix(withoutDeterminer(directory), " "+kind), kind+" ")
	}
	segments := func(name string) []string {
		name = path.Clean(strings.ReplaceAll(strings.Trim(name, " `"), `\`, "/"))
		if broadly {
			name = fold(name)
		}
		return strings.Split(strings.TrimSuffix(name, "/"), "/")
	}
	have, want := segments(target), segments(directory)
	if want[0] == "." {
		return broadly || have[0] != ".." && have[0] != ""
	}
	if !broadly {
		leaves := have[0] == ".." || have[0] == ""
		return startsWith(have, want) && (!leaves || have[0] == want[0])
	}
	absolute := want[0] == "" || want[0] == "~"
	for len(want) > 1 && (want[0] == ".." || want[0] == "~") {
		want = want[1:]
	}
	for start := range have {
		if startsWith(have[start:], want) {
			return true
		}
	}
	// A relative path may start anywhere within an absolute directory's own path.
	for len(have) > 1 && (have[0] == ".." || have[0] == "~") {
		have = have[1:]
	}
	for start := 1; absolute && start < len(want); start++ {
		if !strings.HasPrefix(want[start], "*") && startsWith(have, want[start:]) {
			return true
		}
	}
	return false
}

// startsWith reports whether a path's first segments fit some patterns, of which "**" is any number of segments.
func startsWith(segments, patterns []string) bool {
	fitted := []int{0} // each number of segments that the patterns so far can take
	for _, pattern := range patterns {
		var next []int
		for at := fitted[0]; pattern == "**" && at <= len(segments); at++ {
			next = append(next, at)
		}
		for _, at := range fitted {
			if pattern != "**" && at < len(segments) && segmentFits(segments[at], pattern) {
				next = append(next, at+1)
			}
		}
		if len(next) == 0 {
			return false
		}
		fitted = next
	}
	return true
}

func segmentFits(segment, pattern string) bool {
	matched, _ := path.Match(pattern, segment) // a malformed pattern is compared as text
	return matched || segment == pattern
}
