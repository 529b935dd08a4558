package ir

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/lang/diag"
	"continuum/lang/plain"
	"continuum/lang/value"
)

// MaxNesting is how deep a type, a literal or an expression may be.
const MaxNesting = 64

// Encode writes a policy as indented JSON.
func Encode(policy *Policy) ([]byte, error) {
	text, err := json.Marshal(policy, jsontext.WithIndent("  "))
	return append(text, '\n'), err
}

// Decode reads a policy from JSON, or reports why it cannot and returns nil.
// Types are written in Pi Script, so the caller supplies their parser.
func Decode(file *diag.File, parseType func(Name) *Type, diags *diag.List) *Policy {
	r := reader{file: file}
	var head struct {
		Version int            `json:"ir_version"`
		Domain  jsontext.Value `json:"domain"`
	}
	if err := json.Unmarshal([]byte(file.Text), &head); err != nil {
		r.report(err, diags)
		return nil
	}
	if head.Version < 0 || head.Version > Version {
		diags.Errorf(diag.Span{File: file}, "this IR has version %d, and this release reads up to %d", head.Version, Version).
			WithFix("upgrade continuum, or compile the policy again")
		return nil
	}
	if head.Domain == nil {
		diags.Errorf(diag.Span{File: file}, `this JSON is not a compiled policy: it has no "domain"`).
			WithFix("name the policy first, and the snapshots after it")
		return nil
	}
	policy := new(Policy)
	err := json.Unmarshal([]byte(file.Text), policy, json.RejectUnknownMembers(true), json.WithUnmarshalers(json.JoinUnmarshalers(
		json.UnmarshalFromFunc(r.name),
		json.UnmarshalFromFunc(r.literal),
		json.UnmarshalFromFunc(func(dec *jsontext.Decoder, t **Type) error {
			var text Name
			if err := r.name(dec, &text); err != nil {
				return err
			}
			*t = parseType(text)
			return nil
		}),
	)))
	if err != nil {
		r.report(err, diags)
		return nil
	}
	policy.Version = Version
	return policy
}

// ParseData reads a JSON document as the value of a constant.
func ParseData(text []byte) (value.Value, error) {
	var literal Literal
	if err := json.Unmarshal(text, &literal, json.WithUnmarshalers(json.UnmarshalFromFunc(reader{}.literal))); err != nil {
		if semantic, ok := errors.AsType[*json.SemanticError](err); ok && semantic.Err != nil {
			err = semantic.Err
		}
		return value.Value{}, err
	}
	if !literal.Value.Usable() {
		return value.Value{}, errors.New("it holds no value")
	}
	return literal.Value, nil
}

// A reader gives what it decodes a place in its file.
type reader struct{ file *diag.File }

func (r reader) next(dec *jsontext.Decoder) (jsontext.Value, diag.Span, error) {
	raw, err := dec.ReadValue()
	end := int(dec.InputOffset())
	return raw, diag.Span{File: r.file, Start: end - len(raw), End: end}, err
}

func (r reader) name(dec *jsontext.Decoder, name *Name) error {
	raw, at, err := r.next(dec)
	if err != nil || raw.Kind() == 'n' {
		return err
	}
	text, err := jsontext.AppendUnquote(nil, raw)
	if err != nil {
		return errors.New("expected a string")
	}
	*name = Name{string(text), at}
	return nil
}

func (r reader) literal(dec *jsontext.Decoder, literal *Literal) error {
	if dec.StackDepth() > MaxNesting+8 {
		return fmt.Errorf("nested deeper than the limit of %d", MaxNesting)
	}
	var items []value.Value
	switch kind := dec.PeekKind(); kind {
	case '[', '{':
		if _, err := dec.ReadToken(); err != nil {
			return err
		}
		start := int(dec.InputOffset()) - 1
		for next := dec.PeekKind(); next != ']' && next != '}'; next = dec.PeekKind() {
			var item Literal
			if err := r.literal(dec, &item); err != nil {
				return err
			}
			if !item.Given() {
				return fmt.Errorf("%s is null or has no value, which a literal cannot be", plain.Quoted(string(dec.StackPointer())))
			}
			items = append(items, item.Value)
		}
		_, err := dec.ReadToken()
		*literal = Literal{value.OfList(items), diag.Span{File: r.file, Start: start, End: int(dec.InputOffset())}}
		if kind == '{' {
			literal.Value = value.OfMap(items)
		}
		return err
	case '"':
		var text Name
		err := r.name(dec, &text)
		*literal = Literal{value.OfText(text.Text), text.At}
		return err
	}
	raw, at, err := r.next(dec)
	switch {
	case err != nil || raw.Kind() == 'n':
		return err
	case raw.Kind() == '0':
		*literal = (Literal{value.ParseNumber(string(raw)), at})
		if !literal.Value.Usable() {
			return errors.New("the number is out of range")
		}
	default:
		*literal = Literal{value.OfBool(raw.Kind() == 't'), at}
	}
	return nil
}

func (r reader) report(err error, diags *diag.List) {
	var offset int64
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset, err = syntax.ByteOffset, syntax.Err
	} else if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		offset, err = semantic.ByteOffset, semantic.Err
		if err == nil {
			err = errors.New("a value of the wrong type")
		}
		err = fmt.Errorf("%w at %s", err, plain.Quoted(string(semantic.JSONPointer)))
	}
	start := min(int(offset), len(r.file.Text))
	diags.Errorf(diag.Span{File: r.file, Start: start, End: start}, "not a compiled policy: %v", err)
}

// MarshalText writes the name as a JSON string.
func (n Name) MarshalText() ([]byte, error) { return []byte(n.Text), nil }

// MarshalText writes the type as a JSON string.
func (t *Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// MarshalJSON writes the literal's value.
func (l Literal) MarshalJSON() ([]byte, error) { return AppendJSON(nil, l.Value), nil }

// AppendJSON appends the value of a literal as JSON.
func AppendJSON(dst []byte, v value.Value) []byte {
	switch v.Kind() {
	case value.Bool:
		return fmt.Append(dst, v.Bool())
	case value.Number:
		return value.AppendNumber(dst, v)
	case value.Text:
		dst, _ = jsontext.AppendQuote(dst, v.Text()) // it replaces bad UTF-8 as it reports it
		return dst
	case value.List:
		dst = append(dst, '[')
		for i, item := range v.Items() {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = AppendJSON(dst, item)
		}
		return append(dst, ']')
	case value.Map:
		dst = append(dst, '{')
		for i, entry := range v.Entries() {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = AppendJSON(append(AppendJSON(dst, entry.Key), ':'), entry.Value)
		}
		return append(dst, '}')
	default:
		return append(dst, "null"...)
	}
}

// MarshalJSONTo writes the table as an object.
func (t Table[T]) MarshalJSONTo(enc *jsontext.Encoder) error {
	if err := enc.WriteToken(jsontext.BeginObject); err != nil {
		return err
	}
	for _, entry := range t {
		if err := enc.WriteToken(jsontext.String(entry.Name.Text)); err != nil {
			return err
		}
		if err := json.MarshalEncode(enc, entry.Value); err != nil {
			return err
		}
	}
	return enc.WriteToken(jsontext.EndObject)
}

// UnmarshalJSONFrom reads an object, in order.
func (t *Table[T]) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	open, err := dec.ReadToken()
	if err != nil {
		return err
	}
	if open.Kind() != '{' {
		return errors.New("expected an object")
	}
	for dec.PeekKind() != '}' {
		var entry Entry[T]
		if err := json.UnmarshalDecode(dec, &entry.Name); err != nil {
			return err
		}
		if dec.PeekKind() == 'n' {
			return fmt.Errorf("%s is null", plain.Quoted(entry.Name.Text))
		}
		if err := json.UnmarshalDecode(dec, &entry.Value); err != nil {
			return err
		}
		*t = append(*t, entry)
	}
	_, err = dec.ReadToken()
	return err
}
