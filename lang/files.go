package lang

import (
	"path"
	"strings"

	"continuum/lang/ir"
	"continuum/lang/plain"
	"continuum/lang/program"
	"continuum/lang/schema"
)

// beside returns the name of a file that a policy names relative to itself, or reports why it may not.
func (l *loader) beside(written ir.Name, what, example string) (name string, ok bool) {
	switch {
	case !isRelative(written.Text):
		l.diags.Errorf(written.At, "%s is a file relative to this one", what).WithFix("write it with forward slashes: " + example)
	case written.At.File.Path == l.quotesOnlyProse:
		l.diags.Errorf(written.At, "a policy that is sent as text cannot read %s", what).WithFix("start the server with --policy")
	default:
		return path.Join(path.Dir(written.At.File.Path), written.Text), true
	}
	return "", false
}

// Schema reads what an entity conforms to, or reports why it cannot.
func (l *loader) Schema(written ir.Name) (schema.Schema, bool) {
	file, pointer, _ := strings.Cut(written.Text, "#")
	name, ok := l.beside(ir.Name{Text: file, At: written.At}, "a schema", `conforms "schemas/pod.json#/definitions/Pod"`)
	if !ok {
		return schema.Schema{}, false
	}
	s, err := schema.Open(name+"#"+pointer, l.readJSON)
	if err != nil {
		l.diags.Errorf(written.At, "%s", plain.Escaped(cannotRead(name, err)))
		return s, false
	}
	if s.Kinds() == 0 {
		l.diags.Errorf(written.At, "this schema describes nothing, so it would check nothing").
			WithFix(`name a part of it, as in "` + plain.Escaped(file+"#"+append(s.Definitions(), "/definitions/Pod")[0]) + `"`)
	}
	return s, s.Kinds() != 0
}

// TestFile returns the file that a test gives. It is not read yet, so a policy compiles without its test data.
func (l *loader) TestFile(written ir.Name) *program.TestFile {
	name, _ := l.beside(written, "a test's document", `given file "testdata/pod.yaml"`)
	files := l.options.Files
	return &program.TestFile{Name: name, Read: func() ([]byte, error) { return readAtMost(files, name) }}
}
