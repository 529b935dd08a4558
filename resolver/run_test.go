package resolver_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"continuum/lang"
	"continuum/resolver"
)

const joinedEntities = `entity E when kind == "E" {
	kind: text  name: text = ""  space: optional text  n: number = 0  hosts: sequence(text) = []  labels: map(text) = {}  rules: sequence(Rule) = []
}
entity Rule { host: text }
entity Class when kind == "Class" { kind: text  name: text }`

func sourceOf(i int) resolver.Source { return resolver.Source{File: "all.jsonl", Line: i + 1} }

// judgeRun resolves documents as one run, and calls visit with the resolution of each E.
func judgeRun(t *testing.T, policy *resolver.Policy, run *resolver.Run, documents []string, visit func(int, *resolver.Resolution)) {
	t.Helper()
	for i, document := range slices.Backward(documents) {
		_ = run.Add([]byte(document), resolver.Options{Source: sourceOf(i)}) // some are bad on purpose
	}
	r := policy.NewResolver()
	for i, document := range documents {
		if resolutions, _ := r.Resolve([]byte(document), resolver.Options{Run: run, Source: sourceOf(i)}); len(resolutions) > 0 {
			visit(i, &resolutions[0])
		}
	}
}

func TestJoins(t *testing.T) {
	const (
		uniqueHost = `none(others(E), any(.hosts, # in hosts))`
		hasClass   = `name in map(every(Class), .name)`
		shop, blog = `{"kind": "E", "name": "a", "hosts": ["www", "shop"]}`, `{"kind": "E", "hosts": ["blog"]}`
	)
	for _, c := range []struct {
		expression string
		documents  []string
		status     resolver.Status
		words      string
	}{
		{uniqueHost, []string{shop}, holds, ""},
		{uniqueHost, []string{shop, blog}, holds, ""},
		{uniqueHost, []string{shop, blog, `{"kind": "E", "hosts": ["shop"]}`}, broken, `hosts[1] | hosts[1] = "shop" is also at hosts[0] in all.jsonl:3`},
		{uniqueHost, []string{shop, `{"kind": "E", "hosts": 1}`, shop}, broken, "all.jsonl:3"},
		{uniqueHost, []string{shop, `{"kind": "E", "hosts": 1}`}, suspended, "hosts in all.jsonl:2 is missing, mistyped"},
		{uniqueHost, []string{shop, `{"kind": "E", "Hosts": ["shop"]}`}, suspended, "all.jsonl:2"},
		{uniqueHost, []string{shop, `{"kind": `}, suspended, "all.jsonl:2 could not be read"},
		{uniqueHost, []string{shop, `{"Kind": "E"}`}, suspended, "cannot tell whether all.jsonl:2 is a E"},
		{`name not in map(others(E), .name)`, []string{shop, blog, shop}, broken, `name = "a" is also at name in all.jsonl:3`},
		{`none(others(E), .name == name)`, []string{shop, shop}, broken, `name | name = "a" is also at name in all.jsonl:2`},
		{hasClass, []string{shop, `{"kind": "Class", "name": "a"}`}, holds, ""},
		{hasClass, []string{shop, `{"kind": "Class", "name": "b"}`}, broken, `name | name = "a" is not in`},
		{`any(every(Class), .name == name)`, []string{shop}, broken, `name | name: there is no Class for which .name == name (with name = "a")`},
		{`len(every(Rule)) == 0`, []string{shop}, suspended, `Rule has no "when" or "in"`},
	} {
		policy := ruleOn(t, joinedEntities, c.expression)
		judgeRun(t, policy, policy.NewRun(), c.documents, func(i int, r *resolver.Resolution) {
			if got := findingsOf(r); i == 0 && (r.Results[0].Status != c.status || !strings.Contains(got, c.words)) {
				t.Errorf("%s on %s\n got %v: %s\nwant %v: %s", c.expression, c.documents, r.Results[0].Status, got, c.status, c.words)
			}
		})
	}
}

func TestAJoinWithNoRunNeverPasses(t *testing.T) {
	for _, expression := range []string{`none(others(E), .name == name)`, `name == "" or len(every(Class)) > 0`, `name not in map(others(E), .name)`} {
		expectVerdicts(t, ruleOn(t, joinedEntities, expression), resolver.Options{}, verdictOn{`{"kind": "E"}`, suspended, "needs the other documents of a run"})
	}
}

func TestJoinsThatMakeNoSenseAreRefused(t *testing.T) {
	for source, words := range map[string]string{
		`entity E { n: integer  let a = every(F) }`:                                      "no entity named F",
		`entity E { ns: sequence(integer)  let a = every(ns, 1) }`:                       "write all(",
		`entity E when len(every(E)) > 0 { n: integer }`:                                 "when sees one document",
		`entity E { n: integer  let a = previous(len(every(E))) }`:                       "cannot read other documents",
		`entity E { n: integer  let a = len(others(E))  let b = all(every(E), .a > 0) }`: "about the document being judged",
	} {
		_, err := lang.Compile("p.pi", []byte(source+"\nconstraint R { rule: E must satisfy true }"), lang.Options{})
		if err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%s: got %v, want %q", source, err, words)
		}
	}
}

func TestAJoinShowsNoSecretOfAnotherDocument(t *testing.T) {
	policy := ruleOn(t, joinedEntities, `none(others(E), .n == n and .name != name)`)
	run := policy.NewRun()
	run.Redact = func(document []byte) []byte { return []byte(strings.ReplaceAll(string(document), "hunter2", "hidden")) }
	judgeRun(t, policy, run, []string{`{"kind": "E", "name": "a"}`, `{"kind": "E", "name": "hunter2"}`}, func(i int, r *resolver.Resolution) {
		if i > 0 {
			return
		}
		if r.JoinsSecrets() {
			r.Conceal(r.Snapshot)
		}
		if words := r.Evaluation(0) + findingsOf(r); strings.Contains(words, "hunter2") || !strings.Contains(words, "hidden") {
			t.Errorf("got %s", words)
		}
	})
}

// Each condition is about an element o, and the fields of the document as me's.
var joinConditions = []string{
	`o.name == me.name`, `me.space == o.space and o.n == me.n`, `not (o.name != me.name or o.n > 1)`, `o.labels == me.labels and o.name != me.name`,
	`me.name in o.hosts`, `o.name in me.hosts and o.space == me.space`, `any(o.hosts, # in me.hosts)`, `any(me.hosts, # in o.hosts) and o.n != 1`,
	`any(o.rules, let r = #; any(me.rules, .host == r.host))`, `any(me.hosts, # in map(o.rules, .host))`, `me.name in o.labels`,
	`all(me.hosts, # in o.hosts)`, `all(o.hosts, # in me.hosts)`, `not all(o.hosts, # not in me.hosts)`, `not none(o.rules, .host == me.name)`,
	`all(me.rules, let r = #; all(o.hosts, # == r.host))`, `all(me.hosts, let h = #; any(o.rules, .host == h and o.n > 0))`,
	`all(o.rules, let r = #; any(me.hosts, # == r.host))`, `all(o.hosts, let h = #; all(me.hosts, # == h))`, `o.name == me.name or o.n == me.n`,
}

func randomDocuments(count int) []string {
	random := rand.New(rand.NewPCG(1, 2))
	word := func() string { return fmt.Sprintf(`"%c"`, 'a'+random.IntN(9)) }
	some := func(format string) string {
		items := make([]string, random.IntN(3))
		for i := range items {
			items[i] = fmt.Sprintf(format, word())
		}
		return strings.Join(items, ",")
	}
	documents := make([]string, count)
	for i := range documents {
		documents[i] = fmt.Sprintf(`{"kind": "E", "name": %s, "space": %s, "n": %s, "hosts": [%s], "rules": [%s], "labels": {%s: "x"}}`,
			word(), []string{"null", `"a"`}[random.IntN(2)], []string{"0", "-0.0", "1", "1.0", "1.5"}[random.IntN(5)], some("%s"), some(`{"host": %s}`), word())
	}
	return documents
}

// "(c) == true" hides a condition from the index, so the two sides of each rule are worked out in different ways.
func TestAnIndexChangesNoResult(t *testing.T) {
	documents := randomDocuments(20)
	for _, condition := range joinConditions {
		var same []string
		for _, loop := range []string{"count(XS, C)", "any(XS, C)", "one(XS, C)", "all(XS, not (C))", "map(filter(XS, C), .name)", "(findIndex(XS, C) ?? -1)", `(find(XS, C)?.name ?? "")`} {
			same = append(same, strings.Replace(loop, "C", "let o = #; "+condition, 1)+" == "+strings.Replace(loop, "C", "let o = #; ("+condition+") == true", 1))
		}
		rule := strings.Join(same, " and ")
		for _, list := range []string{"others(E)", "every(E)", "filter(every(E), .n < 9)"} {
			policy := ruleOn(t, joinedEntities, strings.NewReplacer("XS", list, "me.", "").Replace(rule))
			judgeRun(t, policy, policy.NewRun(), documents, func(i int, r *resolver.Resolution) {
				if r.Verdict != resolver.Passed {
					t.Fatalf("%s over %s, for %s: %s", condition, list, documents[i], r.Evaluation(0))
				}
			})
		}
		nested := ruleOn(t, strings.Replace(joinedEntities, "entity E ", "entity E { all: sequence(F) }\nentity F ", 1),
			"all(all, let me = #; "+strings.ReplaceAll(rule, "XS", "all")+")")
		expectVerdicts(t, nested, resolver.Options{},
			verdictOn{`{"all": [` + strings.Join(documents, ",") + `]}`, holds, ""},
			verdictOn{`{"all": [` + strings.Join(documents[2:], ",") + `]}`, holds, ""})
	}
}

// A quadratic search would run out of steps.
func TestASearchInALoopIsNotQuadratic(t *testing.T) {
	files := make([]string, 20_000)
	for i := range files {
		files[i] = fmt.Sprintf(`{"file": "pkg%d/f%d%s.go"}`, i/2, i, []string{"", "_test"}[i%2])
	}
	const entities = `fn among(x: text, xs: sequence(text)) = x in xs
		entity E { files: sequence(File)  let tested = map(filter(files, .file endsWith "_test.go"), .dir) }
		entity File { file: text  let dir = file[:lastIndexOf(file, "/")] }`
	for _, expression := range []string{
		`all(files, let f = #; any(files, .dir == f.dir and .file endsWith "_test.go"))`,
		`all(files, .dir in tested)`,
		`all(files, among(.dir, tested))`,
	} {
		r := resolve(t, ruleOn(t, entities, expression), `{"files": [`+strings.Join(files, ",")+`, {"file": "new/a.go"}]}`, "")
		if got := findingsOf(r); r.Verdict != resolver.Failed || !strings.HasPrefix(got, "entity_state.files[20000].file |") {
			t.Errorf("%s: got %v: %.300s", expression, r.Verdict, got)
		}
	}
}
