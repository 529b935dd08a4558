package edit

import (
	"strings"
	"unicode"

	"continuum/adapters/scrub"
	"continuum/lang/plain"
)

// Line makes a user's text fit for a file that is committed: one line, with no
// secret, and nothing that would drive a terminal.
func Line(text string) string {
	var parts []string
	for part := range strings.FieldsFuncSeq(scrub.Text(text), func(r rune) bool { return strings.ContainsRune("\t\n\v\f\r\u0085\u2028\u2029", r) }) {
		part = strings.TrimFunc(part, func(r rune) bool { return unicode.IsSpace(r) || r == '\u200b' })
		if part != "" {
			parts = append(parts, part)
		}
	}
	// Not all that does not print is escaped: Persian and emoji need their joiners.
	var line strings.Builder
	for _, r := range strings.Join(parts, " ") {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			line.WriteString(plain.Escaped(string(r)))
		} else {
			line.WriteRune(r)
		}
	}
	return line.String()
}

// Inert keeps a line from being read as a wiki link, a placeholder or a
// comment, as "if [[ -f x ]]" and "${{TOKEN}}" would be. It puts a backslash,
// which Markdown does not show, between the two marks.
func Inert(line string) string {
	var out strings.Builder
	for i := range len(line) {
		out.WriteByte(line[i])
		if opensMarkup(line[i:]) {
			out.WriteByte('\\')
		}
	}
	return out.String()
}

// Typed undoes [Inert].
func Typed(line string) string {
	var out strings.Builder
	for i := 0; i < len(line); i++ {
		out.WriteByte(line[i])
		if opensMarkup(line[i:]) && line[i+1] == '\\' {
			i++
		}
	}
	return out.String()
}

// opensMarkup reports whether text starts with "[[", "{{" or "<!--", with any backslashes after the first byte.
func opensMarkup(text string) bool {
	switch text[0] {
	case '[', '{':
		return strings.HasPrefix(strings.TrimLeft(text[1:], `\`), text[:1])
	case '<':
		return strings.HasPrefix(strings.TrimLeft(text[1:], `\`), "!--")
	}
	return false
}

// quoted is a JSON string in which nothing is read as a link or a placeholder.
func quoted(line string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "[[", `\u005b\u005b`, "{{", `\u007b\u007b`).Replace(line) + `"`
}
