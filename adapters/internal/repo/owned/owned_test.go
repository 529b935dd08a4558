package owned_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"continuum/adapters/internal/repo/owned"
)

func TestOverlap(t *testing.T) {
	for want, pairs := range map[bool][][2]string{
		true: {
			{"src", "src/a.go"}, {"*.md", "src"}, {"./src/", `src\x`}, {"src/a*", "src/ab.go"}, {".", "a.go"}, {"", "x"}, {"src/**", "src/a/b.go"},
			{"src/*.{go,md}", "src/*.md"}, {"src/a*.go", "src/*b.go"}, {"src/[a-m]*", "src/[k-z]*"}, {"app/[id]/page.tsx", "app/[id]"}, {"web.app", "web.app/a.go"},
			{"café au lait", "cafe\u0301 au lait/x"}, {"*.md", "docs/a.md"}, {"a/../b", "b"}, {"lib/v1.2", "**/*.go"}, {"src/" + strings.Repeat("{a,b}", 20), "src/x"},
			{"src/Shop.Core", "*.cs"}, {"web.app/", "*.go"}, {"**/a*.go", "x/**/*b.go"}, {"**/a/[xy].go", "**/?/x.go"}, {"src/a.go", "src/*/**"},
		},
		false: {
			{"src/a", "src/ab"}, {"src/*.go", "src/*.md"}, {"src/**/*.go", "src/**/*.md"}, {"*.md", "src/a.go"}, {"*.md", "*.go"}, {"src/*.go", "src/sub/a.go"},
			{"src/[a-c]*", "src/[x-z]*"}, {"src/[!a]", "src/a"}, {"{a,b}/x", "c"}, {"./*.md", "src"}, {"src/?", "src/ab"},
			{"*.md", "src/*/main.go"}, {"**/a/*.go", "**/b/*.go"}, {"*.Rmd", "*.go"},
		},
	} {
		for _, pair := range pairs {
			if a, b := owned.Parse(pair[0]), owned.Parse(pair[1]); a.Overlaps(b) != want || b.Overlaps(a) != want {
				t.Errorf("%q: want %v", pair, want)
			}
		}
	}
}

func TestPatternsThatCoverOneFileOverlapAndTheIndexFindsThem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	join := func(last []string, folders ...string) string {
		var parts []string
		for range random.IntN(3) {
			parts = append(parts, folders[random.IntN(len(folders))])
		}
		return strings.Join(append(parts, last[random.IntN(len(last))]), "/")
	}
	var claims []owned.Claim
	for owner := range 150 {
		pattern := join([]string{"a", "ab", "*", "**", "*.go", "a*.md", "a.go", "?b.*"}, "a", "ab", "b", "*", "**", "a*", "{a,b}")
		claims = append(claims, owned.Claim{Pattern: owned.Parse(pattern), Owner: owner})
	}
	index, shared := owned.NewIndex(claims), 0
	for _, a := range claims {
		found := slices.Collect(index.Overlapping(a.Pattern, func(int) bool { return true }))
		for _, b := range claims {
			if a.Overlaps(b.Pattern) != slices.ContainsFunc(found, func(c owned.Claim) bool { return c.Owner == b.Owner }) {
				t.Fatalf("the index is wrong about %s and %s", a.Written, b.Written)
			}
			if file := join([]string{"a.go", "ab.md", "b.go"}, "a", "ab", "b"); a.Covers(file) && b.Covers(file) {
				shared++
				if !a.Overlaps(b.Pattern) {
					t.Fatalf("%s and %s both cover %s", a.Written, b.Written, file)
				}
			}
		}
	}
	if shared < 100 {
		t.Errorf("only %d files were shared", shared)
	}
}
