package tests

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"
)

func under(pkg string, directories ...string) bool {
	return slices.ContainsFunc(directories, func(directory string) bool { return pkg == directory || strings.HasPrefix(pkg, directory+"/") })
}

// eachGoFile parses every Go file that is written by hand. Reading them all also makes go test run this package again,
// with a new binary, whenever one changes.
func eachGoFile(t *testing.T, visit func(name string, source []byte, file *ast.File, positions *token.FileSet)) {
	root, files := os.DirFS(".."), 0
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (name == ".git" || entry.Name() == "testdata") {
			return fs.SkipDir
		}
		if err != nil || path.Ext(name) != ".go" {
			return err
		}
		source, err := fs.ReadFile(root, name)
		if err != nil {
			return err
		}
		positions := token.NewFileSet()
		file, err := parser.ParseFile(positions, name, source, parser.ParseComments|parser.SkipObjectResolution)
		if err == nil && !ast.IsGenerated(file) {
			files++
			visit(name, source, file, positions)
		}
		return err
	})
	if err != nil || files == 0 {
		t.Fatalf("read %d files: %v", files, err)
	}
}

// A member is one directory that a row of the architecture page names.
type member struct {
	directory string
	layer     string
	mayImport []string
}

func membersOfLayers(t *testing.T) (members []member) {
	_, page, _ := strings.Cut(manualPages(t)["../specs/architecture.md"], "## Layers")
	page, _, _ = strings.Cut(page, "\n## ")
	for line := range strings.Lines(page) {
		cells := strings.Split(line, "|")
		if len(cells) != 6 || !strings.Contains(cells[2], "`") {
			continue
		}
		for name := range strings.SplitSeq(cells[2], ",") {
			directory := strings.Trim(name, " `")
			if under(directory, "internal") {
				directory = "adapters/" + directory
			}
			if _, err := os.Stat("../" + directory); err != nil {
				t.Errorf("specs/architecture.md names %s: %v", directory, err)
			}
			members = append(members, member{directory, strings.TrimSpace(cells[1]), strings.Split(strings.TrimSpace(cells[4]), ", ")})
		}
	}
	return members
}

// memberOf returns the nearest directory at or above a package, or the zero member.
func memberOf(members []member, pkg string) (nearest member) {
	for _, m := range members {
		if under(pkg, m.directory) && len(m.directory) > len(nearest.directory) {
			nearest = m
		}
	}
	return nearest
}

func TestImportsFollowTheArchitecturePage(t *testing.T) {
	members := membersOfLayers(t)
	eachGoFile(t, func(name string, source []byte, file *ast.File, _ *token.FileSet) {
		if under(name, "tests") || strings.HasSuffix(name, "_test.go") {
			return
		}
		own, isPure := memberOf(members, path.Dir(name)), under(name, "lang", "resolver", "rift")
		if own.layer == "" {
			t.Errorf("%s is in no layer of specs/architecture.md", name)
			return
		}
		if isPure && strings.Contains(string(source), "time.Now()") {
			t.Errorf("%s reads the clock", name)
		}
		for _, spec := range file.Imports {
			imported := strings.Trim(spec.Path.Value, `"`)
			ours, isOurs := strings.CutPrefix(imported, "continuum/")
			other := memberOf(members, ours)
			switch {
			case imported == "C":
				t.Errorf("%s uses cgo", name)
			case isPure && under(imported, "os", "net", "syscall", "io/ioutil", "path/filepath") && !under(imported, "net/netip", "net/url"):
				t.Errorf("%s imports %s, and only adapters touch the world", name, imported)
			case isOurs && other.directory != own.directory && !slices.Contains(own.mayImport, other.layer):
				t.Errorf("%s imports %s, and the layer %q may not import %q", name, imported, own.layer, other.layer)
			}
		}
	})
}

func TestALibraryUserLinksNoHeavyPart(t *testing.T) {
	linked, err := exec.Command("go", "list", "-deps", "../adapters/service", "../resolver/trace").Output()
	if err != nil || !strings.Contains(string(linked), "continuum/adapters/govern") {
		t.Fatalf("%v\n%s", err, linked)
	}
	for _, heavy := range []string{"github.com/jackc/pgx", "mvdan.cc/sh", "continuum/adapters/internal/web\n", "html/template"} {
		if strings.Contains(string(linked), heavy) {
			t.Errorf("the program in specs/library.md links %s", heavy)
		}
	}
}
