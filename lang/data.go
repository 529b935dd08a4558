package lang

import (
	"errors"
	"path"
	"strings"

	"continuum/lang/ir"
	"continuum/lang/plain"
	"continuum/lang/value"
)

// Data reads the file that a constant comes from. It reports any error, and
// then returns an unusable value.
func (l *loader) Data(written ir.Name) value.Value {
	if !isRelative(written.Text) {
		l.diags.Errorf(written.At, "a constant comes from a file relative to this one").WithFix(`write it with forward slashes: from "data/owners.yaml"`)
		return value.Value{}
	}
	if written.At.File.Path == l.quotesOnlyProse {
		l.diags.Errorf(written.At, "a policy that is sent as text cannot read a constant from a file").
			WithFix("write the value in the policy, or start the server with --policy")
		return value.Value{}
	}
	name := path.Join(path.Dir(written.At.File.Path), written.Text)
	content, err := l.readJSON(name)
	var v value.Value
	if err == nil {
		v, err = ir.ParseData(content)
	}
	if err != nil {
		l.diags.Errorf(written.At, "%s", plain.Escaped(cannotRead(name, err)))
	}
	return v
}

// readJSON returns the one document in a file, as JSON.
func (l *loader) readJSON(name string) ([]byte, error) {
	content, err := l.readFile(name)
	switch {
	case err != nil:
		return nil, err
	case len(content) > MaxSourceBytes:
		return nil, errors.New("it is over the limit of 8 MiB")
	case l.options.AsJSON != nil:
		return l.options.AsJSON(name, content)
	case !strings.EqualFold(path.Ext(name), ".json"):
		return nil, errors.New("only JSON can be read, since lang.Options has no AsJSON")
	}
	text, _ := AsText(content)
	return []byte(text), nil
}
