package formats_test

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/internal/input"
	"continuum/adapters/internal/input/formats"
)

// A sample is a file, its document, and the place of some paths in it.
type sample struct {
	name, text, want string
	places           map[string][2]int
}

func samples() []sample {
	return []sample{
		{
			"Cargo.toml", "[package]\nname = \"é\"\nsizes = [1, [2.5, inf]]\n\n[[bin]]\nx.y = true\n[[bin]]\nz = {a = 1979-05-27T07:32:00Z}\n[bin.more]\nk = 1\n",
			`{"bin":[{"x":{"y":true}},{"more":{"k":1},"z":{"a":"1979-05-27T07:32:00Z"}}],"package":{"name":"é","sizes":[1,[2.5,"+Inf"]]}}`,
			map[string][2]int{"package/name": {2, 8}, "package/sizes/1/0": {3, 14}, "package/gone": {1, 2}, "bin/0/x/y": {6, 7}, "bin/1/z/a": {8, 10}, "bin/1/more/k": {10, 5}},
		},
		{
			"main.tf", "resource \"bucket\" \"logs\" {\n  acl = var.acl\n  rule {\n    ports = [22, 80]\n  }\n  rule {\n    tags = { a = \"b\" }\n  }\n}\n",
			`{"resource":{"bucket":{"logs":[{"acl":"${var.acl}","rule":[{"ports":[22,80]},{"tags":{"a":"b"}}]}]}}}`,
			map[string][2]int{"resource/bucket/logs/0/acl": {2, 9}, "resource/bucket/logs/0/rule/0/ports/1": {4, 18}, "resource/bucket/logs/0/rule/1/tags/a": {7, 18}, "resource/bucket/logs/0/rule/1/gone": {6, 3}},
		},
		{
			"Dockerfile", "ARG A=node\nARG B=$A:latest\nFROM $B AS b\nARG A\nFROM b\nUSER $A:${G:-0}$AB\n",
			`[{"Cmd":"arg","SubCmd":"","JSON":false,"Flags":[],"Value":["A=node"],"Stage":0},` +
				`{"Cmd":"arg","SubCmd":"","JSON":false,"Flags":[],"Value":["B=$A:latest"],"Stage":0},` +
				`{"Cmd":"from","SubCmd":"","JSON":false,"Flags":[],"Value":["$B","AS","b"],"Stage":0,"Expanded":["node:latest","AS","b"]},` +
				`{"Cmd":"arg","SubCmd":"","JSON":false,"Flags":[],"Value":["A"],"Stage":0},` +
				`{"Cmd":"from","SubCmd":"","JSON":false,"Flags":[],"Value":["b"],"Stage":1},` +
				`{"Cmd":"user","SubCmd":"","JSON":false,"Flags":[],"Value":["$A:${G:-0}$AB"],"Stage":1,"Expanded":["node:0${AB}"]}]`,
			map[string][2]int{"2/Expanded/0": {3, 6}},
		},
		{
			"Dockerfile", "# Base.\nFROM a AS b\nfrom --platform=x \\\n  c:latest\nRUN <<EOF\nmake\nEOF\nCMD [\"go\"]\n",
			`[{"Cmd":"comment","SubCmd":"","JSON":false,"Flags":null,"Value":["Base."],"Stage":0},` +
				`{"Cmd":"from","SubCmd":"","JSON":false,"Flags":[],"Value":["a","AS","b"],"Stage":0},` +
				`{"Cmd":"from","SubCmd":"","JSON":false,"Flags":["--platform=x"],"Value":["c:latest"],"Stage":1},` +
				`{"Cmd":"run","SubCmd":"","JSON":false,"Flags":[],"Value":["<<EOF"],"Stage":1,"Heredocs":["make\n"]},` +
				`{"Cmd":"cmd","SubCmd":"","JSON":true,"Flags":[],"Value":["go"],"Stage":1}]`,
			map[string][2]int{"1": {2, 1}, "2/Value/0": {4, 3}, "2/Flags/0": {3, 6}, "2/Cmd": {3, 1}, "3/Heredocs/0": {6, 1}},
		},
		{
			"pom.xml", "<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?>\n<p a='1' b=\"2\">\n  <d>de<!-- c -->bug</d>\n  <d id=\"x\">two</d>\n  <e/>\n</p>\n",
			`{"p":{"-a":"1","-b":"2","d":["debug",{"#content":"two","-id":"x"}],"e":""}}`,
			map[string][2]int{"p/-b": {2, 12}, "p/d/0": {3, 6}, "p/d/1/#content": {4, 13}, "p/e": {5, 3}, "p/gone": {2, 1}},
		},
		{
			"app.ini", "top = 1\n; c\n[log]\nlevel = info\non: true\nversion = 1.10\n",
			`{"DEFAULT":{"top":1},"log":{"level":"info","on":true,"version":1.10}}`,
			map[string][2]int{"DEFAULT/top": {1, 7}, "log/on": {5, 5}, "log/gone": {3, 1}},
		},
		{"tox.ini", "[t]\ndeps =\n    a\n    b\n", `{"t":{"deps":"\n    a\n    b"}}`, nil},
		{
			".env.local", "# c\nA=1\nexport B=\"${A} $PATH\"\nA=2", `{"A":"2","B":"1 "}`,
			map[string][2]int{"A": {4, 3}, "B": {3, 10}},
		},
		{
			"app.properties", "a.b = ${a.b}\nc d\\\n  e\n", `{"a.b":"${a.b}","c":"de"}`,
			map[string][2]int{"a.b": {1, 7}, "c": {2, 3}},
		},
		{"tsconfig.json", "// c\n{\"a\": [1, /* c */ 2,],} // c", `{"a":[1,2]}`, map[string][2]int{"a/1": {2, 19}, "b": {2, 1}}},
		{"go.mod", "module a\n\ngo 1\n", `{"lines":["module a","","go 1"]}`, map[string][2]int{"lines/2": {3, 1}}},
		{"a.json", "\n {\"é\": {\"b\":\n  [1, 2]}}", `{"é":{"b":[1,2]}}`, map[string][2]int{"é": {2, 8}, "é/b/1": {3, 7}, "é/b/2": {3, 3}}},
		{"a.yaml", "a: &x {b: 1}\nc:\n  - *x\n  - \"\\/\": é\n", `{"a":{"b":1},"c":[{"b":1},{"/":"é"}]}`, map[string][2]int{"a/b": {1, 11}, "c/0/b": {3, 5}, "c/1/gone": {4, 5}}},
	}
}

func TestEachFormatGivesItsDocumentAndPlaces(t *testing.T) {
	for _, s := range samples() {
		for _, text := range []string{s.text, "\ufeff" + strings.ReplaceAll(s.text, "\n", "\r\n")} {
			count := 0
			for document, problem := range input.Parse(s.name, []byte(text), formats.Read) {
				if problem != nil {
					t.Fatal(problem)
				}
				count++
				got := jsontext.Value(document.JSON).Clone()
				if err := got.Compact(); err != nil || string(got) != s.want {
					t.Errorf("%s:\n got %s\nwant %s", s.name, got, s.want)
				}
				for path, want := range s.places {
					if at := document.Position(strings.Split(path, "/")); [2]int{at.Line, at.Column} != want {
						t.Errorf("%s: %s is at %v, want %v", s.name, path, at, want)
					}
				}
			}
			if count != 1 {
				t.Errorf("%s: %d documents", s.name, count)
			}
		}
	}
}

func TestBadFilesAreRefusedWithTheirPlace(t *testing.T) {
	deep := func(open string) string { return strings.Repeat(open, 300_000) }
	for _, c := range [][3]string{
		{"a.toml", "a = 1\na = 2\n", "a.toml:2:1: bad TOML"},
		{"a.toml", "a = " + deep("["), "bad TOML"},
		{"a.toml", "a = \"caf\xe9\"\n", "a.toml:1: the text is not UTF-8"},
		{"a.toml", " \n", "holds no document"},
		{"a.tf", "a {\n", "a.tf:1:3: bad HCL"},
		{"a.tf", "a = 1\na {\n}\n", "a.tf:2:1: \"a\" is both"},
		{"a.tf", "a = " + strings.Repeat("[", 2000), "nested deeper"},
		{"a.tf", "a = " + strings.Repeat("!", 2000), "nested deeper"},
		{"a.tf", "a = 1e999999999", "exponent"},
		{"Dockerfile", "FROM a\nRUN b\n  && c\n", "Dockerfile:3: bad Dockerfile"},
		{"Dockerfile", "FROM\n", "FROM needs an argument"},
		{"a.xml", "<a>\n</b>", "a.xml:2: bad XML"},
		{"a.xml", "<!DOCTYPE a [<!ENTITY b SYSTEM \"c.txt\">]><a>&b;</a>", "bad XML"},
		{"a.xml", deep("<a>"), "nested deeper"},
		{"a.ini", "[a]\nhunter2\n", "a.ini:2: bad INI"},
		{"a.ini", "[a]\nb\u00a0= 1\n", "no-break space"},
		{".env", "A=1\nB-C=hunter2\nD=hunter2\n", ".env:2: bad .env"},
		{".env", "A=1\nhunter2", ".env:2: bad .env"},
		{"a.jsonc", "{\n\"a\": hunter2}", "a.jsonc:2:6: bad JSON with comments"},
		{"a.jsonc", deep("["), "over the limit"},
		{"a.yaml", "# c\n---\nnull\n", "holds no document"},
		{"a.png", "\x89PNG\x00", "not UTF-8"},
	} {
		got := ""
		for _, problem := range input.Parse(c[0], []byte(c[1]), formats.Read) {
			if problem != nil {
				got += problem.Error()
			}
		}
		if !strings.Contains(got, c[2]) || strings.Contains(got, "hunter2") {
			t.Errorf("%s %.40q: got %.200q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func FuzzEachFormatGivesJSONOrAProblem(f *testing.F) {
	all := samples()
	for i, s := range all {
		f.Add(uint8(i), s.text)
	}
	f.Fuzz(func(t *testing.T, which uint8, text string) {
		name := all[int(which)%len(all)].name
		for document, problem := range input.Parse(name, []byte(text), formats.Read) {
			if problem != nil || document.Format == input.JSON {
				continue
			}
			if !jsontext.Value(document.JSON).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) && document.Format != input.JSONC {
				t.Errorf("%s %q gave %q", name, text, document.JSON)
			}
			if at := document.Position([]string{"0"}); at.Line < 1 {
				t.Errorf("%s %q: no line", name, text)
			}
		}
	})
}
