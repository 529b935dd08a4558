package elastic

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Drift is how an index's mapping differs from its baseline.
type Drift struct {
	Intact  bool     `json:"schema_intact"`
	Added   []string `json:"fields_added"`
	Removed []string `json:"fields_removed"`
	Retyped []string `json:"fields_retyped"`
	// Changed is fields with another analyzer, format or the like, and the mapping's own settings.
	Changed []string `json:"fields_changed"`
	Words   string   `json:"drift"`
}

// A schema is a mapping by the dotted paths of its fields.
type schema struct {
	text     string // canonical
	fields   map[string]field
	settings map[string]string
}

type field struct {
	kind       string
	parameters map[string]string
}

type object = map[string]jsontext.Value

func readSchema(mapping jsontext.Value) (s schema, err error) {
	if s.text, err = canonical(mapping); err != nil {
		return s, err
	}
	s.fields = map[string]field{}
	s.settings, err = s.read(jsontext.Value(s.text), "")
	return s, err
}

// read adds the fields under a definition, and returns its other members.
func (s *schema) read(definition jsontext.Value, prefix string) (map[string]string, error) {
	var members object
	if err := json.Unmarshal(definition, &members); err != nil {
		return nil, err
	}
	rest := map[string]string{}
	for name, value := range members {
		var children object
		runtime := prefix == "" && name == "runtime"
		if name != "properties" && name != "fields" && !runtime || json.Unmarshal(value, &children) != nil {
			rest[name] = string(value)
			continue
		}
		for child, definition := range children {
			child = prefix + child
			if runtime { // it may have the name of a field that it hides
				child += " (runtime)"
			}
			parameters, err := s.read(definition, child+".")
			if err != nil {
				return nil, err
			}
			s.fields[child] = field{cmp.Or(strings.Trim(parameters["type"], `"`), "object"), parameters}
			delete(parameters, "type")
		}
	}
	return rest, nil
}

func differing(a, b map[string]string) (names []string) {
	both := maps.Clone(a)
	maps.Copy(both, b)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		if a[name] != b[name] {
			names = append(names, name)
		}
	}
	return names
}

func (s schema) since(old schema) Drift {
	d := Drift{Intact: s.text == old.text}
	if d.Intact {
		return d
	}
	var retyped, changed, words []string
	for _, name := range slices.Sorted(maps.Keys(old.fields)) {
		was := old.fields[name]
		if is, kept := s.fields[name]; !kept {
			d.Removed = append(d.Removed, name)
		} else if is.kind != was.kind {
			d.Retyped, retyped = append(d.Retyped, name), append(retyped, fmt.Sprintf("%s (%s to %s)", name, was.kind, is.kind))
		} else if parameters := differing(was.parameters, is.parameters); parameters != nil {
			d.Changed, changed = append(d.Changed, name), append(changed, fmt.Sprintf("%s (%s)", name, strings.Join(parameters, ", ")))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.fields)) {
		if _, known := old.fields[name]; !known {
			d.Added = append(d.Added, name)
		}
	}
	for _, name := range differing(old.settings, s.settings) {
		d.Changed, changed = append(d.Changed, name), append(changed, "the mapping's "+name)
	}
	for i, names := range [][]string{d.Removed, retyped, d.Added, changed} {
		const mostShown = 5
		if more := len(names) - mostShown; more > 0 {
			names = append(names[:mostShown:mostShown], fmt.Sprintf("and %d more", more))
		}
		if names != nil {
			words = append(words, []string{"removed ", "retyped ", "added ", "changed "}[i]+strings.Join(names, ", "))
		}
	}
	d.Words = cmp.Or(strings.Join(words, "; "), "it is written otherwise, with the same fields")
	return d
}
