package lang_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"

	"continuum/lang"
	"continuum/lang/ir"
)

const (
	header  = "domain shop { audit_interval: 1 day }\n"
	arbiter = "arbiter Owners { never_acceptable: [\"constraint_removal\"] }\n"
)

func encode(t testing.TB, name, source string, options lang.Options) string {
	t.Helper()
	compiled, err := lang.Compile(name, []byte(source), options)
	if err != nil {
		t.Fatal(err)
	}
	text, err := ir.Encode(compiled.IR)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func wantError(t *testing.T, name, source string, options lang.Options, want string) {
	t.Helper()
	if _, err := lang.Compile(name, []byte(source), options); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %.400v, want an error with %q", err, want)
	}
}

func examples(t testing.TB) []string {
	paths, _ := filepath.Glob("../examples/*/*.pi")
	if len(paths) == 0 {
		t.Fatal("no examples")
	}
	return paths
}

func TestIRReadsBackAsItWasWritten(t *testing.T) {
	for _, path := range examples(t) {
		compiled, err := lang.CompileFile(filepath.Base(path), lang.Options{Files: os.DirFS(filepath.Dir(path))})
		if err != nil {
			t.Fatal(err)
		}
		first, _ := ir.Encode(compiled.IR)
		if second := encode(t, "policy.json", string(first), lang.Options{}); second != string(first) {
			t.Errorf("%s: IR changed on loading:\n%s", path, second)
		}
	}
}

func TestFilesAsPeopleSaveThemCompileAlike(t *testing.T) {
	clean := header + "entity Order {\n\ttotal: number // é\n\tlet big = total > 1 and\n\t\ttotal < 9\n}\n" + arbiter
	utf16, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)
	want := encode(t, "p.pi", clean, lang.Options{})
	for name, source := range map[string]string{
		"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "CR": strings.ReplaceAll(clean, "\n", "\r"),
		"BOM": "\ufeff" + clean, "UTF-16": utf16, "no-break spaces": strings.ReplaceAll(clean, "\t", "\u00a0"),
	} {
		if got := encode(t, "p.pi", source, lang.Options{}); got != want {
			t.Errorf("%s gives another IR:\n%s", name, got)
		}
	}
	wantError(t, "p.pi", strings.Replace(clean, "é", "\xe9", 1), lang.Options{}, "p.pi:3:19: this file is not UTF-8")
	wantError(t, "p.pi", utf16[2:], lang.Options{}, "not UTF-8")
	wantError(t, "p.pi", "```\n"+clean+"```\n", lang.Options{}, "code fence")
	wantError(t, "p.pi", "// nothing\n", lang.Options{}, "has no domain")
}

func TestWhereAnExpressionEnds(t *testing.T) {
	for source, want := range map[string]string{
		"rule: E must satisfy a > 1 priority: low":                     "a > 1",
		"rule: E must satisfy a > 1 ? b : b priority: low":             "a > 1 ? b : b",
		"rule: E must satisfy a > 1 or // why\n b\n priority: low":     "a > 1 or b",
		"rule: E must satisfy (b\n or b)\n priority: low":              "(b or b)",
		"priority: low rule: E must satisfy {x: 1}.x == a":             "{x: 1}.x == a",
		"priority: low rule: E must satisfy let c = a; c > 1":          "let c = a; c > 1",
		"priority: low rule: E must satisfy if b { b } else { b }":     "if b { b } else { b }",
		"priority: low rule: E must satisfy b escalation { }":          "b",
		"priority: low rule: E must satisfy 'a}' != `//` and b /* */ ": "'a}' != `//` and b",
	} {
		compiled, err := lang.Compile("p.pi", []byte(header+arbiter+"entity E { a: integer b: boolean }\n"+
			"constraint C { on_violation: warn "+source+"}"), lang.Options{})
		if err != nil {
			t.Errorf("%s: %v", source, err)
		} else if got := compiled.IR.Constraints[0].Value.Rule.Expression.Text; got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}

func TestKeywordsAreNotReserved(t *testing.T) {
	fields := "text rule count priority entity domain map key from optional when const include enforce within escalation"
	source := header + arbiter + "entity E {\n" + strings.ReplaceAll(fields+" ", " ", ": integer\n") + "}\n" +
		"constraint C { priority: low on_violation: warn rule: E must satisfy 0 < " + strings.ReplaceAll(fields, " ", " +\n") + "\n}"
	if got := encode(t, "p.pi", source, lang.Options{}); !strings.Contains(got, `"optional": "integer"`) || !strings.Contains(got, "within + escalation") {
		t.Errorf("got %s", got)
	}
}

func TestSetReplacesAConstantWhereverItIsUsed(t *testing.T) {
	source := header + arbiter + `const cap = 5 const same = cap const city = "Oslo" const zones = ["a"]
		entity E { n: integer(0 .. cap) = cap }
		constraint C { priority: low on_violation: warn rule: E.n must remain < same }`
	got := encode(t, "p.pi", source, lang.Options{Set: map[string]string{"cap": "9", "city": "New York", "zones": `["b", "c"]`}})
	for _, want := range []string{`"integer(0..9)"`, `"n": 9`, `"value": 9`, `"New York"`, `"c"`} {
		if !strings.Contains(got, want) {
			t.Errorf("no %s in %s", want, got)
		}
	}
	wantError(t, "p.pi", source, lang.Options{Set: map[string]string{"cpa": "9"}}, "did you mean cap?")
	wantError(t, "p.pi", source, lang.Options{Set: map[string]string{"cap": "many"}}, "a value like its own, 5")
	wantError(t, "p.pi", source, lang.Options{Set: map[string]string{"cap": "1 const x = 2"}}, "a value like its own")
	wantError(t, "p.pi", source, lang.Options{Set: map[string]string{"cap": "2.5"}}, "whole number")
	wantError(t, "p.json", got, lang.Options{Set: map[string]string{"cap": "9"}}, "already applied")
}

func TestIncludes(t *testing.T) {
	file := func(text string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(text)} }
	options := lang.Options{Files: fstest.MapFS{
		"lib/base.pi": file(`domain base { audit_interval: 1 day } const cap = 5 entity E { n: integer }
			constraint Cap { priority: low on_violation: warn rule: E must satisfy n < cap }`),
		"lib/team.pi": file(`include "base.pi" domain team { audit_interval: 1 day imports: [base.Cap] } entity E { n: integer }`),
		"lib/bad.pi":  file("domain bad { audit_interval: 0 days }"),
		"ring.pi":     file(`include "p.pi" domain ring { audit_interval: 1 day }`),
	}}
	got := encode(t, "p.pi", `include "lib/team.pi" include "lib/base.pi"
		domain shop { audit_interval: 1 day imports: [team.Cap] } entity E { n: integer }`+arbiter, options)
	if !strings.Contains(got, `"imported_from": "base"`) || !strings.Contains(got, `"cap": 5`) {
		t.Errorf("got %s", got)
	}
	for include, want := range map[string]string{
		"lib/bad.pi": "lib/bad.pi:1:30: a duration", "ring.pi": "circular include", "none.pi": `cannot read "none.pi"`,
		"/etc/x.pi": "relative to this one", "notes.txt": "a .pi file",
	} {
		wantError(t, "p.pi", fmt.Sprintf("include %q\n", include)+header+arbiter, options, want)
	}
	wantError(t, "p.pi", `include "../x.pi" `+header+arbiter, lang.Options{Files: os.DirFS(t.TempDir())}, "outside the root")
	wantError(t, "p.pi", header+`include "lib/base.pi" `+arbiter, options, "before the first domain")
	wantError(t, "p.pi", `include "lib/base.pi" `+header+arbiter, lang.Options{}, "no files can be read")
}

func TestAnIRFileIsCheckedAsStrictlyAsSource(t *testing.T) {
	good := encode(t, "p.pi", header+arbiter+`entity E { n: integer }
		constraint C { priority: low on_violation: warn rule: E.n must equal 1 } enforce { entity: E constraints: [C] }`, lang.Options{})
	for _, c := range [][3]string{
		{`"ir_version": 1`, `"ir_version": 2`, "version 2"},
		{`"escalation"`, `"escalatoin"`, "unknown object member"},
		{`"equality_rule"`, `"vague_rule"`, "not a kind of rule"},
		{`"value": 1` + "\n", `"value": 1, "op": "!="`, `cannot have "op"`},
		{`"value": 1` + "\n", `"value": null`, `needs "value"`},
		{`"E.n"`, `"E.m"`, `p.json:19:16: E has no field "m"`},
		{`"integer"`, `"sequence(("`, "not a type"},
		{`"integer"`, `null`, "is null"},
		{`"warn"`, `"warn", "warn"`, "given twice"},
		{`"low"`, `3`, "expected a string"},
		{`"shop"`, `"shop\nforged"`, "snake_case"},
		{`"maps": {}`, `"maps": {}, "maps": {}`, "duplicate"},
		{`"domain"`, `"entity"`, "name the policy first"},
	} {
		wantError(t, "p.json", strings.Replace(good, c[0], c[1], 1), lang.Options{}, c[2])
	}
}

func numbered(n int, format string) string {
	var out bytes.Buffer
	for i := range n {
		fmt.Fprintf(&out, format, i, i+1)
	}
	return out.String()
}

func TestLimitsAreNamed(t *testing.T) {
	for want, body := range map[string]string{
		"limit of 8 MiB":             "/*" + strings.Repeat(" ", lang.MaxSourceBytes),
		"limit of 2000000 words":     strings.Repeat("1 ", 2_000_001),
		"limit of 250000 words":      "const c = [" + strings.Repeat("1,", 125_001) + "]",
		"limit of 10000 constraints": numbered(10_001, "constraint C%[1]d {}\n"),
		"limit of 4096 fields":       "entity E {" + numbered(4097, "f%[1]d: text ") + "}",
		"brackets are nested":        "entity E { f: " + strings.Repeat("sequence(", 2000) + " }",
		"types are nested":           numbered(5000, "entity E%d { f: E%d }\n") + "entity E5000 {}",
		"constants are nested":       numbered(5000, "const c%d = c%d\n") + "const c5000 = 1",
		"limit of 32 MiB":            numbered(60, "const c%d = [c%[2]d, c%[2]d]\n") + "const c60 = 1",
		"imports are nested":         numbered(5000, "domain d%d { audit_interval: 1 day imports: [d%d.C] }\n"),
		"150 errors; the first 100":  numbered(150, "entity e%[1]d {}\n"),
	} {
		wantError(t, "p.pi", header+arbiter+body, lang.Options{}, want)
	}
	files := fstest.MapFS{}
	for i := range 300 {
		files[fmt.Sprint(i, ".pi")] = &fstest.MapFile{Data: fmt.Appendf(nil, `include "%d.pi"`, i+1)}
		files[fmt.Sprint("flat", i, ".pi")] = &fstest.MapFile{}
	}
	wantError(t, "p.pi", `include "0.pi"`, lang.Options{Files: files}, "limit of 16")
	wantError(t, "p.pi", numbered(300, "include \"flat%[1]d.pi\"\n"), lang.Options{Files: files}, "limit of 256 files")
}

func TestAnImportBringsItsNamedExpressions(t *testing.T) {
	const library = `domain base { audit_interval: 1 day } const lim = 1000 entity E { n: integer  let big = n > lim  let bad = big }
		constraint C { priority: low on_violation: warn rule: E must satisfy not bad }
		domain shop { audit_interval: 1 day imports: [base.C] } ` + arbiter
	for _, members := range []string{"n: integer", "n: integer  let big = n > lim"} {
		if got := encode(t, "p.pi", library+"entity E { "+members+" }", lang.Options{}); !strings.Contains(got, `"big": "n > lim"`) || !strings.Contains(got, `"lim": 1000`) {
			t.Errorf("got %s", got)
		}
	}
	wantError(t, "p.pi", library+"entity E { n: integer  let big = n > 100000 }", lang.Options{}, "brings the named expression big")
	wantError(t, "p.pi", library+"entity E { n: integer  big: boolean }", lang.Options{}, "brings the named expression big")
	wantError(t, "p.pi", library+"entity E { m: integer }", lang.Options{}, `p.pi:3:49: E has no field "n"`)
}

func TestImportsNestToTheLimitAndNoFurther(t *testing.T) {
	for depth, refused := range map[int]bool{64: false, 65: true} {
		source := numbered(depth, "domain d%d { audit_interval: 1 day imports: [d%d.C] }\n") + fmt.Sprintf("domain d%d { audit_interval: 1 day }", depth)
		_, err := lang.Compile("p.pi", []byte(source), lang.Options{})
		if strings.Contains(fmt.Sprint(err), "imports are nested") != refused {
			t.Errorf("%d deep: got %.300v", depth, err)
		}
	}
}
