package markdown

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
func (d *Document) Links() []Link {
	finder := linkFinder{document: d, line: 1}
	start := 0
	for _, hidden := range d.hidden {
		finder.search(Span{start, hidden.Start})
		start = hidden.End
	}
	finder.search(Span{start, len(d.Text)})
	return finder.links
}

type linkFinder struct {
	document      *Document
	links         []Link
	line, counted int // the line that holds the byte at counted
}

// search visits only the lines that have a bracket.
func (f *linkFinder) search(s Span) {
	text := f.document.Text
	for s.Start < s.End {
		bracket := strings.IndexByte(text[s.Start:s.End], '[')
		if bracket < 0 {
			return
		}
		bracket += s.Start
		start := s.Start + 1 + strings.LastIndexByte(text[s.Start:bracket], f.document.breaks)
		end := s.End
		if length := strings.IndexByte(text[bracket:s.End], f.document.breaks); length >= 0 {
			end = bracket + length
		}
		f.line, f.counted = f.line+f.document.breaksIn(Span{f.counted, start}), start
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
