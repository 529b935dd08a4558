package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/go-json-experiment/json"

	"continuum/adapters/internal/input"
	"continuum/adapters/internal/input/formats"
)

func TestEachFormatGivesConftestsDocument(t *testing.T) {
	conftest := os.Getenv("CONTINUUM_TEST_CONFTEST")
	if conftest == "" {
		t.Skip("set CONTINUUM_TEST_CONFTEST to the conftest program; .ci/conftest does")
	}
	for name, text := range map[string]string{
		"a.toml": "top = 1_000\nwhen = 1979-05-27T07:32:00-08:00\n[a.b]\nc = [1.5, 'x', {d = true}]\n[[e]]\nf = \"\"\"\ng\"\"\"\n[[e]]\n",
		"a.tf": "variable \"v\" {}\nlocals {\n  n = -1\n  l = [for x in var.v : x]\n  s = \"a-${var.v}\"\n  h = <<E\nx\nE\n}\n" +
			"resource \"t\" \"n\" {\n  m = { a = null, \"b c\" = f(1) }\n  rule {}\n  rule { p = true }\n}\n",
		"Dockerfile": "# syntax=docker/dockerfile:1\nARG V=1\n# Build.\nFROM --platform=linux/amd64 go:$V AS build\nENV A=1 B=\"two words\"\n" +
			"RUN --mount=type=cache,target=/c make \\\n  && make install\nONBUILD COPY a b\nFROM scratch\nCOPY --from=build /a /b\nCMD [\"a\", \"b\"]\n",
		"a.xml":        "<?xml version=\"1.0\"?>\n<p xmlns=\"u\" xmlns:x=\"v\" x:a=\"1\">\n <d>1</d>\n <d k=\"v\">a &amp; b</d>\n <e/>\n <x:f><![CDATA[<g>]]></x:f>\n</p>\n",
		"a.ini":        "; c\n[a.b]\nn = 3000\nf = 1.50\nmode = 0644\nhalf = .5\nt = true\none = 1\ns = \"quoted\"\nu = x ; c\ne =\n[empty]\n",
		"a.env":        "# c\nA=1\nexport B=\"two\\nlines\"\nC='$A'\nD=${A}x # c\nE=\n",
		"a.properties": "# c\na.b=1\nc : two \\\n  words\nd=\\u00e9\ne\nf=${a.b}\n",
		"a.jsonc":      "// c\n{\"a\": [1, /* c */ \"// no\"]}\n",
	} {
		path := filepath.Join(t.TempDir(), name)
		check(os.WriteFile(path, []byte(text), 0o600))
		var got, want any
		check(json.Unmarshal(must(exec.Command(conftest, "parse", path).Output()), &want))
		if stages, isList := want.([]any); isList {
			want = stages[0] // Conftest wraps a Dockerfile's instructions in a second list
		}
		for document, problem := range input.Parse(name, []byte(text), formats.Read) {
			if problem != nil {
				t.Fatal(problem)
			}
			check(json.Unmarshal(document.JSON, &got))
		}
		if instructions, isList := got.([]any); isList {
			for _, instruction := range instructions {
				delete(instruction.(map[string]any), "Expanded") // which Conftest does not have
			}
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %v\nwant %v", name, got, want)
		}
	}
}
