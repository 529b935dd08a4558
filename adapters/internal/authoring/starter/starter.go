// Package starter writes a first policy, with its tests and a snapshot. A new
// kind is a directory under kinds, and a line in Kinds.
package starter

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"continuum/adapters/internal/files"
)

//go:embed kinds
var embedded embed.FS

// A Kind is one thing to start from.
type Kind struct {
	Name, About string
	Next        []string // commands to try
}

// Kinds lists them. The first is the default.
func Kinds() []Kind {
	return []Kind{
		{"agent", "what a coding agent may do in a repository", []string{"continuum test agent.pi --coverage", "continuum check agent.pi agent.json --state .continuum/state.json --dry-run", "continuum hook install claude"}},
		{"game", "whether a game can still be won", []string{"continuum test game.pi --coverage", "continuum reach game.pi --explore", "continuum check game.pi game.json"}},
		{"elastic", "the schema and health of Elasticsearch or OpenSearch indices", []string{"continuum test elastic.pi --coverage", "continuum check elastic.pi elastic.json", "continuum observe elastic --help"}},
		{"repo", "what a Git repository may hold, and how it may change", []string{"continuum test repo.pi --coverage", "continuum check repo.pi repo.json"}},
		{"rift", "what a user declares in plain words", []string{"continuum test rift.rift --coverage", `continuum declare rift.rift "I shelved Atlas"`, "continuum check rift.rift rift.json"}},
		{"outbound", "an agent that posts to Moltbook", []string{"continuum test outbound.pi --coverage", "continuum gate dry-run draft.json", "continuum checklist verify GO.md --quiet"}},
		{"schedule", "the health of a service, checked on a schedule", []string{"continuum test health.pi --coverage", "continuum run", "continuum watch --help"}},
	}
}

// Write puts the kind's files in a directory, and returns their names. If one is already there, it writes none.
func (k Kind) Write(folder string) (names []string, err error) {
	own, _ := fs.Sub(embedded, "kinds/"+k.Name) // the path is well formed
	names, _ = fs.Glob(own, "*")                // and so is the pattern
	for _, name := range names {
		if _, err := os.Lstat(filepath.Join(folder, name)); !errors.Is(err, fs.ErrNotExist) {
			return nil, cmp.Or(err, errAlreadyHere(name))
		}
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, err
	}
	for i, name := range names {
		content, err := fs.ReadFile(own, name)
		if err == nil {
			err = files.WriteNew(filepath.Join(folder, name), content, 0o666)
		}
		if err != nil { // some of the files would make the next attempt refuse
			for _, written := range names[:i] {
				_ = os.Remove(filepath.Join(folder, written))
			}
			return nil, fmt.Errorf("nothing was written: %w", err)
		}
	}
	return names, nil
}

func errAlreadyHere(name string) error {
	return fmt.Errorf("%s is already here, so nothing was written; move it, or start in another directory", name)
}

// Sample returns the kind's policy and its snapshot, if it says to check one.
func (k Kind) Sample() (policy, snapshot string) {
	if !strings.Contains(strings.Join(k.Next, "\n"), "continuum check ") {
		return "", ""
	}
	read := func(extension string) string {
		content, _ := embedded.ReadFile("kinds/" + k.Name + "/" + k.Name + extension)
		return string(content)
	}
	return cmp.Or(read(".pi"), read(".rift")), read(".json")
}
