package snapshot

import (
	"strings"
	"testing"
)

func fieldPlan(t *testing.T, declaration string) *Plan {
	rule := "E must satisfy f == f"
	if declaration == "sequence(R)" {
		rule = "E must satisfy all(f, .a > 0)"
	}
	return planFor(t, "entity R { a: integer = 7 }\nentity E { f: "+declaration+" }", rule)
}

func TestValuesAreReadAsTheirDeclaredType(t *testing.T) {
	const unreadable = ""
	for declaration, cases := range map[string]map[string]string{
		"number": {
			`0.5`: "0.5", `"0.5"`: "0.5", `-2E+3`: "-2000", `-0`: "0", `0.1234567890123456789012`: "0.1234567890123456789012", `"1e300"`: "1e+300",
			`null`: "null", `"NaN"`: unreadable, `"Infinity"`: unreadable, `true`: unreadable, `" 1"`: unreadable, `"1,000"`: unreadable,
			`"+1"`: unreadable, `".5"`: unreadable, `"0x10"`: unreadable, `""`: unreadable, `1e999`: unreadable, `1e-999`: unreadable, `[1]`: unreadable,
		},
		"integer": {
			`3`: "3", `3.0`: "3", `"3.0"`: "3", `3e2`: "300", `3.000000000000000000000000`: "3", `9007199254740993`: "9007199254740993",
			`9223372036854775807`: "9223372036854775807", `-9223372036854775808`: "-9223372036854775808",
			`2.5`: unreadable, `9223372036854775808`: unreadable, `18446744073709551617`: unreadable, `"1e300"`: unreadable, `false`: unreadable,
		},
		"boolean": {
			`true`: "true", `false`: "false", `"TRUE"`: "true", `"False"`: "false",
			`1`: unreadable, `0`: unreadable, `"yes"`: unreadable, `"falſe"`: unreadable, `{}`: unreadable,
		},
		"text":   {`"a"`: "'a'", `""`: "''", `"\u00e9\n\ud83d\ude00"`: "'é\n😀'", `5`: unreadable, `true`: unreadable, `["a"]`: unreadable},
		"scalar": {`"a"`: "'a'", `1.50`: "'1.50'", `true`: "'true'", `null`: "null", `[]`: unreadable},
		"timestamp": {
			`"1970-01-01T00:00:01+0000"`: "1", `"1969-12-31T18:30:01.5-0530"`: "1.5", `"1970-01-01 01:00:01 +0100"`: "1", `"1970-01-01 01:00:01+01"`: "1",
			`"1970-01-01 01:00:01 +01:00"`: "1", `"1970-01-01T00:00:01+100"`: unreadable, `"1970-01-01T00:00:01+9900"`: unreadable, `"1970-01-01T00:00:01 0100"`: unreadable,
			`"1970-01-01T01:00:01.5+01:00"`: "1.5", `"2030-01-31"`: unreadable, `"2030-01-31T09:00:00"`: unreadable, `1900000000`: unreadable,
		},
		"range(0.0 .. 1.0)":           {`0`: "0", `1`: "1", `1.0000000000000000000001`: "1.0000000000000000000001!", `"-0.1"`: "-0.1!"},
		"integer(0 .. 10)":            {`10`: "10", `11`: "11!"},
		`one_of("open", "solved")`:    {`"open"`: "'open'", `"Open"`: "'Open'!", `1`: unreadable},
		"sequence(integer)":           {`[]`: "[]", `[1, "2"]`: "[1 2]", `[1, null, "x"]`: `[1 null unreadable "x"]!`, `1`: unreadable, `{}`: unreadable},
		"sequence(sequence(integer))": {`[[1, 2], [], [3]]`: "[[1 2] [] [3]]"},
		"map(integer)":                {`{}`: "{}", `{"b": 1, "\u0061": 2, "B": 3}`: "{B:3 a:2 b:1}", `{"a": true}`: "{a:unreadable true}!", `[]`: unreadable},
		"sequence(R)":                 {`[{"a": 1, "z": {}}, {}]`: "[(1) (7)]", `[{"a": "x"}, 2]`: `[(unreadable "x")! unreadable 2]!`},
		"optional integer":            {`null`: "nil", `1`: "1", `"x"`: unreadable},
		"integer = 4":                 {`null`: "4", `0`: "0", `"x"`: unreadable},
	} {
		t.Run(declaration, func(t *testing.T) {
			plan := fieldPlan(t, declaration)
			for given, want := range cases {
				if want == unreadable {
					want = "unreadable " + given
				}
				expect(t, plan, `{"other": [1, {"f": 2}], "f": `+given+`}`, "E", want)
			}
		})
	}
}

func TestAnAbsentFieldTakesOnlyItsOwnDefault(t *testing.T) {
	for declaration, want := range map[string]string{
		"integer": "absent", "optional integer": "nil", "integer = 4": "4", "optional integer = 4": "4",
		`text = ""`: "''", "sequence(text) = []": "[]", "map(text) = {}": "{}",
	} {
		expect(t, fieldPlan(t, declaration), `{"e": 1, "g": 2}`, "E", want)
	}
}

func TestFromFollowsAPath(t *testing.T) {
	plan := fieldPlan(t, `integer from "spec.maxSurge" = 4`)
	for document, want := range map[string]string{
		`{"spec": {"maxSurge": 1}}`:                        "1",
		`{"SPEC": {"maxsurge": 1}}`:                        "misspelt",
		`{"sp\u0065c": {"maxSurge": 1}}`:                   "1",
		`{"ſpec": {"maxſurge": 1}}`:                        "misspelt",
		`{"f": 1, "maxSurge": 1, "spec.maxSurge": 1}`:      "4",
		`{"spec": {}}`:                                     "4",
		`{"spec": null}`:                                   "4",
		`{"spec": {"maxSurge": 1, "MaxSurge": 1}}`:         "ambiguous",
		`{"spec": {"maxSurge": null, "MaxSurge": 1}}`:      "ambiguous",
		`{"spec": {}, "Spec": {"maxSurge": 1}}`:            "ambiguous",
		`{"spec": {"maxSurge": 1}, "Spec": null}`:          "ambiguous",
		`{"spec": 1, "Spec": {}, "SPEC": {"maxSurge": 1}}`: "ambiguous",
		`{"spec": [{"maxSurge": 1}]}`:                      `blocked [{"maxSurge": 1}]`,
		`{"spec": "none"}`:                                 `blocked "none"`,
		`{"spec": false}`:                                  "blocked false",
	} {
		expect(t, plan, document, "E", want)
	}
}

func TestKeysAreSharedAndToldApart(t *testing.T) {
	for _, c := range []struct{ name, fields, document, want string }{
		{"another case beyond ASCII", `a: integer from "размер"  b: integer`, `{"РАЗМЕР": 1, "b": 2}`, "misspelt, 2"},
		{"one key read twice", `a: integer from "k"  b: text from "k"`, `{"k": "1"}`, "1, '1'"},
		{"a map and a path into it", `a: map(integer) from "m"  b: integer from "m.x"`, `{"m": {"x": 1}}`, "{x:1}, 1"},
		{"two spellings each mean themselves", `a: integer from "id"  b: integer from "ID"`, `{"ID": 2, "id": 1}`, "1, 2"},
		{"different paths through one key", `a: integer from "spec.x" = 0  b: integer from "spec.y" = 0`, `{"spec": {"x": 1, "y": 2}}`, "1, 2"},
		{"keys that differ by the case bit", `a: integer from "k^" = 0  b: integer from "k~" = 0`, `{"k~": 2}`, "0, 2"},
	} {
		t.Run(c.name, func(t *testing.T) {
			expect(t, planFor(t, "entity E { "+c.fields+" }", "E must satisfy a == a and b == b"), c.document, "E", c.want)
		})
	}
}

func TestLimits(t *testing.T) {
	plan := planFor(t, "entity E { id: text key  f: sequence(number) = [] }", "E must satisfy len(f) >= 0")
	list := func(item string, n int) string { return `{"f":[` + strings.Repeat(item+",", n-1) + item + "]}" }
	for _, c := range []struct {
		want     string
		most     int
		document func(n int) string
	}{
		{"limit of 32 MiB", MaxBytes, func(n int) string { return "{}" + strings.Repeat(" ", n-2) }},
		{"limit of 128", MaxDepth, func(n int) string { return `{"z":` + strings.Repeat("[", n-1) + strings.Repeat("]", n-1) + "}" }},
		{"limit of 128", MaxDepth, func(n int) string { return strings.Repeat(`{"z":`, n) + "1" + strings.Repeat("}", n) }},
		{"limit of 512 characters", 512, func(n int) string { return `{"z":` + strings.Repeat("1", n) + "}" }},
		{"limit of 1024 bytes", MaxKeyBytes, func(n int) string { return `{"id":"` + strings.Repeat("k", n) + `"}` }},
		{"limit of 2000000 values", MaxValues - 2, func(n int) string { return list("0", n) }},
		{"limit of 2000000 values", MaxValues/10 - 1, func(n int) string { return list("1e30", n) }},
		{"limit of 1000000 keys", MaxKeys, manyKeys},
	} {
		d := plan.NewDecoder()
		if _, err := d.Decode([]byte(c.document(c.most)), "E"); err != nil {
			t.Errorf("at the %s: %v", c.want, err)
		}
		if _, err := d.Decode([]byte(c.document(c.most+1)), "E"); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("past the %s: got %v", c.want, err)
		}
	}
}
