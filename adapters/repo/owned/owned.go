// Package owned compares the paths that WORK records own. A pattern owns what
// it matches and everything under that. One with a wildcard and no slash, such
// as *.md, matches at any depth, as in .gitignore.
package owned

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Past these limits a pattern owns all that starts as it does.
const (
	maxAlternatives = 64
	maxLength       = 1024
)

const wildcards = "*?[{"

// A Pattern is a path or a glob, ready to be compared.
type Pattern struct {
	Written string

	lead         string     // every path that it owns, with a slash after it, starts so
	alternatives [][]string // its braces written out, and cut at slashes
}

// Parse takes any text.
func Parse(written string) Pattern {
	text := norm.NFC.String(strings.ReplaceAll(strings.TrimSpace(written), `\`, "/"))
	anywhere := !strings.Contains(strings.TrimRight(text, "/"), "/") && strings.ContainsAny(text, "*?")
	if text = path.Clean("/" + text)[1:]; text == "" {
		text = "**"
	} else if anywhere {
		text = "**/" + text
	}
	p := Pattern{Written: written, lead: text + "/"}
	if wild := strings.IndexAny(text, wildcards); wild >= 0 {
		p.lead = text[:wild]
	}
	texts := expand(text)
	if texts == nil {
		texts = []string{p.lead + "*/**"}
	}
	for _, text := range texts {
		p.alternatives = append(p.alternatives, strings.Split(text, "/"))
	}
	return p
}

// expand writes out {a,b}, from the innermost. It returns nil past the limits.
func expand(text string) (texts []string) {
	for waiting := []string{text}; len(waiting) > 0; {
		text, waiting = waiting[0], waiting[1:]
		open := strings.LastIndexByte(text, '{')
		inside, after, closed := strings.Cut(text[open+1:], "}")
		if open < 0 || !closed {
			texts = append(texts, text)
		} else {
			for choice := range strings.SplitSeq(inside, ",") {
				waiting = append(waiting, text[:open]+choice+after)
			}
		}
		if len(texts)+len(waiting) > maxAlternatives || len(text) > maxLength {
			return nil
		}
	}
	return texts
}

// Overlaps reports whether some file could be owned by both.
func (p Pattern) Overlaps(q Pattern) bool {
	for _, a := range p.alternatives {
		for _, b := range q.alternatives {
			if meet(a, b) {
				return true
			}
		}
	}
	return false
}

// Covers reports whether the pattern owns a file.
func (p Pattern) Covers(file string) bool {
	if file = norm.NFC.String(file); !strings.HasPrefix(file+"/", p.lead) {
		return false
	}
	names := strings.Split(file, "/")
	return slices.ContainsFunc(p.alternatives, func(segments []string) bool {
		return walk(len(segments), len(names), func(i, j int, visit func(i, j int)) bool {
			switch {
			case i == len(segments):
				return true
			case segments[i] == "**":
				visit(i+1, j)
				visit(i, j+1)
			case j < len(names) && (segments[i] == names[j] || tokensMeet(tokensOf(segments[i]), literal(names[j]))):
				visit(i+1, j+1)
			}
			return false
		})
	})
}

// meet reports whether two patterns share a file. A name with an extension is
// taken for a file, and so has nothing under it, unless the other pattern goes
// through it by name: otherwise **/*.go and **/*.md would share a.go/b.md.
func meet(a, b []string) bool {
	return walk(len(a), len(b), func(i, j int, visit func(i, j int)) bool {
		switch {
		case i == len(a) || j == len(b):
			return true
		case a[i] != "**" && b[j] != "**":
			if a[i] == b[j] || tokensMeet(tokensOf(a[i]), tokensOf(b[j])) {
				visit(i+1, j+1)
			}
			return false
		}
		if a[i] == "**" || !endsInFile(a, i) {
			visit(i+1, j)
		}
		if b[j] == "**" || !endsInFile(b, j) {
			visit(i, j+1)
		}
		return false
	})
}

func endsInFile(segments []string, i int) bool {
	extension := path.Ext(segments[i])
	return i == len(segments)-1 && len(extension) > 1 && extension != segments[i] && extension != ".d" && strings.Trim(extension, ".0123456789") != ""
}

// walk searches the pairs of places in two sequences, each pair once, until step says that one is the goal.
func walk(m, n int, step func(i, j int, visit func(i, j int)) bool) bool {
	seen := make([]bool, (m+1)*(n+1))
	waiting := [][2]int{{0, 0}}
	visit := func(i, j int) {
		if i <= m && j <= n && !seen[i*(n+1)+j] {
			seen[i*(n+1)+j] = true
			waiting = append(waiting, [2]int{i, j})
		}
	}
	for len(waiting) > 0 {
		at := waiting[len(waiting)-1]
		if waiting = waiting[:len(waiting)-1]; step(at[0], at[1], visit) {
			return true
		}
	}
	return false
}
