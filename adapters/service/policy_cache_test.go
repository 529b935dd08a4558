package service

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"continuum/lang/ir"
)

func TestAKeptPolicyIsUsedOnlyWhileItIsTheSame(t *testing.T) {
	sample, err := os.ReadFile("testdata/v1.compiled")
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	put := func(file, text string) {
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	compile := func(why string, set map[string]string, wantKept bool, wantLimit string) {
		t.Helper()
		cached, _ := readCached("state.json.compiled", madeBy("p.pi", set), "p.pi")
		var read []string
		p, err := Compile("p.pi", LoadOptions{Set: set, CacheBeside: "state.json", OnRead: func(path string) { read = append(read, path) }})
		if err != nil {
			t.Fatal(err)
		}
		text, _ := ir.Encode(p.IR)
		if kept := cached != nil; kept != wantKept || !strings.Contains(string(text), wantLimit) || !slices.Equal(slices.Sorted(slices.Values(read)), []string{"lib.pi", "p.pi"}) {
			t.Errorf("%s: kept is %v, with %q: %s", why, kept, read, text)
		}
	}
	const library = "domain lib { audit_interval: 1 day } const most = 111 entity E { n: integer }\n" +
		"constraint C { priority: low  rule: E.n must remain <= most  on_violation: flag }"
	put("state.json", "")
	put("lib.pi", library)
	put("p.pi", `include "lib.pi" domain d { audit_interval: 1 day  imports: [lib.C] } entity E { n: integer }
		enforce { entity: E  constraints: [C] } arbiter A { never_acceptable: [] }`)
	compile("the first call", nil, false, "111")
	compile("the second", nil, true, "111")
	var opened compiledFile
	if err := json.Unmarshal(sample, &opened); err != nil {
		t.Fatal(err)
	}
	ours := strings.Replace(string(sample), "another build", opened.seal(madeBy("p.pi", nil)), 1)
	put("state.json.compiled", strings.ReplaceAll(ours, "111", "999"))
	compile("an edited IR", nil, false, "111")
	put("state.json.compiled", ours)
	compile("the sample, as if this build had made it", nil, true, "111")
	put("state.json.compiled", string(sample))
	compile("another build's", nil, false, "111")
	put("lib.pi", strings.Replace(library, "111", "222", 1))
	compile("a changed include", nil, false, "222")
	compile("another constant", map[string]string{"most": "333"}, false, "333")
	put("state.json.compiled", "{")
	compile("a damaged file", nil, false, "222")
}
