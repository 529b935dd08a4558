package infer

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"continuum/lang/english"
	"continuum/lang/schema"
	"continuum/lang/syntax"
)

// A Writer prints entities, and gives each a name of its own. The zero Writer is ready.
type Writer struct {
	names   map[string]bool
	records map[string]string // the name of each, by its fields
	pending []string
}

// Entity returns an entity for a shape, followed by the records that it is the first
// to need. header goes between its name and its fields, as in `when kind == "Pod"`.
func (w *Writer) Entity(name, header string, s *Shape) string {
	name = w.Reserve(name)
	text := block(strings.TrimSpace(name+" "+header), w.Fields(s, nil))
	return text + w.Records()
}

// Fields returns a line for each field of a shape, which lies at a path in the
// document. No field gets one of the names that are taken.
func (w *Writer) Fields(s *Shape, at []string, taken ...string) (lines []string) {
	var leaves []leaf
	if s.kinds&^schema.Null == schema.Object && len(s.keys) > 0 {
		leaves = flatten(s, at, false)
	} else {
		leaves = []leaf{{s, at, false}}
	}
	// A shallow field has the first claim on a short name.
	byDepth := slices.Clone(leaves)
	slices.SortStableFunc(byDepth, func(a, b leaf) int { return len(a.path) - len(b.path) })
	names := map[*Shape]string{}
	for _, l := range byDepth {
		names[l.shape] = fieldName(l.path, taken)
		taken = append(slices.Clip(taken), names[l.shape])
	}
	for _, l := range leaves {
		name, key := names[l.shape], "items"
		steps := make([]string, len(l.path))
		for i, step := range l.path {
			steps[i], key = strings.ReplaceAll(step, ".", `\.`), step
		}
		line := name + ": "
		if l.optional || l.shape.kinds&schema.Null != 0 {
			line += "optional "
		}
		line += w.typeOf(l.shape, key)
		if from := cmp.Or(strings.Join(steps, "."), "."); from != name {
			line += ` from "` + from + `"`
		}
		lines = append(lines, line)
	}
	return lines
}

// Records returns the entities that fields have named since it was last called.
func (w *Writer) Records() string {
	text := strings.Join(append([]string{""}, w.pending...), "\n")
	w.pending = nil
	return text
}

// Reserve returns a name in PascalCase that no other entity has.
func (w *Writer) Reserve(wanted string) string {
	base := ""
	for _, word := range asciiWords(wanted) {
		base += strings.ToUpper(word[:1]) + word[1:]
	}
	if base == "" || base[0] <= '9' {
		base = "Document" + base
	}
	if w.names == nil {
		w.names, w.records = map[string]bool{}, map[string]string{}
	}
	name := base
	for i := 2; w.names[name]; i++ {
		name = base + strconv.Itoa(i)
	}
	w.names[name] = true
	return name
}

func block(head string, fields []string) string {
	return "entity " + head + " {\n    " + strings.Join(fields, "\n    ") + "\n}\n"
}

// A leaf is a value that becomes a field.
type leaf struct {
	shape    *Shape
	path     []string
	optional bool
}

func flatten(s *Shape, path []string, optional bool) (leaves []leaf) {
	for _, key := range s.keys {
		member := s.members[key]
		member.named = len(path) == 1 && path[0] == "resource" // as in Terraform's resource.TYPE.NAME
		l := leaf{member, append(slices.Clip(path), key), optional || member.count < s.objects}
		switch {
		case !isWritable(key):
		case member.kinds&^schema.Null == schema.Object && member.mapValues(key) == nil:
			leaves = append(leaves, flatten(member, l.path, l.optional || member.kinds&schema.Null != 0)...)
		default:
			leaves = append(leaves, l)
		}
	}
	return leaves
}

func asciiWords(name string) []string {
	return slices.DeleteFunc(english.NameWords(name), func(word string) bool {
		return word == "" || strings.ContainsFunc(word, func(r rune) bool { return r > '~' })
	})
}

// fieldName takes the last key of a path, and as many before it as make it a name of its own.
func fieldName(path, taken []string) string {
	var words []string
	isFree := func(name string) bool {
		return name != "" && name[0] > '9' && !slices.Contains(taken, name) && !syntax.IsOperatorWord(name) && !english.Among(name, "nil true false")
	}
	for _, key := range slices.Backward(path) {
		words = append(asciiWords(key), words...)
		if name := strings.ToLower(strings.Join(words, "_")); isFree(name) {
			return name
		}
	}
	base := strings.ToLower(strings.Join(words, "_")) + "_value"
	if len(path) == 0 {
		base = "content"
	} else if len(words) == 0 || base[0] <= '9' {
		base = strings.Join(append([]string{"field"}, words...), "_")
	}
	name := base
	for i := 2; !isFree(name); i++ {
		name = base + strconv.Itoa(i)
	}
	return name
}

func (w *Writer) typeOf(s *Shape, key string) string {
	var arms []string
	for _, arm := range []struct {
		kinds schema.Kinds
		name  string
	}{{schema.String, "text"}, {schema.Integer | schema.Number, "number"}, {schema.Boolean, "boolean"}} {
		if s.kinds&arm.kinds == schema.Integer {
			arms = append(arms, "integer")
		} else if s.kinds&arm.kinds != 0 {
			arms = append(arms, arm.name)
		}
	}
	if len(arms) > 1 && s.kinds&(schema.Array|schema.Object) == 0 {
		return "scalar"
	}
	if s.kinds&schema.Object != 0 {
		arms = append(arms, w.objectType(s, key))
	}
	if s.kinds&schema.Array != 0 {
		element := w.elementType(ensure(&s.items), key)
		if len(arms) == 1 && arms[0] == element {
			return "one_or_many(" + element + ")"
		}
		arms = append(arms, "sequence("+element+")")
	}
	switch len(arms) {
	case 0:
		return "any"
	case 1:
		return arms[0]
	}
	return "either(" + strings.Join(arms, ", ") + ")"
}

func (w *Writer) elementType(s *Shape, key string) string {
	element := w.typeOf(s, singular(key))
	if s.kinds&schema.Null != 0 && element != "any" {
		return "optional " + element
	}
	return element
}

func (w *Writer) objectType(s *Shape, key string) string {
	if values := s.mapValues(key); values != nil {
		return "map(" + w.elementType(values, key) + ")"
	}
	record := *s
	record.kinds = schema.Object
	fields := w.Fields(&record, nil)
	if len(fields) == 0 {
		return "map(any)"
	}
	body := strings.Join(fields, "\n")
	if name, known := w.records[body]; known {
		return name
	}
	name := w.Reserve(key)
	w.records[body], w.pending = name, append(w.pending, block(name, fields))
	return name
}

func singular(key string) string {
	switch {
	case strings.HasSuffix(key, "ies"):
		return strings.TrimSuffix(key, "ies") + "y"
	case strings.HasSuffix(key, "s") && !strings.HasSuffix(key, "ss") && !strings.HasSuffix(key, "us"):
		return strings.TrimSuffix(key, "s")
	}
	return key + " item"
}
