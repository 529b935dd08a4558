package markdown

import (
	"strings"
	"unicode/utf8"

	"continuum/lang/english"
)

// Plain returns text without the marks of emphasis and code, and with each wrapped line joined to the next by a space. A line break
// between paragraphs, list items, headings or rows stays. offsets gives the place in text of each byte of the result.
func Plain(text string) (plain string, offsets []int) {
	const space = " \t\r\n"
	var out strings.Builder
	keep := func(c byte, at int) {
		out.WriteByte(c)
		offsets = append(offsets, at)
	}
	inHeading := strings.HasPrefix(text, "#")
	for at := 0; at < len(text); {
		end := at + 1
		switch c := text[at]; {
		case c == '*' || c == '_' || c == '`':
			end = len(text) - len(strings.TrimLeft(text[at:], "*_`"))
			for i := at; i < end && !isMark(text, at, end); i++ {
				keep(text[i], i)
			}
		case strings.IndexByte(space, c) >= 0:
			end = len(text) - len(strings.TrimLeft(text[at:], space))
			gap, joint := text[at:end], byte(' ')
			if breaks := max(strings.Count(gap, "\n"), strings.Count(gap, "\r")); breaks > 0 {
				end = len(text) - len(strings.TrimLeft(text[end:], "> "))
				if breaks > 1 || inHeading || startsBlock(text[end:]) {
					joint = '\n'
				}
				inHeading = strings.HasPrefix(text[end:], "#")
			}
			keep(joint, at)
		default:
			keep(c, at)
		}
		at = end
	}
	return out.String(), offsets
}

// isMark is false for the _ of snake_case and the * of "2 * 3".
func isMark(text string, start, end int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:start])
	after, _ := utf8.DecodeRuneInString(text[end:])
	isInWord := english.IsWordRune(before) && english.IsWordRune(after)
	return !isInWord && (!isSpace(before) || !isSpace(after))
}

func startsBlock(rest string) bool {
	const enough = 16 // for any list's marker
	rest = rest[:min(len(rest), enough)]
	return rest == "" || strings.IndexByte("#|\r\n", rest[0]) >= 0 || listItem(rest) != "" || strings.HasPrefix(rest, "```") || strings.HasPrefix(rest, "---")
}
