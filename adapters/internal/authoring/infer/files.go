package infer

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/internal/input"
	"continuum/adapters/internal/input/formats"
	"continuum/lang/plain"
	"continuum/lang/schema"
	"continuum/resolver/snapshot"
)

// A group is the samples that become one entity.
type group struct {
	name, header string
	shape        Shape
}

type inference struct {
	Writer
	groups []*group
	byKind map[string]*group
	out    []string
}

// Files returns entities for the documents in some files and directories: one for
// each "kind", and one for the rest of each format. A path may end in a JSON
// pointer, as in "api.json#/definitions/Pod", which makes it a schema.
func Files(paths []string, stdin io.Reader, format input.Format) (string, error) {
	in := &inference{byKind: map[string]*group{}}
	if len(paths) == 0 {
		paths = []string{"-"}
	}
	for _, name := range paths {
		var err error
		if _, missing := os.Stat(name); missing != nil && strings.Contains(name, "#") {
			err = in.schema(filepath.ToSlash(name), readJSON)
		} else {
			err = in.samples(input.Sources{Paths: []string{name}, Stdin: stdin, Format: format, Convert: formats.Read, AnyText: true})
		}
		if err != nil {
			return "", err
		}
	}
	for _, g := range in.groups {
		in.out = append(in.out, in.Entity(g.name, g.header, &g.shape))
	}
	if len(in.out) == 0 {
		return "", errors.New("there is no document to infer from")
	}
	return strings.Join(in.out, "\n"), nil
}

func readJSON(name string) ([]byte, error) {
	content, err := os.ReadFile(filepath.FromSlash(name))
	if err != nil {
		return nil, err
	}
	return input.AsJSON(name, content)
}

func (in *inference) samples(sources input.Sources) error {
	for document, problem := range sources.Documents() {
		if problem != nil {
			return problem
		}
		err := snapshot.Validate(document.JSON)
		switch {
		case err != nil:
		case isSchema(document) && document.IsPipe():
			err = in.schema("", func(string) ([]byte, error) { return document.JSON, nil })
		case isSchema(document):
			err = in.schema(filepath.ToSlash(document.File), readJSON)
		default:
			for object := range document.Objects() {
				err = cmp.Or(err, in.groupOf(object).shape.Add(stateOf(object.JSON)))
			}
		}
		if err != nil {
			return document.Locate(err)
		}
	}
	return nil
}

// head is the members that say what a document is.
type head struct {
	Schema     jsontext.Value `json:"$schema"`
	Type       jsontext.Value `json:"type"`
	Properties jsontext.Value `json:"properties"`
	Entity     jsontext.Value `json:"entity"`
	State      jsontext.Value `json:"entity_state"`
}

func headOf(document []byte) (h head) {
	_ = json.Unmarshal(document, &h) // a list has none of them
	return h
}

func isSchema(document *input.Document) bool {
	h := headOf(document.JSON)
	return strings.Contains(string(h.Schema), "json-schema.org") || strings.Contains(filepath.Base(document.File), ".schema.") ||
		string(h.Type) == `"object"` && h.Properties.Kind() == '{'
}

// stateOf returns what a snapshot's entity describes, or a bare document as it is.
func stateOf(document []byte) []byte {
	if state := headOf(document).State; state != nil {
		return state
	}
	return document
}

func (in *inference) groupOf(document *input.Document) *group {
	file := filepath.Base(document.File)
	stem, _, _ := strings.Cut(strings.TrimPrefix(file, "."), ".")
	wanted, key := group{name: stem}, string(document.Format)
	if h := headOf(document.JSON); h.State != nil {
		wanted.name, key = string(h.Entity), "entity "+string(h.Entity)
	} else if kind := document.Kind(); isWritable(kind) {
		wanted, key = group{name: kind, header: `when kind == "` + kind + `"`}, "kind "+kind
	} else if document.IsPipe() {
		wanted.name = "Document"
	} else if document.Format == input.Lines {
		key = "lines " + file
	}
	if in.byKind[key] == nil {
		in.byKind[key], in.groups = &wanted, append(in.groups, &wanted)
	}
	return in.byKind[key]
}

// schema adds an entity for a schema or, if it only defines others, for each of those.
func (in *inference) schema(reference string, read func(string) ([]byte, error)) error {
	described, err := schema.Open(reference, read)
	if err != nil {
		return fmt.Errorf("cannot read the schema %s: %w", plain.Quoted(reference), err)
	}
	file, pointer, _ := strings.Cut(reference, "#")
	if described.Kinds() != 0 {
		name, _, _ := strings.Cut(path.Base(file), ".")
		if pointer != "" {
			name = pointer[strings.LastIndexAny(pointer, "/.")+1:]
		}
		header := ""
		if file != "" && !filepath.IsAbs(file) && isWritable(reference) {
			header = `conforms "` + reference + `"`
		}
		in.out = append(in.out, in.Entity(name, header, FromSchema(described)))
		return nil
	}
	const mostDefinitions = 20
	definitions := described.Definitions()
	if len(definitions) == 0 || len(definitions) > mostDefinitions || pointer != "" {
		return fmt.Errorf("name the part of the schema that describes a document, as in %s", plain.Quoted(file+"#"+append(definitions, "/definitions/Pod")[0]))
	}
	for _, definition := range definitions {
		if err := in.schema(file+"#"+definition, read); err != nil {
			return err
		}
	}
	return nil
}
