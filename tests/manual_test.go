package tests

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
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
// are a program. Their tests must pass.
func TestEveryBlockInTheManualCompiles(t *testing.T) {
	blocks, domain := regexp.MustCompile("(?s)```(pi|rift)\\b[^\n]*\n(.*?)```"), regexp.MustCompile(`(?m)^\s*domain `)
	found := map[string]bool{}
	for path, text := range manualPages(t) {
		sources := map[string]string{}
		for _, block := range blocks.FindAllStringSubmatch(text, -1) {
			sources[block[1]] += block[2]
		}
		for language, source := range sources {
			whole := language == "rift" || domain.MatchString(source)
			found[language] = true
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
	links, pages := regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`), manualPages(t)
	for path, text := range pages {
		for _, link := range links.FindAllStringSubmatch(text, -1) {
			target := path
			if link[1] != "" {
				target = filepath.ToSlash(filepath.Join(filepath.Dir(path), link[1]))
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", path, err)
			} else if link[2] != "" && !slices.Contains(anchorsOf(pages[target]), link[2]) {
				t.Errorf("%s: %s has no heading #%s", path, target, link[2])
			}
		}
		if name := filepath.Base(path); name != "README.md" && !strings.Contains(pages["../specs/README.md"], "("+name+")") {
			t.Errorf("the manual's index lacks %s", name)
		}
	}
}

func anchorsOf(page string) (anchors []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(page, -1) {
		anchors = append(anchors, strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return anchors
}
