// Package owned compares the paths that WORK records own. A pattern owns what
// it matches and everything under that. One with a wildcard and no slash, such
// as *.md, matches at any depth, as in .gitignore.
package owned

import (
	"path"
	"slices"
	"strings"
	"unicode"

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

	lead         string        // every path that it owns, with a slash after it, starts so
	alternatives []alternative // its braces written out
}

type alternative struct {
	segments []string
	// ends is the segments after the last **, last first. It is nil unless the
	// pattern is of files alone: then another such can meet it only end to end.
	ends []outline
}

// An outline is a segment's text before its first wildcard, and after its last.
type outline struct {
	head, tail string
	wild       bool
}

func newAlternative(text string) alternative {
	a := alternative{segments: strings.Split(text, "/")}
	if slices.IndexFunc(a.segments, isFileName) != len(a.segments)-1 {
		return a
	}
	for _, segment := range slices.Backward(a.segments) {
		if segment == "**" {
			break
		}
		o := outline{segment, segment, false}
		if first := strings.IndexAny(segment, "*?["); first >= 0 {
			o = outline{segment[:first], segment[strings.LastIndexAny(segment, "*?[]")+1:], true}
		}
		a.ends = append(a.ends, o)
	}
	return a
}

// apart tells most pairs that do not meet, and far sooner than [meet].
func (a *alternative) apart(b *alternative) bool {
	for i := range min(len(a.ends), len(b.ends)) {
		x, y := &a.ends[i], &b.ends[i]
		head, tail := min(len(x.head), len(y.head)), min(len(x.tail), len(y.tail))
		if !x.wild && !y.wild && x.head != y.head || x.head[:head] != y.head[:head] || x.tail[len(x.tail)-tail:] != y.tail[len(y.tail)-tail:] {
			return true
		}
	}
	return false
}

// Parse takes any text.
func Parse(written string) Pattern {
	text := norm.NFC.String(strings.ReplaceAll(strings.TrimSpace(written), `\`, "/"))
	anywhere := !strings.Contains(strings.TrimRight(text, "/"), "/") && strings.ContainsAny(text, "*?")
	folder := strings.HasSuffix(text, "/")
	text = path.Clean("/" + text)[1:]
	if text == "" {
		text = "**"
	} else if anywhere {
		text = "**/" + text
	}
	if folder {
		text += "/**"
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
		p.alternatives = append(p.alternatives, newAlternative(text))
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
	for i := range p.alternatives {
		for j := range q.alternatives {
			if a, b := &p.alternatives[i], &q.alternatives[j]; !a.apart(b) && meet(a.segments, b.segments) {
				return true
			}
		}
	}
	return false
}

// Covers reports whether the pattern owns a file.
func (p Pattern) Covers(file string) bool {
	file = norm.NFC.String(file)
	if !strings.HasPrefix(file+"/", p.lead) {
		return false
	}
	names := strings.Split(file, "/")
	return slices.ContainsFunc(p.alternatives, func(a alternative) bool {
		segments := a.segments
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
			if !isFileInFolder(a, i, b, j) && !isFileInFolder(b, j, a, i) && (a[i] == b[j] || tokensMeet(tokensOf(a[i]), tokensOf(b[j]))) {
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

// isFileInFolder reports whether a's file stands where b needs a directory, as in *.md and src/*/main.go.
func isFileInFolder(a []string, i int, b []string, j int) bool {
	return endsInFile(a, i) && !isFileName(b[j]) && slices.ContainsFunc(b[j+1:], func(segment string) bool { return segment != "**" })
}

func endsInFile(segments []string, i int) bool {
	return i == len(segments)-1 && isFileName(segments[i])
}

// isFileName is false for the dotted names that directories have: .github, conf.d, v1.2 and Shop.Core.
func isFileName(segment string) bool {
	extension := path.Ext(segment)
	capitalised := len(extension) > 2 && unicode.IsUpper(rune(extension[1])) && unicode.IsLower(rune(extension[2]))
	return len(extension) > 1 && extension != segment && extension != ".d" && strings.Trim(extension, ".0123456789") != "" &&
		(!capitalised || segment[0] == '*')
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
		waiting = waiting[:len(waiting)-1]
		if step(at[0], at[1], visit) {
			return true
		}
	}
	return false
}
