// Package infer writes entities for sample documents, or for a JSON Schema.
//
// Either source is first reduced to a Shape, which says what kinds of value were
// seen where. A Writer then prints a shape: nested objects become "from" paths, and
// the objects in a list or a map become an entity of their own.
package infer

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/lang/english"
	"continuum/lang/schema"
)

// A Shape is what is known of the values at one place. The zero Shape has seen none.
type Shape struct {
	kinds   schema.Kinds
	count   int // of values, or for a schema 1 if the value is required
	objects int
	keys    []string
	members map[string]*Shape
	items   *Shape
	values  *Shape // of an object whose keys are data
	// exact says that a schema gave the keys, so none of them is data.
	exact bool
	// named says that its keys are known to be names that an author chose.
	named bool
}

// maxDepth is below the language's limit on paths and nested types.
const maxDepth = 12

func (s *Shape) member(key string) *Shape {
	if s.members == nil {
		s.members = map[string]*Shape{}
	}
	if s.members[key] == nil {
		s.keys, s.members[key] = append(s.keys, key), new(Shape)
	}
	return s.members[key]
}

func ensure(s **Shape) *Shape {
	if *s == nil {
		*s = new(Shape)
	}
	return *s
}

// Add takes in a sample, which is valid JSON.
func (s *Shape) Add(document []byte) error {
	return s.read(jsontext.NewDecoder(bytes.NewBuffer(document)))
}

func (s *Shape) read(decoder *jsontext.Decoder) error {
	s.count++
	kind := decoder.PeekKind()
	if kind != '{' && kind != '[' || decoder.StackDepth() >= maxDepth {
		raw, err := decoder.ReadValue()
		if kind != '{' && kind != '[' {
			s.kinds |= schema.KindOf(raw)
		}
		return err
	}
	if kind == '{' {
		s.kinds, s.objects = s.kinds|schema.Object, s.objects+1
	} else {
		s.kinds |= schema.Array
	}
	_, err := decoder.ReadToken()
	for err == nil && decoder.PeekKind() != '}' && decoder.PeekKind() != ']' {
		if kind == '[' {
			err = ensure(&s.items).read(decoder)
			continue
		}
		var key jsontext.Token
		if key, err = decoder.ReadToken(); err == nil {
			err = s.member(key.String()).read(decoder)
		}
	}
	if err == nil {
		_, err = decoder.ReadToken()
	}
	return err
}

func (s *Shape) merge(other *Shape) {
	s.kinds, s.count, s.objects = s.kinds|other.kinds, s.count+other.count, s.objects+other.objects
	for _, key := range other.keys {
		s.member(key).merge(other.members[key])
	}
	if other.items != nil {
		ensure(&s.items).merge(other.items)
	}
}

// mapValues returns the shape of an object's values if its keys are data, such as
// names that the author chose, and otherwise nil. key is the one that it is under.
func (s *Shape) mapValues(key string) *Shape {
	const mostFields = 60
	const usualMaps = "labels annotations matchLabels nodeSelector data stringData env environment with jobs services " +
		"permissions inputs outputs tags scripts variable module output dependencies devDependencies"
	switch {
	case s.exact && len(s.keys) > 0:
		return nil
	case s.exact:
		return ensure(&s.values)
	case len(s.keys) > 0 && len(s.keys) <= mostFields && !s.named && !english.Among(key, usualMaps) &&
		!slices.ContainsFunc(s.keys, func(key string) bool { return strings.ContainsAny(key, "/") || !isWritable(key) }):
		return nil
	}
	values := new(Shape)
	for _, key := range s.keys {
		values.merge(s.members[key])
	}
	return values
}

// isWritable reports whether a "from" path can hold a key.
func isWritable(key string) bool {
	return key != "" && key != "$" && !strings.ContainsAny(key, "[*\\\"") && !strings.ContainsFunc(key, func(r rune) bool { return r < ' ' })
}

// FromSchema returns the shape that a schema describes. A part that contains
// itself is left as any value, and so is what lies deepest in a very large schema.
func FromSchema(described schema.Schema) *Shape {
	const mostShapes = 3000
	type task struct {
		shape  *Shape
		schema schema.Schema
		above  []string
	}
	root := &Shape{count: 1}
	queue := []task{{root, described, nil}}
	for i := 0; i < len(queue); i++ {
		t := queue[i]
		kinds := t.schema.Kinds()
		isCut := len(queue) > mostShapes || len(t.above) >= maxDepth || slices.Contains(t.above, t.schema.ID())
		if t.schema.Err != nil || isCut && kinds&(schema.Object|schema.Array) != 0 {
			continue
		}
		t.shape.kinds, t.shape.exact, t.shape.objects = kinds, true, 1
		above := append(slices.Clip(t.above), t.schema.ID())
		for _, key := range t.schema.Keys() {
			member, allowed := t.schema.Key(key)
			if !allowed || member.Err != nil {
				continue
			}
			if t.schema.Requires(key) {
				t.shape.member(key).count = 1
			}
			queue = append(queue, task{t.shape.member(key), member, above})
		}
		if kinds&schema.Object != 0 && len(t.shape.keys) == 0 {
			queue = append(queue, task{ensure(&t.shape.values), t.schema.Others(), above})
		}
		if kinds&schema.Array != 0 {
			queue = append(queue, task{ensure(&t.shape.items), t.schema.Items(), above})
		}
	}
	return root
}
