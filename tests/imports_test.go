package tests

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

func under(pkg string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return pkg == folder || strings.HasPrefix(pkg, folder+"/") })
}

// brokenRule returns the rule that forbids pkg to import imported, or "".
func brokenRule(pkg, imported string) string {
	ours, isOurs := strings.CutPrefix(imported, "continuum/")
	frontDoors := []string{"adapters/internal/hook", "adapters/internal/lsp", "adapters/internal/mcp", "adapters/internal/proxy", "adapters/internal/web"}
	switch {
	case imported == "C":
		return "no cgo"
	case under(pkg, "lang", "resolver", "rift") && under(imported, "os", "net", "syscall", "io/ioutil", "path/filepath"):
		return "only adapters touch the world"
	case !isOurs:
	case under(pkg, "lang") && !under(ours, "lang"):
		return "lang imports nothing of ours"
	case under(pkg, "resolver") && !under(ours, "lang", "resolver"):
		return "resolver imports only lang"
	case under(pkg, "rift") && !under(ours, "lang", "rift"):
		return "rift imports only lang"
	case slices.ContainsFunc(frontDoors, func(door string) bool { return under(ours, door) && !under(pkg, "adapters/cli", door) }):
		return "only the command imports a front door"
	case under(pkg, frontDoors...) && under(ours, "adapters/store/file", "adapters/store/postgres"):
		return "a front door calls the service, not a store"
	}
	return ""
}

// Reading every source file also makes go test run this package again, with a
// new binary, whenever one changes.
func TestImportRules(t *testing.T) {
	root, files := os.DirFS(".."), 0
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (name == ".git" || name == "tests") {
			return fs.SkipDir
		}
		if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(root, name)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly)
		if err != nil {
			return err
		}
		files++
		for _, spec := range file.Imports {
			if rule := brokenRule(path.Dir(name), strings.Trim(spec.Path.Value, `"`)); rule != "" {
				t.Errorf("%s imports %s: %s", name, spec.Path.Value, rule)
			}
		}
		if under(name, "lang", "resolver", "rift") && strings.Contains(string(source), "time.Now()") {
			t.Errorf("%s reads the clock", name)
		}
		return nil
	})
	if err != nil || files == 0 {
		t.Fatalf("read %d files: %v", files, err)
	}
}
