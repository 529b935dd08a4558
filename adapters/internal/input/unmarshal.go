package input

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/lang/diag"
	"continuum/lang/english"
	"continuum/lang/plain"
	"continuum/lang/value"
	"continuum/resolver/snapshot"
)

// MaxListed is how many elements the lists of a document for Unmarshal may have
// between them. Each takes a whole struct, however short it is as written.
const MaxListed = 200_000

// Unmarshal reads JSON into a struct, and refuses a key that it does not have.
// The error names the key, and Document.Locate gives it a line.
func Unmarshal[T any](document []byte) (*T, error) {
	if listsTooMuch(document) {
		return nil, fmt.Errorf("the document's lists are over the limit of %d elements", MaxListed)
	}
	into := new(T)
	err := json.Unmarshal(document, into, json.RejectUnknownMembers(true), json.WithUnmarshalers(json.UnmarshalFunc(wholeNumber)))
	if err == nil {
		return into, nil
	}
	if malformed := snapshot.Validate(document); malformed != nil {
		return nil, malformed
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok || semantic.GoType == nil {
		return nil, err
	}
	return nil, &snapshot.Error{Offset: int(semantic.ByteOffset), Message: misfit(semantic)}
}

// wholeNumber takes 8.0 for 8, as JSON Schema does.
func wholeNumber(text []byte, into *int) error {
	n, whole := value.ParseNumber(string(text)).Int()
	*into = int(n)
	if !whole && string(text) != "null" {
		return errors.New("not a whole number")
	}
	return nil
}

func listsTooMuch(document []byte) bool {
	if bytes.Count(document, []byte(",")) < MaxListed {
		return false
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(document))
	for listed := 0; listed <= MaxListed; {
		parent, _ := decoder.StackIndex(decoder.StackDepth())
		token, err := decoder.ReadToken()
		if err != nil {
			return false // the end, or a fault that decoding will name
		}
		if parent == '[' && token.Kind() != ']' {
			listed++
		}
	}
	return true
}

func misfit(err *json.SemanticError) string {
	place := "the document"
	if err.JSONPointer != "" {
		place = plain.Quoted(string(err.JSONPointer[1:]))
	}
	if errors.Is(err, json.ErrUnknownName) {
		keys := keysOf(err.GoType)
		if near := diag.Nearest(err.JSONPointer.LastToken(), slices.Values(keys)); near != "" {
			return fmt.Sprintf("there is no key %s; did you mean %s?", place, near)
		}
		return fmt.Sprintf("there is no key %s; the keys there are %s", place, english.List(keys))
	}
	if reflect.PointerTo(err.GoType).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		return fmt.Sprintf("%s %v", place, err.Err)
	}
	wanted := map[reflect.Kind]string{
		reflect.String: "text in quotes", reflect.Bool: "true or false, with no quotes", reflect.Float64: "a number, with no quotes",
		reflect.Slice: "a list", reflect.Struct: "an object", reflect.Map: "an object",
	}[err.GoType.Kind()]
	if wanted == "" {
		wanted = "a whole number, with no quotes"
	}
	return place + " must be " + wanted
}

func keysOf(object reflect.Type) (keys []string) {
	for _, field := range reflect.VisibleFields(object) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" {
			keys = append(keys, key)
		}
	}
	return keys
}
