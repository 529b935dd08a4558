package record

import (
	"net/url"
	"strings"
)

// A Link is [[target]], or [text](target) to a file.
type Link struct {
	Target string // without #heading and |label; a wiki link's also without .md
	Line   int
	Wiki   bool
}

// Links returns the links outside code, those of the front matter too. It
// leaves out embeds, URLs, and a template's examples, which hold YYYY, < or {{.
func (n *Note) Links() []Link {
	finder := linkFinder{note: n, line: 1}
	start := 0
	for _, hidden := range n.hidden {
		finder.search(Span{start, hidden.Start})
		start = hidden.End
	}
	finder.search(Span{start, len(n.Text)})
	return finder.links
}

type linkFinder struct {
	note          *Note
	links         []Link
	line, counted int // the line that holds the byte at counted
}

// search visits only the lines that have a bracket.
func (f *linkFinder) search(s Span) {
	text := f.note.Text
	for s.Start < s.End {
		bracket := strings.IndexByte(text[s.Start:s.End], '[')
		if bracket < 0 {
			return
		}
		bracket += s.Start
		start := s.Start + 1 + strings.LastIndexByte(text[s.Start:bracket], f.note.breaks)
		end := s.End
		if length := strings.IndexByte(text[bracket:s.End], f.note.breaks); length >= 0 {
			end = bracket + length
		}
		f.line, f.counted = f.line+f.note.breaksIn(Span{f.counted, start}), start
		f.searchLine(withoutCode(text[start:end]))
		s.Start = end + 1
	}
}

func (f *linkFinder) searchLine(line string) {
	for {
		inside, rest, closed := strings.Cut(line, "]")
		if !closed {
			return
		}
		if open := strings.LastIndex(inside, "[["); open >= 0 {
			if open == 0 || inside[open-1] != '!' && inside[open-1] != '\\' {
				f.add(wikiTarget(inside[open+2:]), true)
			}
		} else if open := strings.LastIndexByte(inside, '['); open >= 0 && strings.HasPrefix(rest, "(") && (open == 0 || !isLetterOrDigit(inside[open-1])) {
			f.add(fileTarget(rest[1:min(len(rest), maxTarget)]), false)
		}
		line = rest
	}
}

const maxTarget = 1024

func (f *linkFinder) add(target string, wiki bool) {
	if target != "" && !strings.Contains(target, "YYYY") && !strings.Contains(target, "<") && !strings.Contains(target, "{{") {
		f.links = append(f.links, Link{target, f.line, wiki})
	}
}

func wikiTarget(inside string) string {
	inside, _, _ = strings.Cut(inside, "|")
	inside, _, _ = strings.Cut(inside, "#")
	return strings.TrimSuffix(trimSpace(strings.TrimSuffix(inside, `\`)), ".md") // a table writes \|
}

// fileTarget reads what follows "](", and is "" unless that names a file.
func fileTarget(rest string) string {
	target, closed := "", false
	if angled, found := strings.CutPrefix(rest, "<"); found {
		target, _, closed = strings.Cut(angled, ">")
	}
	for i, depth := 0, 0; i < len(rest) && !closed; i++ {
		switch rest[i] {
		case '(':
			depth++
		case ')':
			depth--
			if depth < 0 {
				target, _, _ = strings.Cut(rest[:i], ` "`)
				closed = true
			}
		}
	}
	if end := strings.IndexAny(target, "#?"); end >= 0 {
		target = target[:end]
	}
	if !closed || strings.Contains(target, ":") || strings.HasPrefix(target, "//") {
		return ""
	}
	if decoded, err := url.PathUnescape(target); err == nil {
		target = decoded
	}
	return trimSpace(target)
}

// withoutCode drops a line's code spans: from a run of backticks to the next of the same length.
func withoutCode(line string) string {
	if strings.IndexByte(line, '`') < 0 {
		return line
	}
	var kept strings.Builder
	var unclosed map[int]bool // lengths of run not to look for again
	for {
		start, length := nextRun(line)
		if length == 0 {
			return kept.String() + line
		}
		kept.WriteString(line[:start])
		line = line[start+length:]
		for rest := line; !unclosed[length]; {
			at, found := nextRun(rest)
			rest = rest[at+found:]
			if found == length {
				kept.WriteByte(' ')
				line = rest
				break
			} else if found == 0 {
				if unclosed == nil {
					unclosed = map[int]bool{}
				}
				unclosed[length] = true
			}
		}
	}
}

func nextRun(line string) (start, length int) {
	start = strings.IndexByte(line, '`')
	if start < 0 {
		return 0, 0
	}
	return start, len(line) - start - len(strings.TrimLeft(line[start:], "`"))
}

// Placeholders returns each {{NAME}} once, even in code, and the line of the first.
func (n *Note) Placeholders() (names []string, line int) {
	var seen map[string]bool
	for rest := n.Text; ; {
		open := strings.Index(rest, "{{")
		if open < 0 {
			return names, line
		}
		after := strings.TrimLeft(rest[open+2:], "ABCDEFGHIJKLMNOPQRSTUVWXYZ_")
		if name := rest[open+2 : len(rest)-len(after)]; name != "" && strings.HasPrefix(after, "}}") && !seen[name] {
			if seen == nil {
				seen, line = map[string]bool{}, n.LineOf(len(n.Text)-len(after))
			}
			names, seen[name] = append(names, name), true
		}
		rest = rest[open+1:]
	}
}

// Baseline returns the version in the line "Template baseline: `v1.2.3`", and where it stands.
func (n *Note) Baseline() (version string, at Span) {
	for rest, found := n.Text, true; found; {
		_, rest, found = strings.Cut(rest, "Template baseline:")
		if quoted, opens := strings.CutPrefix(strings.TrimLeftFunc(rest, isSpace), "`"); opens {
			if version, _, closes := strings.Cut(quoted, "`"); closes && version != "" {
				start := len(n.Text) - len(quoted)
				return version, Span{start, start + len(version)}
			}
		}
	}
	return "", Span{}
}
