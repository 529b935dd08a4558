package record

import (
	"strings"
	"unicode"

	"continuum/adapters/internal/markdown"
)

// A Note is a Markdown file of the memory.
type Note struct{ *markdown.Document }

func noteOf(document *markdown.Document, err error) (*Note, error) {
	if err != nil {
		return nil, err
	}
	return &Note{document}, nil
}

// ReadFile reads and decodes a note.
func ReadFile(path string) (*Note, error) { return noteOf(markdown.ReadFile(path)) }

// Decode is Parse for a note that is only to be read, which may also be UTF-16.
func Decode(text string) (*Note, error) { return noteOf(markdown.Decode(text)) }

// Parse reads any UTF-8 text. Its error is a [markdown.UnreadableError].
func Parse(text string) (*Note, error) { return noteOf(markdown.Parse(text)) }

// IsPlaceholder reports whether a box is still a template's: empty, "Criterion 1" or "Outcome 2".
func IsPlaceholder(c markdown.Checkbox) bool {
	word := strings.TrimRight(c.Text, "0123456789")
	return c.Text == "" || word == "Criterion " || word == "Outcome "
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
func (n *Note) Baseline() (version string, at markdown.Span) {
	for rest, found := n.Text, true; found; {
		_, rest, found = strings.Cut(rest, "Template baseline:")
		if quoted, opens := strings.CutPrefix(strings.TrimLeftFunc(rest, unicode.IsSpace), "`"); opens {
			if version, _, closes := strings.Cut(quoted, "`"); closes && version != "" {
				start := len(n.Text) - len(quoted)
				return version, markdown.Span{Start: start, End: start + len(version)}
			}
		}
	}
	return "", markdown.Span{}
}
