package input

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/resolver/snapshot"
)

func TestYAMLScalarsKeepTheirMeaning(t *testing.T) {
	for given, want := range map[string]string{
		"1.50": "1.50", "0.1234567890123456789012": "0.1234567890123456789012", "12345678901234567890123": "12345678901234567890123",
		"+5": "5", ".5": "0.5", "-.5": "-0.5", "5.": "5", "5.e3": "5e3", "1_000": "1000", "0x1F": "31", "-0o17": "-15", "0b11": "3",
		"0644": `"0644"`, "09": `"09"`, ".inf": `".inf"`, ".nan": `".nan"`, "1:30": `"1:30"`, "!!int _": `"_"`, "!!float ''": `""`,
		"True": "true", "FALSE": "false", "yes": `"yes"`, "off": `"off"`, "~": "null", "": "null", "Null": "null",
		`"5"`: `"5"`, "!!str true": `"true"`, "2030-01-31T09:00:00Z": `"2030-01-31T09:00:00Z"`, `"a\tb\""`: `"a\tb\""`,
		`"a\/b"`: `"a/b"`, `"\\/"`: `"\\/"`, `"\\\/"`: `"\\/"`, `'a\/b'`: `"a\\/b"`, `s/\//x/`: `"s/\\//x/"`,
		`"\ud83d\uDE00"`: `"😀"`, `\ud83d\ude00`: `"\\ud83d\\ude00"`, `"\\ud83d\\ude00"`: `"\\ud83d\\ude00"`,
		"|\n  a\n  ---\n": `"a\n---\n"`, "|\n  a": `"a"`, "!Ref Name": `{"!Ref":"Name"}`, "!Join [a]": `{"!Join":["a"]}`,
	} {
		expect(t, stdin(YAML, "k: "+given), `1 {"k":`+want+"}")
	}
}

func yamlStreams() map[string][]string {
	return map[string][]string{
		"":                                  nil,
		"# only a comment\n---\n---\n...\n": nil,
		"\n# a\n---\n\na: 1\n---\n# b\n---\nb: 2": {`5 {"a":1}`, `9 {"b":2}`},
		"a: 1\n...\nb: 2\n--- {c: 3}":             {`1 {"a":1}`, `3 {"b":2}`, `4 {"c":3}`},
		"a: 1\n----: 2\n":                         {`1 {"a":1,"----":2}`},
		"# c\n%YAML 1.2\n---\na: '%YAML 1.2'\n":   {`4 {"a":"%YAML 1.2"}`},
		"1: a\ntrue: b\n":                         {`1 {"1":"a","true":"b"}`},
		"a: &x [1]\nb: *x\nc: &k key\n*k : 2\n":   {`1 {"a":[1],"b":[1],"c":"key","key":2}`},

		"- &a {x: 1, y: 1}\n- {<<: *a, y: 2}\n":                   {`1 [{"x":1,"y":1},{"y":2,"x":1}]`},
		"- &a {x: 1}\n- &b {x: 2, y: 2}\n- {<<: [*a, *b]}\n":      {`1 [{"x":1},{"x":2,"y":2},{"x":1,"y":2}]`},
		"- &a {x: 1, y: 1}\n- &b {<<: *a, x: 2}\n- {<<: *b}\n":    {`1 [{"x":1,"y":1},{"x":2,"y":1},{"x":2,"y":1}]`},
		"a: false\n<<: {a: true}\n":                               {`1:4: the "<<" after "a" merges in another value for it, and parsers differ on which one wins (kubectl takes the merged one); move the "<<" above the key`},
		"- &a {x: 1}\n- &b {<<: *a}\n- {x: 2, <<: *b}\n":          {`3:7: the "<<" after "x" merges in another value for it, and parsers differ on which one wins (kubectl takes the merged one); move the "<<" above the key`},
		"a: 1\nb: 2\n<<: {a: 1, c: 3}\n":                          {`1 {"a":1,"b":2,"c":3}`},
		"<<: [{a: 1, <<: {b: 1}}, {a: 2}]\n":                      {`1 {"a":1,"b":1}`},
		"'<<': 1\n":                                               {`1 {"<<":1}`},
		"a: 1\na: 2\n":                                            {`1 {"a":1,"a":2}`}, // for the decoder to refuse
		"a: 1\n<<: 5\n":                                           {`2:5: "<<" merges mappings, and this is not one`},
		"<<: {a: 1}\n<<: {a: 2}\n":                                {`2:1: "<<" is repeated, and parsers differ on which one wins; merge a list, as in <<: [*a, *b]`},
		"a: &a [*a]\n":                                            {"1:4: " + snapshot.TooDeep},
		"a: &a {<<: *a}\n":                                        {"1:12: " + snapshot.TooDeep},
		"a: 1\n---\n\ufeffkind: Pod\n":                            {`1 {"a":1}`, "3:1: " + snapshot.StrayMark},
		"a: {{ .Values.a }}\n":                                    {"1:5: a key must be text; if this is a template, render it before it is checked"},
		"a: caf\xe9\n":                                            {"1: bad YAML: " + snapshot.NotUTF8},
		"a: 1\n---\nb:\n\tc: 1\n---\nd: 1\n":                      {`1 {"a":1}`, "4: bad YAML: found character that cannot start any token; YAML is indented with spaces, not tabs", `6 {"d":1}`},
		"```yaml\na: 1\n```\n":                                    {"1: bad YAML: found character that cannot start any token; remove the Markdown code fence, if that is one"},
		"a:\n\u00a0\u00a0b: 1\n":                                  {"2:1: this key starts or ends with a no-break space; use ordinary spaces"},
		"a:\u00a0b\nc: 1\n":                                       {`2: bad YAML: mapping values are not allowed in this context; a no-break space follows a ":", so use an ordinary one`},
		"a: 1\nb: c: d\n":                                         {"2: bad YAML: mapping values are not allowed in this context"},
		"a: 1\nb: 2\nc: *gone\n":                                  {`3: bad YAML: a value starts with "*", and no anchor has its name; put text in quotes`},
		"a: 1\nb:\n  c: 1\n  d: 2\n e: 3\n":                       {"5: bad YAML: did not find expected key"},
		"a: 1\n---\n# c\nb:\n  - 1\n  - 2\n  - 3\n  c: 2\nd: 1\n": {`1 {"a":1}`, "8: bad YAML: did not find expected '-' indicator"},
	}
}

func TestYAMLStreams(t *testing.T) {
	for text, want := range yamlStreams() {
		expect(t, stdin(YAML, text), want...)
	}
}

func TestYAMLPastALimitIsRefused(t *testing.T) {
	bomb := func(first, format string) string {
		text := "a0: &a0 " + first + "\n"
		for i := range 12 {
			text += fmt.Sprintf("a%d: &a%[1]d "+format+"\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
		}
		return text
	}
	for text, want := range map[string]string{
		bomb(strings.Repeat("x", 100), "[%[2]s]"):           "with its aliases written out, " + snapshot.TooLarge,
		bomb("{x: 1}", "{<<: [%[2]s]}"):                     "limit of 2000000 values",
		strings.Repeat("[", 200) + strings.Repeat("]", 200): snapshot.TooDeep,
		strings.Repeat("- ", 20_000):                        snapshot.TooDeep,
		strings.Repeat("- 1\n", MaxYAMLEntries+1):           "limit of 150000 keys",
		strings.Repeat("#\n\n", MaxYAMLEntries+1):           "limit of 150000 keys",
		strings.Repeat("a", MaxYAMLBytes+1):                 "limit of 8 MiB",
		strings.Repeat("%TAG ! a\n", maxDirectives+1):       "limit of 100 directives",
	} {
		if got := read(stdin(YAML, text)); len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("%.40q: got %.200q, want %q", text, got, want)
		}
	}
}

func FuzzYAMLBecomesValidJSON(f *testing.F) {
	for text := range yamlStreams() {
		f.Add(text)
	}
	f.Add("[+.5e3, 0x_1, !!int 1., !a {}, !!binary aGk=, ? a]")
	f.Fuzz(func(t *testing.T, text string) {
		each(stdin(YAML, text), func(document *Document, problem *Problem) {
			if problem != nil && problem.Line < 1 {
				t.Errorf("%q: %v has no line", text, problem)
			} else if problem == nil && !jsontext.Value(document.JSON).IsValid(jsontext.AllowDuplicateNames(true)) {
				t.Errorf("%q gave %q", text, document.JSON)
			}
		})
	})
}
