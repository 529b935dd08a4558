package translate

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"continuum/lang/diag"
	"continuum/lang/english"
	"continuum/lang/ir"
	"continuum/lang/plain"
	"continuum/lang/syntax"
	"continuum/lang/value"
)

func (s *section) entity(block *syntax.Entity) {
	name := s.name(block.Name)
	if !s.declare("entity", name) {
		return
	}
	var fields ir.Table[*ir.Type]
	details := new(ir.EntityDetails)
	if block.When != nil {
		details.When = s.expression(block.When)
	}
	s.entityOptions(name, block.Options, details)
	kind := "field of " + name.Text
	for _, member := range block.Members {
		details.ErrorsHaveNoEffect = details.ErrorsHaveNoEffect || member.NoEffect != nil
		if named := member.Let; named != nil && s.declare(kind, s.name(named.Name)) {
			s.addLet(details, let{name.Text, s.name(named.Name), s.expression(&named.Value)})
		} else if field := member.Field; field != nil && s.declare(kind, s.name(field.Name)) {
			fields.Add(s.name(field.Name), s.fieldType(&field.Type))
			s.fieldOptions(field, details)
		}
	}
	s.policy.Entities.Add(name, fields)
	if details.Key.Given() || details.In.Given() || details.When.Given() || details.ErrorsHaveNoEffect || len(details.Commentary)+len(details.From)+len(details.Defaults)+len(details.Lets) > 0 {
		s.policy.EntityDetails.Add(name, details)
	}
}

func (s *section) fieldOptions(field *syntax.Field, details *ir.EntityDetails) {
	name, once := s.name(field.Name), items{section: s}
	for _, option := range field.Options {
		switch {
		case !once.first(option.Pos):
		case option.Commentary:
			details.Commentary = append(details.Commentary, name)
		case option.From != nil:
			details.From.Add(name, ir.Name{Text: syntax.Unquote(option.From.Value), At: s.file.Span(*option.From)})
		case option.Default != nil:
			details.Defaults.Add(name, s.literal(option.Default))
		case details.Key.Given():
			s.diags.Errorf(s.file.WordAt(option.Pos), "an entity has one key, and %s is already it", details.Key.Text)
		default:
			details.Key = name
		}
	}
}

// Type reads a type as an IR file writes it, or returns nil.
func Type(text ir.Name, diags *diag.List) *ir.Type {
	if typ := plainType(text.Text, text.At); typ != nil {
		return typ
	}
	mark := diags.Mark()
	var typ *ir.Type
	if file, parsed := syntax.ParseType(&diag.File{Text: text.Text}, diags); parsed != nil {
		typ = (&section{unit: &unit{diags: diags, overrides: new(Overrides)}, file: file}).fieldType(parsed)
	}
	for _, d := range diags.Since(mark) {
		d.Span = text.At
	}
	typ.Walk(func(part *ir.Type) { part.At = text.At })
	return typ
}

// plainType reads the commonest types, which spares a hook the building of the parser. It returns nil for any other.
func plainType(text string, at diag.Span) *ir.Type {
	const longest = 100 // so that the parser's limit on nesting holds
	if inner, isList := strings.CutPrefix(text, "sequence("); isList && strings.HasSuffix(inner, ")") && len(text) < longest {
		if elem := plainType(inner[:len(inner)-1], at); elem != nil {
			return &ir.Type{Kind: ir.SequenceType, Elem: elem, At: at}
		}
		return nil
	}
	notInName := func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) }
	prefix, name, qualified := strings.Cut(text, ".")
	if !qualified {
		name = prefix
	}
	isEntity := prefix != "" && name != "" && unicode.IsUpper(rune(name[0])) && !strings.ContainsFunc(prefix+name, notInName)
	typ := &ir.Type{Word: text, At: at}
	if (isEntity || english.Among(text, "text number integer boolean timestamp")) && new(section).namedType(typ) {
		return typ
	}
	return nil
}

// fieldType returns nil after an error.
func (s *section) fieldType(source *syntax.Type) *ir.Type {
	typ := &ir.Type{Optional: source.Optional}
	switch {
	case source.Elem != nil:
		typ.Kind, typ.At = ir.SequenceType, s.file.Span(source.Container)
		if source.Container.Value == "map" {
			typ.Kind = ir.MapType
		}
		typ.Elem = s.fieldType(source.Elem)
		if typ.Elem == nil || source.Container.Value == ir.OneOrMany && !s.oneOrMany(typ) || source.Container.Value == ir.SetOf && !s.set(typ) {
			return nil
		}
	case source.Either != nil:
		if !s.either(typ, source.Either) {
			return nil
		}
	case source.Choices != nil:
		typ.Kind, typ.Word, typ.At = ir.TextType, "one_of", s.file.Span(source.Choices.Keyword)
		seen := map[string]bool{}
		for i := range source.Choices.Items {
			for _, choice := range s.texts(&source.Choices.Items[i]) {
				if seen[choice.Text] && choice.Text != "?" {
					s.diags.Errorf(choice.At, "%s is listed twice", plain.Quoted(choice.Text)).WithFix("keep one")
				}
				seen[choice.Text], typ.Choices = true, append(typ.Choices, choice.Text)
			}
		}
		if typ.Choices == nil {
			s.diags.Errorf(typ.At, "one_of needs at least one choice")
			return nil
		}
	default:
		name := s.ref(&source.Name)
		typ.Word, typ.At = name.Text, name.At
		if !s.namedType(typ) || !s.bounds(typ, source.Bounds) {
			return nil
		}
	}
	return typ
}

func (s *section) namedType(typ *ir.Type) bool {
	switch typ.Word {
	case "text", "identifier":
		typ.Kind = ir.TextType
	case "number", "range":
		typ.Kind = ir.NumberType
	case "integer":
		typ.Kind = ir.IntegerType
	case "boolean":
		typ.Kind = ir.BooleanType
	case "timestamp":
		typ.Kind = ir.TimestampType
	case "scalar":
		typ.Kind = ir.ScalarType
	case "any":
		typ.Kind = ir.AnyType
	default:
		typ.Kind = ir.RecordType
		if ir.LocalName(typ.Word)[0] > 'Z' {
			s.diags.Errorf(typ.At, "there is no type named %s", typ.Word).WithFix(s.typeFix(typ.Word))
			return false
		}
	}
	return true
}

func (s *section) typeFix(word string) string {
	switch word {
	case "float", "double", "decimal", "real":
		return "did you mean number?"
	case "string", "str":
		return "did you mean text?"
	case "int", "long":
		return "did you mean integer?"
	case "bool":
		return "did you mean boolean?"
	case "date", "time", "datetime":
		return "did you mean timestamp?"
	case "list", "array":
		return "did you mean sequence(…)?"
	}
	names := []string{"text", "identifier", "number", "integer", "boolean", "timestamp", "scalar", "range", "one_of", "sequence", "map", "one_or_many", "set", "either", "any"}
	return cmp.Or(s.diags.DidYouMean(word, slices.Values(names)), "a type is an entity's name, or "+english.Choices(names))
}

func (s *section) bounds(typ *ir.Type, source *syntax.Bounds) bool {
	switch {
	case source == nil && typ.Word == "range":
		s.diags.Errorf(typ.At, "range needs bounds").WithFix("write range(0.0 .. 1.0), or number for any number")
		return false
	case source == nil:
		return true
	case !typ.Numeric():
		s.diags.Errorf(typ.At, "%s takes no bounds", typ.Word)
		return false
	}
	typ.Lo, typ.Hi = s.bound(typ, &source.Lo), s.bound(typ, &source.Hi)
	if !typ.Lo.Value.Usable() || !typ.Hi.Value.Usable() {
		return false
	}
	if value.Compare(typ.Lo.Value, typ.Hi.Value) > 0 {
		s.diags.Errorf(s.literalSpan(&source.Lo).Through(s.literalSpan(&source.Hi)), "the lower bound is above the upper one").
			WithFix("write " + typ.Hi.Text + " .. " + typ.Lo.Text)
		return false
	}
	return true
}

func (s *section) bound(typ *ir.Type, source *syntax.Literal) ir.Bound {
	literal := s.literal(source)
	_, whole := literal.Value.Int()
	switch {
	case !literal.Value.Usable():
	case literal.Value.Kind() != value.Number:
		s.diags.Errorf(literal.At, "a bound must be a number")
	case typ.Kind == ir.IntegerType && !whole:
		s.diags.Errorf(literal.At, "a bound of an integer must be a whole number").WithFix("for fractions write range(…)")
	case source.Number != nil && !source.Minus:
		return ir.Bound{Value: literal.Value, Text: source.Number.Value}
	case source.Number != nil:
		return ir.Bound{Value: literal.Value, Text: "-" + source.Number.Value}
	default:
		return ir.Bound{Value: literal.Value, Text: string(value.AppendNumber(nil, literal.Value))}
	}
	return ir.Bound{}
}
