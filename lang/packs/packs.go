// Package packs holds the policies that come with Continuum. Each is a file of
// Pi Script with its tests, and is named as "pack:NAME" in place of a path.
//
// To add a pack, add NAME.pi to this directory. Its first line is a comment
// that says what it checks, and its tests come last, after the line "// Tests".
package packs

import (
	"bytes"
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"continuum/lang/diag"
	"continuum/lang/english"
	"continuum/lang/plain"
)

// Prefix starts the path of a pack.
const Prefix = "pack:"

//go:embed *.pi */*.pi
var files embed.FS

// Is reports whether a policy's path names a pack, whether or not there is such a pack.
func Is(path string) bool { return strings.HasPrefix(path, Prefix) }

// Names returns the name of each pack, in order.
func Names() []string {
	top, _ := fs.Glob(files, "*.pi") // the patterns are well formed
	nested, _ := fs.Glob(files, "*/*.pi")
	names := append(top, nested...)
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, ".pi")
	}
	slices.Sort(names)
	return names
}

// Source returns the text of a pack. The name may have the Prefix.
func Source(name string) ([]byte, error) {
	name = strings.TrimPrefix(name, Prefix)
	source, err := files.ReadFile(name + ".pi")
	if err == nil {
		return source, nil
	}
	hint := "the packs are " + english.List(Names())
	if near := diag.Nearest(name, slices.Values(Names())); near != "" {
		hint = "did you mean " + near + "?"
	}
	return nil, fmt.Errorf("there is no pack named %s; %s", plain.Quoted(name), hint)
}

// Rules returns a pack without its tests, which would only slow down each start.
func Rules(name string) ([]byte, error) {
	source, err := Source(name)
	rules, _, _ := bytes.Cut(source, []byte("\n// Tests\n"))
	return rules, err
}

// Summary returns the comment on the first line of a pack.
func Summary(name string) string {
	source, _ := Source(name)
	line, _, _ := strings.Cut(string(source), "\n")
	return strings.TrimPrefix(line, "// ")
}
