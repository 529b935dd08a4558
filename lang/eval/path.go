package eval

import (
	"strconv"
	"strings"
	"unicode"

	"continuum/lang/plain"
	"continuum/lang/value"
)

// A Path leads from the root of a document to a value, by the document's own keys.
type Path []Step

// A Step is a key of an object, or a position in a list. A number in a "from"
// may be either, so it has both.
type Step struct {
	Key   string
	Index int // -1 unless the step may be a position
}

func keyStep(key string) Step { return Step{Key: key, Index: -1} }

// Position returns the position in a list that a key of a "from" stands for, or -1.
func Position(key string) int {
	if key == "" || key[0] < '0' || key[0] > '9' {
		return -1
	}
	if index, err := strconv.Atoi(key); err == nil && strconv.Itoa(index) == key {
		return index
	}
	return -1
}

// IsWhole reports whether the field is all of its document or record: from ".".
func (f *Field) IsWhole() bool { return len(f.Path) == 1 && f.Path[0] == "" }

// steps returns the path to a field from its document or record.
func (f *Field) steps() Path {
	if f.IsWhole() {
		return nil
	}
	steps := make(Path, len(f.Path))
	for i, key := range f.Path {
		steps[i] = Step{Key: key, Index: Position(key)}
	}
	return steps
}

// elementSteps returns the path to an element from its list.
func elementSteps(list value.Value, index int) Path {
	if list.IsSingle() {
		return nil
	}
	return Path{{Index: index}}
}

// String writes the path as in spec.containers[0].image, escaped.
func (p Path) String() string {
	var out []byte
	for _, step := range p {
		switch {
		case step.Index >= 0:
			out = append(strconv.AppendInt(append(out, '['), int64(step.Index), 10), ']')
		case !isPlainKey(step.Key):
			out = append(plain.AppendQuoted(append(out, '['), step.Key, '"'), ']')
		case len(out) > 0:
			out = append(append(out, '.'), step.Key...)
		default:
			out = append(out, step.Key...)
		}
	}
	return string(out)
}

func isPlainKey(key string) bool {
	return key != "" && len(key) <= plain.MaxShown &&
		!strings.ContainsFunc(key, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' })
}
