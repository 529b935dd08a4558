// Package schema answers questions about a JSON Schema: which keys an object may
// have, and what kinds of value. It validates no document. Where a schema offers
// alternatives, whatever any of them allows is allowed.
//
// A schema is decoded one level at a time, as it is asked about, since those of
// real systems run to megabytes.
package schema

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/lang/plain"
)

// A node is one value in a schema's file.
type node struct {
	file    *file
	raw     jsontext.Value
	members map[string]*node // of an object, or of a list by index; nil until it is decoded
}

type file struct {
	name  string
	root  *node
	files *files
}

type files struct {
	read   func(name string) ([]byte, error)
	opened map[string]*file
}

func (f *files) open(name string) (*file, error) {
	if known := f.opened[name]; known != nil {
		return known, nil
	}
	text, err := f.read(name)
	if err != nil {
		return nil, err
	}
	raw := jsontext.Value(strings.TrimSpace(string(text)))
	if !raw.IsValid() {
		return nil, errors.New("it is not JSON")
	}
	opened := &file{name: name, files: f}
	opened.root, f.opened[name] = &node{file: opened, raw: raw}, opened
	return opened, nil
}

// get returns a member, or nil. The node may be nil.
func (n *node) get(key string) *node { return n.decode()[key] }

func (n *node) decode() map[string]*node {
	if n == nil {
		return nil
	}
	if n.members != nil {
		return n.members
	}
	n.members = map[string]*node{}
	var object map[string]jsontext.Value
	var list []jsontext.Value
	if json.Unmarshal(n.raw, &object) != nil {
		_ = json.Unmarshal(n.raw, &list) // any other value has no members
	}
	for key, raw := range object {
		n.members[key] = &node{file: n.file, raw: raw}
	}
	for i, raw := range list {
		n.members[strconv.Itoa(i)] = &node{file: n.file, raw: raw}
	}
	return n.members
}

// values returns the members in the order of their keys.
func (n *node) values() (values []*node) {
	for _, key := range slices.Sorted(maps.Keys(n.decode())) {
		values = append(values, n.get(key))
	}
	return values
}

func (n *node) kind() jsontext.Kind {
	if n == nil {
		return 0
	}
	return n.raw.Kind()
}

func (n *node) text() (text string) {
	if n.kind() == '"' {
		_ = json.Unmarshal(n.raw, &text) // the file is valid JSON
	}
	return text
}

// follow returns what a reference, such as "other.json#/definitions/Pod", leads to.
func (f *file) follow(reference string) (*node, error) {
	name, fragment, _ := strings.Cut(reference, "#")
	if name != "" && name != strings.TrimSuffix(f.root.get("$id").text(), "#") {
		if strings.Contains(name, ":") || path.IsAbs(name) {
			return nil, fmt.Errorf("it refers to %s, and only files beside it are read", plain.Quoted(name))
		}
		other, err := f.files.open(path.Join(path.Dir(f.name), name))
		if err != nil {
			return nil, fmt.Errorf("it refers to %s, which cannot be read: %w", plain.Quoted(name), err)
		}
		f = other
	}
	pointer, err := url.PathUnescape(fragment)
	found := f.root
	for key := range jsontext.Pointer(pointer).Tokens() {
		found = found.get(key)
	}
	if err != nil || !jsontext.Pointer(pointer).IsValid() || found == nil {
		return nil, fmt.Errorf("it has nothing at %s", plain.Quoted("#"+fragment))
	}
	return found, nil
}

// A Schema describes one value. The zero Schema says nothing about it. It is for one goroutine.
type Schema struct {
	nodes []*node // with every reference and alternative spelt out
	// Err says why a part of the schema is unknown, if one is.
	Err error
}

// Open reads the schema at a reference, such as "pod.json#/definitions/Pod". read returns a file as JSON.
func Open(reference string, read func(name string) ([]byte, error)) (Schema, error) {
	name, fragment, _ := strings.Cut(reference, "#")
	opened, err := (&files{read, map[string]*file{}}).open(name)
	if err != nil {
		return Schema{}, err
	}
	found, err := opened.follow("#" + fragment)
	if err != nil {
		return Schema{}, err
	}
	var s Schema
	s.add(found)
	return s, s.Err
}

// Parse reads a schema that refers to no other file.
func Parse(text []byte) (Schema, error) {
	return Open("", func(name string) ([]byte, error) {
		if name != "" {
			return nil, errors.New("the schema is not in a file")
		}
		return text, nil
	})
}

func (s *Schema) add(n *node) {
	if n.kind() != '{' || slices.Contains(s.nodes, n) {
		return
	}
	s.nodes = append(s.nodes, n)
	if reference := n.get("$ref"); reference.kind() == '"' {
		found, err := n.file.follow(reference.text())
		if err != nil {
			s.Err = err
		}
		s.add(found)
	}
	for _, keyword := range [...]string{"allOf", "anyOf", "oneOf", "dependentSchemas"} {
		for _, part := range n.get(keyword).values() {
			s.add(part)
		}
	}
	s.add(n.get("then"))
	s.add(n.get("else"))
}

// Keys returns the keys that the schema lists for an object, in order.
func (s Schema) Keys() (keys []string) {
	for _, n := range s.nodes {
		keys = slices.AppendSeq(keys, maps.Keys(n.get("properties").decode()))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// Key returns the schema of a member. It is not allowed if the schema lists an
// object's keys, this is not among them, and it does not invite others.
func (s Schema) Key(key string) (member Schema, allowed bool) {
	lists, invites := false, false
	for _, n := range s.nodes {
		if listed := n.get("properties").get(key); listed != nil && listed.kind() != 'f' {
			member.add(listed)
			allowed = true
		}
		for pattern, matched := range n.get("patternProperties").decode() {
			// A pattern that Go cannot compile may match.
			if matches, err := regexp.MatchString(pattern, key); matches || err != nil {
				member.add(matched)
				allowed = true
			}
		}
		others := n.get("additionalProperties").kind()
		lists = lists || n.get("properties") != nil || others == 'f'
		invites = invites || others == '{' || others == 't' || n.get("x-kubernetes-preserve-unknown-fields").kind() == 't'
	}
	if allowed {
		return member, true
	}
	for _, n := range s.nodes {
		member.add(n.get("additionalProperties"))
	}
	return member, invites || !lists
}

// Others returns the schema of the members that are not listed by name.
func (s Schema) Others() (others Schema) {
	for _, n := range s.nodes {
		others.add(n.get("additionalProperties"))
		for _, matched := range n.get("patternProperties").values() {
			others.add(matched)
		}
	}
	return others
}

// Values returns the schema of any member of an object.
func (s Schema) Values() Schema {
	values := s.Others()
	for _, n := range s.nodes {
		for _, listed := range n.get("properties").values() {
			values.add(listed)
		}
	}
	return values
}

// Items returns the schema of any element of a list.
func (s Schema) Items() (items Schema) {
	for _, n := range s.nodes {
		items.add(n.get("items"))
		for _, list := range [...]*node{n.get("items"), n.get("prefixItems")} {
			if list.kind() != '[' {
				continue
			}
			for _, item := range list.values() {
				items.add(item)
			}
		}
	}
	return items
}

// Requires reports whether an object must have a key, whichever alternative it takes.
func (s Schema) Requires(key string) bool {
	for _, n := range s.nodes {
		if slices.ContainsFunc(n.get("required").values(), func(name *node) bool { return name.text() == key }) {
			return true
		}
		if n.get("anyOf") != nil || n.get("oneOf") != nil || n.get("if") != nil || n.get("dependentSchemas") != nil {
			return false // the nodes after this one may be alternatives
		}
	}
	return false
}

// Definitions returns the pointer to each schema that this one defines for others to refer to.
func (s Schema) Definitions() (pointers []string) {
	for _, n := range s.nodes[:min(len(s.nodes), 1)] {
		for _, keyword := range [...]jsontext.Pointer{"/definitions", "/$defs"} {
			for _, name := range slices.Sorted(maps.Keys(n.get(keyword.LastToken()).decode())) {
				pointers = append(pointers, string(keyword.AppendToken(name)))
			}
		}
	}
	return pointers
}

// Kinds is a set of kinds of JSON value. The empty set means that nothing is known.
type Kinds uint8

// The kinds.
const (
	String Kinds = 1 << iota
	Integer
	Number
	Boolean
	Array
	Object
	Null
)

var kindNames = [...]string{"string", "integer", "number", "boolean", "array", "object", "null"}

// Names returns the kinds as a schema writes them.
func (k Kinds) Names() (names []string) {
	for i, name := range kindNames {
		if k&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// KindOf returns the kind of a JSON value.
func KindOf(value jsontext.Value) Kinds {
	if value.Kind() == '0' && !strings.ContainsAny(string(value), ".eE") {
		return Integer
	}
	return map[jsontext.Kind]Kinds{'"': String, '0': Number, 't': Boolean, 'f': Boolean, '[': Array, '{': Object, 'n': Null}[value.Kind()]
}

// Kinds returns what the value may be.
func (s Schema) Kinds() (kinds Kinds) {
	for _, n := range s.nodes {
		for _, name := range append(n.get("type").values(), n.get("type")) {
			if i := slices.Index(kindNames[:], name.text()); i >= 0 {
				kinds |= 1 << i
			}
		}
		for _, choice := range append(n.get("enum").values(), n.get("const")) {
			if choice != nil {
				kinds |= KindOf(choice.raw)
			}
		}
		switch {
		case n.get("x-kubernetes-int-or-string").kind() == 't' || n.get("format").text() == "int-or-string":
			kinds |= String | Integer
		case n.get("type") != nil:
		case n.get("properties") != nil || n.get("additionalProperties") != nil || n.get("patternProperties") != nil:
			kinds |= Object
		case n.get("items") != nil:
			kinds |= Array
		}
	}
	return kinds
}
