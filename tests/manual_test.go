package tests

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"continuum/adapters/service"
)

func manualPages(t *testing.T) map[string]string {
	paths, _ := filepath.Glob("../specs/*.md")
	pages := map[string]string{}
	for _, path := range append(paths, "../README.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[path] = string(text)
	}
	return pages
}

// The pi blocks of a page, one after another, are a policy, and its rift blocks
// are a program. A page that shows no domain is lent one. Their tests must pass.
func TestEveryBlockInTheManualCompiles(t *testing.T) {
	const lent = "domain manual { audit_interval: 1 day }\narbiter Owners { never_acceptable: [\"constraint_removal\"] }\n"
	blocks, domain := regexp.MustCompile("(?s)```(pi|rift)\\b[^\n]*\n(.*?)```"), regexp.MustCompile(`(?m)^\s*domain `)
	found := map[string]bool{}
	for path, text := range manualPages(t) {
		sources := map[string]string{}
		for _, block := range blocks.FindAllStringSubmatch(text, -1) {
			sources[block[1]] += block[2]
		}
		for language, source := range sources {
			whole := language == "rift" || domain.MatchString(source)
			if found[language] = true; !whole {
				source = lent + source
			}
			file := filepath.Join(t.TempDir(), filepath.Base(path)+"."+language)
			if err := os.WriteFile(file, []byte(source), 0o600); err != nil {
				t.Fatal(err)
			}
			switch compiled, err := service.CompilePolicy(file, nil); {
			case err != nil:
				t.Error(err)
			case whole && len(compiled.Warnings) > 0:
				t.Errorf("%s: %s", path, compiled.Warnings[0].Message)
			case len(compiled.Tests) > 0:
				continuum(t, 0, "test", file)
			}
		}
	}
	if len(found) != 2 {
		t.Errorf("found blocks only of %v", found)
	}
}

func TestLinksInTheManualLeadSomewhere(t *testing.T) {
	links := regexp.MustCompile(`\]\(([\w./-]+)(#[\w-]+)?\)`)
	for path, text := range manualPages(t) {
		for _, link := range links.FindAllStringSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), link[1])); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}
