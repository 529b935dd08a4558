package lang_test

import (
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"continuum/lang"
	"continuum/lang/format"
	"continuum/lang/ir"
	"continuum/lang/program"
	"continuum/resolver"
	"continuum/resolver/analysis"
	"continuum/resolver/trace"
)

const org = `const cap = 10
const teams: sequence(text) = ["shop"]
fn small(n: integer) = n <= cap
entity Pod when kind == "Pod" { kind: text  name: text  replicas: integer = 1  mounts: sequence(Mount) = [] }
entity Mount { host: boolean = false }
constraint Few { rule: Pod must satisfy small(replicas) }
constraint NoHost { rule: Pod must satisfy none(mounts, .host) }
`

const floor = `arbiter Platform { never_acceptable: ["constraint_removal", "threshold_relaxation"] }`

func libraries() lang.Options {
	files := fstest.MapFS{}
	for name, text := range map[string]string{
		"org.pi": org, "floor.pi": org + floor, "bounded.pi": org + "arbiter A { may_rise_to: { cap: 20 } }",
		"team.pi": `use "floor.pi"`, "loop.pi": `use "p.pi"`, "owners.json": `{"cart": "shop"}`, "holes.json": `{"old": null}`,
		"idle.pi": header + arbiter + "entity E { n: integer } constraint C { priority: low rule: E.n must equal 1 on_violation: warn }",
	} {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return lang.Options{Files: files, CheckFloor: analysis.CheckFloor}
}

// compileTwice returns a policy as it is after a trip through its IR, as a state keeps it.
func compileTwice(t *testing.T, source string) *program.Program {
	t.Helper()
	compiled, err := lang.Compile("p.json", []byte(encode(t, "p.pi", source, libraries())), lang.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return compiled
}

// outcomes lists each constraint that is not satisfied, with its status.
func outcomes(t *testing.T, compiled *program.Program, document string, options resolver.Options) string {
	t.Helper()
	resolutions, err := resolver.New(compiled).Resolve([]byte(document), options)
	if err != nil || len(resolutions) == 0 {
		t.Fatalf("%s: %d resolutions, %v", document, len(resolutions), err)
	}
	var found []string
	for i := range resolutions {
		r := &resolutions[i]
		for n, result := range r.Results {
			if r.Waiver(n) != nil {
				found = append(found, r.Constraint(n).Name+" waived")
			} else if result.Status != resolver.Satisfied {
				found = append(found, r.Constraint(n).Name+" "+result.Status.String())
			}
		}
	}
	return strings.Join(found, ", ")
}

func TestAUsedPolicyKeepsItsOwnNamesAndTakesEveryFormOfDocument(t *testing.T) {
	compiled := compileTwice(t, `use "org.pi"
		const cap = 1000
		fn small(n: text) = n == ""
		entity Pod when kind == "Pod" { kind: text  replicas: integer = 1 }
		constraint Few { rule: Pod must satisfy replicas < cap }
		constraint Named { rule: org.Pod must satisfy not small(name) and org.small(replicas - 5) and replicas != org.cap }
		constraint Some { rule: org.Pod.replicas must remain <= org.cap }`)
	const state = `{"kind": "Pod", "name": "a", "replicas": 2000}`
	const want = "Few violated, org.Few violated, Named violated, Some violated"
	for document, entity := range map[string]string{
		state + " ": "Pod",
		`{"trigger_type": "event", "entity": "Pod", "entity_state": ` + state + `}`: "",
		`{"entity_state": ` + state + `, "trigger_type": "event", "entity": "Pod"}`: "Pod",
	} {
		if got := outcomes(t, compiled, document, resolver.Options{Entity: entity}); got != want {
			t.Errorf("%s: got %s, want %s", document, got, want)
		}
	}
	if got := outcomes(t, compiled, `{"kind": "Pod", "name": "a", "replicas": 12}`, resolver.Options{}); got != "org.Few violated, Some violated" {
		t.Errorf("by when: got %s", got)
	}
}

func TestAWaiverCoversOnlyWhatItNamesUntilItExpires(t *testing.T) {
	compiled := compileTwice(t, `use "org.pi" { waive NoHost when name in teams until "2030-01-31" because "metrics" }
		const teams = ["exporter"]`)
	const bad = `"kind": "Pod", "mounts": [{"host": true}]`
	expiry := time.Date(2030, 1, 31, 0, 0, 0, 0, time.UTC)
	before := expiry.Add(-time.Second)
	for _, c := range []struct {
		document string
		now      time.Time
		want     string
	}{
		{`{"name": "exporter", ` + bad + `}`, before, "org.NoHost waived"},
		{`{"name": "exporter", "replicas": 11, ` + bad + `}`, before, "org.Few violated, org.NoHost waived"},
		{`{"name": "exporter", "kind": "Pod"}`, before, ""},
		{`{"name": "shop", ` + bad + `}`, before, "org.NoHost violated"},
		{`{` + bad + `}`, before, "org.NoHost violated"},
		{`{"name": "exporter", ` + bad + `}`, expiry, "org.NoHost violated"},
		{`{"name": "exporter", ` + bad + `}`, time.Time{}, "org.NoHost violated"},
		{`{"trigger_type": "event", "entity": "Pod", "timestamp": "2020-01-01T00:00:00Z", "entity_state": {"name": "exporter", ` + bad + `}}`, expiry, "org.NoHost violated"},
	} {
		if got := outcomes(t, compiled, c.document, resolver.Options{Now: c.now}); got != c.want {
			t.Errorf("%s at %v: got %q, want %q", c.document, c.now, got, c.want)
		}
	}
	for now, want := range map[time.Time]string{before: "waived until 2030-01-31: metrics", expiry: "expired on 2030-01-31 (metrics)"} {
		resolutions, _ := resolver.New(compiled).Resolve([]byte(`{"name": "exporter", `+bad+`}`), resolver.Options{Now: now})
		if got := trace.Text(&resolutions[0]); !strings.Contains(got, want) {
			t.Errorf("the trace lacks %q:\n%s", want, got)
		}
	}
}

func TestMistakesInAUseAreRefused(t *testing.T) {
	for source, want := range map[string]string{
		`use "floor.pi" { set cap = 11 }`:                         "threshold_relaxation of Few",
		`use "team.pi" { set floor.cap = 11 }`:                    "never_acceptable",
		`use "bounded.pi" { set cap = 21 }`:                       "may_rise_to",
		`use "floor.pi" { waive Few because "x" }`:                "cannot be waived",
		`use "team.pi" { waive Few because "x" }`:                 "floor.Few cannot be waived",
		`use "org.pi" { set cab = 1 }`:                            "did you mean cap?",
		`use "org.pi" { set teams = [1] }`:                        "does not fit teams",
		`use "org.pi" { set cap = 1  set cap = 2 }`:               "set twice",
		`use "org.pi" { waive Fev because "x" }`:                  "did you mean Few?",
		`use "org.pi" { waive Few when name == "a" }`:             "because",
		`use "org.pi" { waive Few because " " }`:                  "needs a reason",
		`use "org.pi" { waive Few until "soon" because "x" }`:     "not a date",
		`use "org.pi" use "org.pi"`:                               "already declared",
		`use "org.pi" as Org`:                                     "snake_case",
		`use "loop.pi"`:                                           "circular use",
		`use "idle.pi"`:                                           "enforces none",
		`use "/etc/org.pi"`:                                       "relative",
		`use "pack:dockerfil"`:                                    "did you mean dockerfile?",
		"const a = 1\nuse \"org.pi\"":                             "top of the file",
		`use "org.pi" map M { target: org.Pod.name maps_to: "" }`: "cannot target",
		`include "org.pi"` + "\n" + header + arbiter:              `write use "org.pi"`,
	} {
		t.Run(source, func(t *testing.T) { wantError(t, "p.pi", source, libraries(), want) })
	}
	options := libraries()
	options.Set = map[string]string{"team.floor.cap": "11"}
	wantError(t, "p.pi", `use "team.pi"`, options, "never_acceptable")
	options.Set, options.CheckFloor = nil, nil
	wantError(t, "p.pi", `use "floor.pi" { set cap = 5 }`, options, "CheckFloor")
	compileTwice(t, `use "floor.pi" { set cap = 2 + 3 } use "bounded.pi" { set cap = 20 }`)
}

func TestAnImportMustReadWhatItsLibraryReads(t *testing.T) {
	const entities = `entity Pod when kind == "Pod" { kind: text  cs: sequence(C) from "spec.cs" = []  spare: text = "" }
		entity C { root: boolean from "sc.root" = false }` + "\n"
	source := func(old, changed string) string {
		return "domain lib { audit_interval: 1 day }\n" + entities +
			"constraint R { priority: low  rule: Pod must satisfy none(cs, .root)  on_violation: warn }\n" +
			"domain mine { audit_interval: 1 day  imports: [lib.R] }\n" + strings.Replace(entities, old, changed, 1) + arbiter
	}
	for _, change := range [][2]string{
		{` from "spec.cs"`, ""}, {` from "sc.root"`, ""}, {"= false", "= true"}, {`"Pod"`, `"pod"`}, {"kind: text", `kind: text from "type"`},
		{`root: boolean from "sc.root" = false`, "let root = false"},
	} {
		wantError(t, "p.pi", source(change[0], change[1]), lang.Options{}, "differs in")
	}
	encode(t, "p.pi", source(`spare: text = ""`, `spare: text from "other"`), lang.Options{})
}

func TestDiffSeesThroughFunctionsAndUses(t *testing.T) {
	const waive = `use "org.pi" { waive Few when name in legacy until "2030-01-31" because "x" } const legacy = ["a"]`
	const versions = `entity E { v: text } constraint C { rule: E must satisfy version(v) >= version("1.9.0") }`
	for _, c := range []struct {
		old, next string
		want      analysis.Class
		ruling    analysis.Ruling
	}{
		{org, strings.Replace(org, "n <= cap", "n <= cap + 1", 1), analysis.Relaxation, analysis.Review},
		{org, strings.Replace(org, "n <= cap", "n < cap", 1), analysis.Tightening, analysis.Accepted},
		{`use "org.pi"`, `use "org.pi" { set cap = 11 }`, analysis.Relaxation, analysis.Review},
		{`use "org.pi"`, waive, analysis.ConstraintRemoval, analysis.Review},
		{waive, strings.Replace(waive, "2030", "2031", 1), analysis.ConstraintRemoval, analysis.Review},
		{waive, strings.Replace(waive, `["a"]`, `["a", "b"]`, 1), analysis.ConstraintRemoval, analysis.Review},
		{waive, strings.Replace(waive, "2030", "2029", 1), analysis.Tightening, analysis.Accepted},
		{versions, strings.Replace(versions, "1.9.0", "1.8.0", 1), "", analysis.Review},
	} {
		report := analysis.Compare(compileTwice(t, c.old), compileTwice(t, c.next))
		if report.Ruling != c.ruling || c.want != "" && report.Changes[0].Class != c.want {
			t.Errorf("%s: got %v, want %s, %s", c.next, report, c.want, c.ruling)
		}
	}
}

func TestConstantsAreTypedWorkedOutOrRead(t *testing.T) {
	const source = `const owners: map(text) from "owners.json"
		const kib = 1024
		fn times(n: integer) = n * kib
		const limit = times(kib) + len(owners)
		const closed: sequence(Span) = [{low: 1}]
		entity Span { low: integer  high: integer = 1023 }
		entity E { port: integer }
		constraint Open { rule: E must satisfy none(closed, .low <= port and port <= .high) and owners["cart"] == "shop" }`
	compiled := compileTwice(t, source)
	if got := string(ir.AppendJSON(nil, compiled.Scope.Constants["limit"])); got != "1048577" {
		t.Errorf("limit = %s", got)
	}
	if got := outcomes(t, compiled, `{"port": 22}`, resolver.Options{Entity: "E"}); got != "Open violated" {
		t.Errorf("got %q", got)
	}
	options := libraries()
	options.Set = map[string]string{"closed": "[{high: 1}]"}
	wantError(t, "p.pi", source, options, "lacks low")
	wantError(t, "p.pi", `const banned: map(text) from "holes.json"`, libraries(), `"/old" is null`)
	options.Set, options.QuotesOnlyProse = nil, true
	wantError(t, "p.pi", source, options, "sent as text")
}

func TestUsesAndFunctionsAreLaidOut(t *testing.T) {
	const want = `use "org.pi" as org {
    set   cap = 2 * 3
    waive Few when name == "a" until "2030-01-31" because "x"
}

const teams: sequence(text) = []
fn twice(n: integer, unit: optional text) = n * 2
`
	got, err := format.PiScript("p.pi", []byte(strings.NewReplacer("    ", "", "   ", " ", " * ", "*", ", ", ",").Replace(want)))
	if err != nil || string(got) != want {
		t.Errorf("got %v:\n%s", err, got)
	}
}
