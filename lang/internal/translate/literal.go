package translate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"continuum/lang/diag"
	"continuum/lang/ir"
	"continuum/lang/plain"
	"continuum/lang/syntax"
	"continuum/lang/value"
)

// maxConstantSize bounds what constants that are made of others can grow to,
// in bytes of text and elements, over all their uses.
const maxConstantSize = 32 << 20

type constant struct {
	source *syntax.Const
	typ    *ir.Type // nil unless it states one
	state  progress
	value  value.Value // unusable after an error
	size   int
}

// Overrides replaces the values of constants.
type Overrides struct {
	Values map[string]string

	known    map[string]bool
	expanded int
	err      error
}

// A SetError is the error of an override that does not fit, or that names no constant.
type SetError struct {
	Name   string
	reason string
}

func (e *SetError) Error() string { return e.reason }

// Err returns a *SetError, or nil.
func (o *Overrides) Err() error {
	if o.err != nil {
		return o.err
	}
	for _, name := range slices.Sorted(maps.Keys(o.Values)) {
		if o.known[name] {
			continue
		}
		near := diag.Nearest(name, maps.Keys(o.known))
		for _, known := range slices.Sorted(maps.Keys(o.known)) {
			if ir.LocalName(known) == name {
				near = known
			}
		}
		hint := ""
		if near != "" {
			hint = "; did you mean " + near + "?"
		}
		return &SetError{name, fmt.Sprintf("cannot set %s: the policy has no such constant%s", plain.Quoted(name), hint)}
	}
	return nil
}

func (o *Overrides) know(name string) {
	if o.known == nil {
		o.known = map[string]bool{}
	}
	o.known[name] = true
}

// apply returns the value that a constant is set to, or else the declared one.
// Package program holds a value to the type that its constant states, if it does.
func (o *Overrides) apply(name string, declared value.Value, typ *ir.Type) value.Value {
	o.know(name)
	text, overridden := o.Values[name]
	if !overridden || !declared.Usable() {
		return declared
	}
	// A shell has usually taken the quotes off text.
	if declared.Kind() == value.Text && !strings.HasPrefix(text, `"`) {
		return value.OfText(text)
	}
	var diags diag.List
	file := syntax.Parse(&diag.File{Text: "const c = " + text}, &diags)
	if diags.Errors() == 0 && len(file.Blocks) == 1 {
		alone := &section{unit: &unit{diags: &diags, overrides: o}, file: file}
		if v := alone.evaluate(&file.Blocks[0].Const.Value).Value; v.Kind() == declared.Kind() {
			return v
		}
	}
	need := "a value like its own, " + plain.Escaped(plain.Shorten(string(ir.AppendJSON(nil, declared))))
	if typ != nil {
		need = "a value of its type, " + plain.Escaped(plain.Shorten(typ.String()))
	}
	o.err = &SetError{name, fmt.Sprintf("cannot set %s to %s: it needs %s", name, plain.Quoted(text), need)}
	return declared
}

func (s *section) valueOf(c *constant) value.Value {
	switch {
	case c.state == finished:
	case c.state == underWay:
		s.diags.Errorf(s.file.Span(c.source.Name), "%s is defined in terms of itself", c.source.Name.Value)
	case s.depth > ir.MaxNesting:
		s.diags.Errorf(s.file.Span(c.source.Name), "constants are nested deeper than the limit of %d", ir.MaxNesting)
	default:
		c.state = underWay
		s.depth++
		declared := s.declaredValue(c)
		c.value = s.overrides.apply(c.source.Name.Value, declared, c.typ)
		s.depth--
		var depth int
		c.size, depth = measure(c.value)
		if depth > ir.MaxNesting {
			s.diags.Errorf(s.file.Span(c.source.Name), "constants are nested deeper than the limit of %d", ir.MaxNesting)
			c.value = value.Value{}
		}
		c.state = finished
	}
	return c.value
}

func measure(v value.Value) (size, depth int) {
	size = 8 + len(v.Text())
	add := func(part value.Value) {
		partSize, partDepth := measure(part)
		size, depth = size+partSize, max(depth, partDepth+1)
	}
	for _, item := range v.Items() {
		add(item)
	}
	for _, entry := range v.Entries() {
		add(entry.Key)
		add(entry.Value)
	}
	return size, depth
}

func (s *section) literalSpan(source *syntax.Literal) diag.Span {
	start := s.file.WordAt(source.Pos)
	switch {
	case source.Number != nil:
		return start.Through(s.file.Span(*source.Number))
	case source.Name != nil:
		return s.ref(source.Name).At
	case source.List != nil:
		return start.Through(s.file.Span(source.List.Close))
	case source.Table != nil:
		return start.Through(s.file.Span(source.Table.Close))
	}
	return start
}

// literal returns a Literal whose Value is unusable after an error.
func (s *section) literal(source *syntax.Literal) ir.Literal {
	result := ir.Literal{At: s.literalSpan(source)}
	switch {
	case source.Number != nil:
		v := syntax.ParseNumber(source.Number.Value)
		switch {
		case !v.Usable():
			s.diags.Errorf(result.At, "this number is out of range, or over the limit of %d characters", value.MaxNumberLength)
		case source.Minus:
			result.Value = value.Neg(v)
		default:
			result.Value = v
		}
	case source.Text != nil:
		result.Value = value.OfText(syntax.Unquote(source.Text.Value))
	case source.Name != nil:
		result.Value = s.named(s.ref(source.Name))
	case source.List != nil:
		items := make([]value.Value, len(source.List.Items))
		for i := range items {
			items[i] = s.literal(&source.List.Items[i]).Value
		}
		if allUsable(items) {
			result.Value = value.OfList(items)
		}
	default:
		result.Value = s.table(source.Table)
	}
	return result
}

func allUsable(items []value.Value) bool {
	return !slices.ContainsFunc(items, func(v value.Value) bool { return !v.Usable() })
}

func (s *section) table(source *syntax.Table) value.Value {
	var pairs []value.Value
	seen := map[string]bool{}
	for i := range source.Pairs {
		pair := &source.Pairs[i]
		key := keyOf(pair)
		if seen[key] {
			s.diags.Errorf(s.file.Span(pair.Key), "the key %s is given twice", plain.Quoted(key)).WithFix("keep one")
			return value.Value{}
		}
		seen[key] = true
		pairs = append(pairs, value.OfText(key), s.literal(&pair.Value).Value)
	}
	if !allUsable(pairs) {
		return value.Value{}
	}
	return value.OfMap(pairs)
}

func (s *section) named(name ir.Name) value.Value {
	if name.Text == "true" || name.Text == "false" {
		return value.OfBool(name.Text == "true")
	}
	c := s.constants[name.Text]
	if c == nil {
		if s.inTests && (name.Text == "null" || name.Text == "nil") {
			return value.OfNil()
		}
		if s.excused.Has("import", "") {
			return value.Value{}
		}
		fix := s.diags.DidYouMean(name.Text, maps.Keys(s.constants))
		if lower := strings.ToLower(name.Text); lower == "true" || lower == "false" {
			fix = "did you mean " + lower + "?"
		} else if fix == "" {
			fix = `declare it with "const ` + name.Text + ` = …", or put text in double quotes`
		}
		s.diags.Errorf(name.At, "there is no constant named %s", name.Text).WithFix(fix)
		return value.Value{}
	}
	v := s.valueOf(c)
	s.overrides.expanded += c.size
	if s.overrides.expanded > maxConstantSize && v.Usable() {
		s.diags.Errorf(name.At, "with its constants written out, the policy is over the limit of %d MiB", maxConstantSize>>20)
		c.value = value.Value{}
	}
	return c.value
}
