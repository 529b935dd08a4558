package markdown

import (
	"encoding/json"
	"strings"
)

// A Field is one entry of the front matter. That is not full YAML: a value
// may hold ": " or "#" without quotes, as people and agents write them.
type Field struct {
	Place // with its continuation lines
	Name  string
	Value string // without quotes; "" for a list of "- item" lines

	raw   string
	items []string
}

// Field returns the last field of that name.
func (d *Document) Field(name string) (Field, bool) {
	for i := len(d.Fields) - 1; i >= 0; i-- {
		if d.Fields[i].Name == name {
			return d.Fields[i], true
		}
	}
	return Field{}, false
}

// Value returns a field's value, or "".
func (d *Document) Value(name string) string {
	field, _ := d.Field(name)
	return field.Value
}

// List returns a field's items: "- item" lines, [a, 'b'], or a, b.
func (d *Document) List(name string) []string {
	field, _ := d.Field(name)
	if field.items != nil || field.Value == "" {
		return field.items
	}
	text := field.raw
	if end := strings.LastIndexByte(text, ']'); strings.HasPrefix(text, "[") && end > 0 && isComment(text[end+1:]) {
		text = text[1:end]
	}
	var items []string
	for text != "" {
		text = trimSpace(text)
		end := itemEnd(text)
		if item := unquote(text[:end]); item != "" {
			items = append(items, item)
		}
		text = text[min(end+1, len(text)):]
	}
	return items
}

// itemEnd finds the first comma outside quotes and a glob's braces.
func itemEnd(text string) int {
	depth := 0
	for i := quotedLength(text); i < len(text); i++ {
		switch c := text[i]; {
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case c == ',' && depth == 0:
			return i
		}
	}
	return len(text)
}

// quotedLength is the length of the quoted string that starts text, or 0.
func quotedLength(text string) int {
	if text == "" || text[0] != '"' && text[0] != '\'' {
		return 0
	}
	for i, quote := 1, text[0]; i < len(text); i++ {
		switch {
		case quote == '"' && text[i] == '\\', quote == '\'' && strings.HasPrefix(text[i:], "''"):
			i++
		case text[i] == quote:
			return i + 1
		}
	}
	return 0
}

func isComment(rest string) bool {
	rest = trimSpace(rest)
	return rest == "" || rest[0] == '#'
}

func unquote(text string) string {
	text = trimSpace(text)
	if length := quotedLength(text); length > 0 && isComment(text[length:]) {
		text = text[:length]
	}
	if text == "~" || text == "null" {
		return ""
	}
	if len(text) < 2 || text[0] != text[len(text)-1] || text[0] != '"' && text[0] != '\'' {
		return text
	}
	inner := text[1 : len(text)-1]
	if text[0] == '\'' {
		return trimSpace(strings.ReplaceAll(inner, "''", "'"))
	}
	if strings.Contains(inner, `\`) {
		var decoded string
		if json.Unmarshal([]byte(text), &decoded) == nil {
			return trimSpace(decoded)
		}
	}
	return trimSpace(inner)
}

func (d *Document) readFront() {
	lines := d.linesOf(d.body, 1)
	lines.advanceTo(func(line string) bool { return trimSpace(line) != "" })
	if trimSpace(lines.text) != "---" {
		return
	}
	start, first := lines.next, lines.Line+1
	for lines.advance() {
		if strings.HasPrefix(lines.text, "---") && trimSpace(lines.text[3:]) == "" {
			d.Front, d.body.Start = Span{start, lines.Start}, lines.next
			d.readFields(first, lines.Line-first)
			return
		}
	}
	d.UnclosedFront = true
}

func (d *Document) readFields(first, count int) {
	d.Fields = make([]Field, 0, min(count, 32))
	for lines := d.linesOf(d.Front, first); lines.advance(); {
		d.noteConflict(&lines)
		name, value, found := strings.Cut(lines.text, ":")
		name = strings.TrimRight(name, " ")
		if !found || !isFieldName(name) {
			continue
		}
		field := Field{Place: lines.Place, Name: name, raw: trimSpace(value)}
		var more []string
		for ahead := lines; ahead.advance(); {
			text := trimSpace(ahead.text)
			if text == "" || ahead.text[0] == '#' {
				continue
			}
			if ahead.text[0] != ' ' && ahead.text[0] != '\t' && text != "]" && !strings.HasPrefix(text, "- ") {
				break
			}
			more, field.End, lines = append(more, text), ahead.End, ahead
		}
		field.read(more)
		d.Fields = append(d.Fields, field)
	}
}

// read works out the value from the field's first line and the lines that continue it.
func (f *Field) read(more []string) {
	switch strings.TrimRight(f.raw, "+-") {
	case "|":
		f.Value, f.raw = strings.Join(more, "\n"), strings.Join(more, ",")
		return
	case ">":
		f.raw = strings.Join(more, " ")
		f.Value = f.raw
		return
	}
	parts := []string{f.raw}
	for _, line := range more {
		if item, isItem := strings.CutPrefix(line, "-"); isItem && isComment(f.raw) {
			item = unquote(item)
			if item != "" {
				f.items = append(f.items, item)
			}
		} else if line[0] != '#' {
			parts = append(parts, line)
		}
	}
	if f.items == nil {
		f.raw = trimSpace(strings.Join(parts, " "))
		f.Value = unquote(f.raw)
	}
}

func isFieldName(name string) bool {
	for i := range len(name) {
		if c := name[i]; !isLetterOrDigit(c) && c != '_' && c != '-' {
			return false
		}
	}
	return name != ""
}

func isLetterOrDigit(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' }
