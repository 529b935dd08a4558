package resolver_test

import (
	"strings"
	"testing"

	"continuum/lang"
	"continuum/resolver"
)

// ruleOn compiles entities and one rule about E.
func ruleOn(t *testing.T, entities, expression string) *resolver.Policy {
	t.Helper()
	compiled, err := lang.Compile("p.pi", []byte(entities+"\nconstraint R { rule: E must satisfy "+expression+"\n}"), lang.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return resolver.New(compiled)
}

// A verdictOn is a document, the status of the one rule, and words of its evaluation.
type verdictOn struct {
	document string
	status   resolver.Status
	words    string
}

const (
	holds     = resolver.Satisfied
	broken    = resolver.Violated
	suspended = resolver.Suspended
)

// expectVerdicts judges each document three times, since a decoder learns from those before.
func expectVerdicts(t *testing.T, policy *resolver.Policy, options resolver.Options, cases ...verdictOn) {
	t.Helper()
	r := policy.NewResolver()
	options.Entity = "E"
	for range 3 {
		for _, c := range cases {
			resolutions, err := r.Resolve([]byte(c.document), options)
			if err != nil {
				t.Fatalf("%s: %v", c.document, err)
			}
			if got, why := resolutions[0].Results[0].Status, resolutions[0].Evaluation(0); got != c.status || !strings.Contains(why, c.words) {
				t.Fatalf("%s\n got %v: %s\nwant %v: %s", c.document, got, why, c.status, c.words)
			}
		}
	}
}

func TestOneOrMany(t *testing.T) {
	expectVerdicts(t, ruleOn(t, `entity E { grants: one_or_many(Grant) = {} }  entity Grant { actions: one_or_many(text) = "none" }`,
		`none(grants, "*" in .actions)`), resolver.Options{},
		verdictOn{`{}`, holds, ""},
		verdictOn{`{"grants": {"actions": "get"}}`, holds, ""},
		verdictOn{`{"grants": {"actions": "*"}}`, broken, ""},
		verdictOn{`{"grants": [{"actions": "get"}, {"actions": ["put", "*"]}]}`, broken, "grants[1]"},
		verdictOn{`{"grants": {"actions": {"all": true}}}`, suspended, "is an object, which is not text, or a list of such"},
		verdictOn{`{"grants": 3}`, suspended, "grants is 3"})
}

func TestEither(t *testing.T) {
	expectVerdicts(t, ruleOn(t, `entity E { port: either(integer(1 .. 99), text, Port, sequence(Port)) = 80 }  entity Port { n: integer }`,
		`(port.number ?? port.map?.n ?? 1) != 22 and port.text != "ssh" and none(port.list ?? [], .n == 22)`), resolver.Options{},
		verdictOn{`{}`, holds, ""},
		verdictOn{`{"port": "22"}`, holds, ""},
		verdictOn{`{"port": 22}`, broken, ""},
		verdictOn{`{"port": "ssh"}`, broken, `port.text is "ssh"`},
		verdictOn{`{"port": {"n": 22}}`, broken, ""},
		verdictOn{`{"port": [{"n": 22}]}`, broken, ""},
		verdictOn{`{"port": {}}`, suspended, "port.map.n is missing"},
		verdictOn{`{"port": 100}`, suspended, "outside its declared type"},
		verdictOn{`{"port": 2.5}`, suspended, "port is 2.5"},
		verdictOn{`{"port": true}`, suspended, "text, an object or a list"})
}

func TestAnyIsNilOnlyWhenAbsent(t *testing.T) {
	expectVerdicts(t, ruleOn(t, `entity E { on: map(any) = {}  debug: optional any }`, `"push" not in on and debug == nil`), resolver.Options{},
		verdictOn{`{"on": {"a": [1], "b": 1e999, "c": "x", "d": true}}`, holds, ""},
		verdictOn{`{"on": {"push": null}}`, broken, `{"push": null}`},
		verdictOn{`{"debug": null}`, broken, ""},
		verdictOn{`{"debug": false}`, broken, ""})
}

func TestAFlawInAnElementMattersOnlyWhereItIsRead(t *testing.T) {
	expectVerdicts(t, ruleOn(t, `entity E { items: sequence(Item) }  entity Item { type: text  size: integer(0 .. 9)  tags: sequence(text) = [] }`,
		`all(filter(items, .type == "a"), .size != 5 and len(.tags) < 3)`), resolver.Options{},
		verdictOn{`{"items": [{"type": "b", "size": "big", "tags": [1]}, {"type": "a", "size": 1}]}`, holds, ""},
		verdictOn{`{"items": [{"type": "b", "size": 10}, {"type": "a", "size": 5}]}`, broken, ""},
		verdictOn{`{"items": [{"type": "b"}, {"type": "a"}]}`, suspended, "items[1].size is missing"},
		verdictOn{`{"items": [{"type": "b", "size": 11}, {"type": "a", "size": 10}]}`, suspended, "items[1].size = 10 is outside"},
		verdictOn{`{"items": [{"type": "a", "size": 1, "tags": ["x", 1]}]}`, suspended, "items[0].tags[1] is 1"},
		verdictOn{`{"items": [{"size": 1}]}`, suspended, "items[0].type is missing"},
		verdictOn{`{"items": [7]}`, suspended, "items[0] is 7"})
}

func TestShapesThatCannotBeReadAreRefused(t *testing.T) {
	for _, c := range [][3]string{
		{"either(text)", "true", "at least two"},
		{"either(text, timestamp)", "true", "cannot tell them apart"},
		{"either(scalar, integer)", "true", "cannot tell them apart"},
		{"either(optional text, integer)", "true", "cannot be optional"},
		{"either(any, integer)", "true", "several shapes"},
		{"either(text, Missing)", "true", "no entity named Missing"},
		{"either(text, E)", "true", "contain itself"},
		{"one_or_many(sequence(text))", "true", "cannot hold a list"},
		{"either(text, integer) = true", "true", "does not fit"},
		{"either(text, integer)", `x == "a"`, ".text or .number"},
		{"either(text, integer)", `x.list != nil`, ".text or .number"},
		{"any", `x == x`, "can only be present"},
		{"any", `x > 1`, "can only be present"},
	} {
		_, err := lang.Compile("p.pi", []byte("entity E { x: "+c[0]+" }\nconstraint R { rule: E must satisfy "+c[1]+" }"), lang.Options{})
		if err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s, %s: got %v, want %q", c[0], c[1], err, c[2])
		}
	}
}
