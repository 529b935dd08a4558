package scrub

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
)

func documents() [][2]string {
	one, two, weak := githubToken(1), githubToken(2), strings.Repeat("hunter2", 2)
	return [][2]string{
		{`"` + one + `"`, `"[REDACTED:github-pat]"`},
		{`{ "a" : [1.50e3, null, "\u0067` + one[1:] + `\n\ud800"] }`, `{ "a" : [1.50e3, null, "[REDACTED:github-pat]\n` + "\uFFFD" + `"] }`},
		{`{"pass\u0077ord":"` + weak + `","b":"` + weak + `\\"}`, `{"pass\u0077ord":"[REDACTED:password]","b":"[REDACTED:password]\\"}`},
		{`{"api_key":["` + weak + `",7],"pass` + `word":12345678,"token":true}`, `{"api_key":["[REDACTED:secret]",7],"password":"[REDACTED:password]","token":true}`},
		{`{"password":{"type":"input","value":"` + weak + `"}}`, `{"password":{"type":"input","value":"[REDACTED:password]"}}`},
		{`[{"name":"DB_PASS` + `WORD","value":"abcd"},{"name":"A","value":"efgh"}]`, `[{"name":"DB_PASSWORD","value":"[REDACTED:password]"},{"name":"A","value":"efgh"}]`},
		{`["login","--password","abcd","host"]`, `["login","--password","[REDACTED:password]","host"]`},
		{`{"body":"{\"pass` + `word\":\"abcd\"}"}`, `{"body":"{\"password\":\"[REDACTED:password]\"}"}`},
		{`{"` + one + `":1,"` + two + `":{"` + one + `":2}}`, `{"[REDACTED:github-pat]":1,"[REDACTED:github-pat#2]":{"[REDACTED:github-pat]":2}}`},
		{`{"` + one + `":1,"[REDACTED:github-pat]":2,"[REDACTED:github-pat#2]":3}`, `{"[REDACTED:github-pat#3]":1,"[REDACTED:github-pat]":2,"[REDACTED:github-pat#2]":3}`},
		{`not JSON ` + one, `not JSON [REDACTED:github-pat]`},
		{`{"cut":"` + one, `{"cut":"[REDACTED:github-pat]`},
	}
}

func TestJSON(t *testing.T) {
	for _, c := range documents() {
		if got := string(JSON([]byte(c[0]))); got != c[1] {
			t.Errorf("got %s, want %s", got, c[1])
		}
	}
	if clean := []byte(record); &JSON(clean)[0] != &clean[0] {
		t.Error("a clean document was copied")
	}
}

func FuzzJSON(f *testing.F) {
	for _, c := range documents() {
		f.Add([]byte(c[0]))
	}
	f.Fuzz(func(t *testing.T, document []byte) {
		original := bytes.Clone(document)
		once := JSON(document)
		if !bytes.Equal(document, original) {
			t.Fatal("the input was changed")
		}
		if !jsontext.Value(document).IsValid() {
			return
		}
		if !jsontext.Value(once).IsValid() || !utf8.Valid(once) || !bytes.Equal(JSON(once), once) {
			t.Fatalf("%s is not valid, or changes again", once)
		}
	})
}

func TestCopyTextDoesNotDependOnHowInputArrives(t *testing.T) {
	text := "é\r\n" + pem("EC PRIVATE"+" KEY", 4) + "\n- name: DB_PASSWORD\n  value: abcd\ncurl \\\n -" + "u me:abcd\n" + githubToken(1)
	want := "é\r\n[REDACTED:private-key]\n- name: DB_PASSWORD\n  value: [REDACTED:password]\ncurl \\\n -u me:[REDACTED:password]\n[REDACTED:github-pat]"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for _, in := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text)), strings.NewReader(wide)} {
		var out strings.Builder
		if err := CopyText(&out, in); err != nil || out.String() != want {
			t.Errorf("got %q and %v, want %q", out.String(), err, want)
		}
	}
}

func TestCopyWritesBeforeInputEnds(t *testing.T) {
	for _, copyTo := range []func(io.Writer, io.Reader) error{CopyText, CopyJSON} {
		var out strings.Builder
		waiting := readerFunc(func([]byte) (int, error) {
			if got := out.String(); got != "{\"password\":\"[REDACTED:password]\"}\n" {
				t.Errorf("got %q while waiting", got)
			}
			return 0, io.EOF
		})
		if err := copyTo(&out, io.MultiReader(strings.NewReader("{\"pass"+"word\":\"abcd\"}\n"), waiting)); err != nil {
			t.Error(err)
		}
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestCopyJSONNamesTheBadLineAndNoSecret(t *testing.T) {
	var out strings.Builder
	err := CopyJSON(&out, strings.NewReader("1\n{\n\""+githubToken(1)+"\": oops}\n2\n"))
	if err == nil || !strings.HasPrefix(err.Error(), "line 3 ") || Text(err.Error()) != err.Error() || out.String() != "1\n" {
		t.Errorf("got %q and %v", out.String(), err)
	}
}
