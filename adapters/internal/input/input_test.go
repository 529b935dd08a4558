package input

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"

	"continuum/resolver/snapshot"
)

// each calls visit for every document and problem.
func each(sources Sources, visit func(*Document, *Problem)) {
	r := NewReader(sources)
	defer r.Close()
	for batch := new(Batch); r.Next(batch); {
		for document, problem := range batch.Documents() {
			visit(document, problem)
		}
	}
}

// read gives each document as "file:line JSON", and each problem as its message.
func read(sources Sources) (found []string) {
	each(sources, func(document *Document, problem *Problem) {
		if problem != nil {
			found = append(found, strings.TrimPrefix(problem.Error(), StdinName+":"))
		} else {
			found = append(found, strings.TrimPrefix(fmt.Sprintf("%s:%d %s", document.File, document.Line, document.JSON), StdinName+":"))
		}
	})
	return found
}

func stdin(format Format, text string) Sources {
	return Sources{Stdin: strings.NewReader(text), Format: format}
}

func expect(t *testing.T, sources Sources, want ...string) {
	t.Helper()
	if got := read(sources); !slices.Equal(got, want) {
		t.Errorf("\n got %.300q\nwant %q", got, want)
	}
}

func TestStreamsAreCutIntoDocuments(t *testing.T) {
	utf16 := func(order unicode.Endianness, text string) string {
		encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		return encoded
	}
	for _, c := range []struct {
		name   string
		format Format
		text   string
		want   []string
	}{
		{"nothing", JSON, " \n\n", nil},
		{"blank lines", JSONLines, "{}\n\n \t\n{\"a\":1}", []string{"1 {}", `4 {"a":1}`}},
		{"indented JSON", JSONLines, "[\n {\n", []string{"1: " + errIndented.Error(), "2: " + errIndented.Error()}},
		{"every line ending", JSONLines, "1\r\n2\r3\n\r\n4\r\n", []string{"1 1", "2 2", "3 3", "5 4"}},
		{"a UTF-8 mark", JSONLines, "\ufeff{}\n", []string{"1 {}"}},
		{"UTF-16 LE", JSONLines, utf16(unicode.LittleEndian, "\"é😀\"\r\n2"), []string{`1 "é😀"`, "2 2"}},
		{"UTF-16 BE", YAML, utf16(unicode.BigEndian, "a: é\r\n"), []string{`1 {"a":"é"}`}},
		{"values side by side", JSON, "{}{} {}\n{\n}\n", []string{"1 {}", "1 {}", "1 {}", "2 {\n}"}},
		{"brackets in strings", JSON, `{"a":"}\"{\\"}{}`, []string{`1 {"a":"}\"{\\"}`, "1 {}"}},
		{"objects at the margin", JSON, "{\"a\":\n{},\"b\":[\n{},\n{}]}", []string{"1 {\"a\":\n{},\"b\":[\n{},\n{}]}"}},
		{"a cut line does not swallow the next", JSON, "{\"a\":\"b\n{\"a\":1,\n{}\n", []string{`1 {"a":"b`, `2 {"a":1,`, "3 {}"}},
		{"text between values", JSON, "oops\n{}", []string{"1 oops", "2 {}"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			expect(t, stdin(c.format, c.text), c.want...)
			expect(t, Sources{Stdin: iotest.OneByteReader(strings.NewReader(c.text)), Format: c.format}, c.want...)
		})
	}
}

func TestLinesAreCountedAcrossBatches(t *testing.T) {
	for format, document := range map[Format]string{JSONLines: "{}\r\n\r\n", JSON: "{\n}\n", YAML: "{}\n---\n"} {
		const count = 30_000
		found := read(stdin(format, strings.Repeat(document, count)))
		if want := fmt.Sprint(2*count-1, " {"); len(found) != count || !strings.HasPrefix(found[count-1], want) {
			t.Errorf("%s: got %d documents, the last %q; want %d, the last at %q", format, len(found), found[len(found)-1], count, want)
		}
	}
}

func TestADocumentPastTheLimitIsRefusedAndTheNextIsRead(t *testing.T) {
	const tooLarge = "2: " + snapshot.TooLarge
	long := strings.Repeat("a", snapshot.MaxBytes+batchBytes)
	expect(t, stdin(JSONLines, "1\n\""+long+"\"\n{}\n"), "1 1", tooLarge, "3 {}")
	expect(t, stdin(JSON, "{}\n{\"a\":\""+long+"\"\n}\n{}\n"), "1 {}", tooLarge, "4 {}")
	expect(t, stdin(YAML, "1\n---\n"+long+"\n---\n{}\n"), "1 1", tooLarge, "5 {}")
	each(stdin(JSONLines, long[:snapshot.MaxBytes]+"\n"), func(document *Document, problem *Problem) {
		if problem != nil || len(document.JSON) != snapshot.MaxBytes {
			t.Errorf("a line at the limit gave %v, or has its line ending", problem)
		}
	})
}

func TestAFailedReadIsReportedAfterWhatCameBefore(t *testing.T) {
	from := io.MultiReader(strings.NewReader("{}\n{\"cut"), iotest.ErrReader(errors.New("disk fault")))
	expect(t, Sources{Stdin: from, Format: JSONLines}, "1 {}", " disk fault")
}

func TestLocateGivesThePlaceInTheFile(t *testing.T) {
	for _, c := range []struct {
		format     Format
		text, want string
	}{
		{JSONLines, "\n\n  {\"é\": \"here\"}\n", "3:9"},
		{JSON, "\n {\n  \"a\": \"here\"}", "3:8"},
		{JSON, "{}\n{} {\"a\": \"here\"}", "2:10"},
		{YAML, "a: 1\n---\n# note\nb:\n  - 1\n  - here\n", "6:5"},
	} {
		got := "nowhere"
		each(stdin(c.format, c.text), func(document *Document, _ *Problem) {
			if at := strings.Index(string(document.JSON), `"here"`); at >= 0 {
				got = document.Locate(&snapshot.Error{Offset: at, Message: "bad\x1b"}).Error()
			}
		})
		if want := StdinName + ":" + c.want + ": bad"; !strings.HasPrefix(got, want) || strings.Contains(got, "\x1b") {
			t.Errorf("%q: got %q, want %q and no raw escape", c.text, got, want)
		}
	}
}

func TestFilesAndFolders(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"in/b.JSON": "\n{}\n", "in/a.yml": "a: 1", "in/.hidden/c.ndjson": "1\n2", "in/empty.json": "", "in/ir.json": "{}",
		"in/notes.txt": "{}", "in/.git/x.json": "{}", "none/readme.md": "", "outside/d.jsonl": "3",
	} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	if err := errors.Join(os.Symlink(".", "in/loop"), os.Symlink("../outside", "in/link"), os.Symlink("gone", "in/z.json")); err != nil {
		t.Fatal(err)
	}
	expect(t, Sources{Paths: []string{"in"}, Except: "in/ir.json"},
		"in/.hidden/c.ndjson:1 1", "in/.hidden/c.ndjson:2 2", `in/a.yml:1 {"a":1}`, "in/b.JSON:2 {}", "in/empty.json:1 ",
		"in/link/d.jsonl:1 3", "in/z.json: no such file or directory")
	expect(t, Sources{Paths: []string{"none", "gone.json", "in/notes.txt", "-", "in/b.JSON"}, Stdin: strings.NewReader("{}")},
		"none: "+ErrEmptyFolder.Error(), "gone.json: no such file or directory", "in/notes.txt: "+ErrUnknownFormat.Error(), "1 {}", "in/b.JSON:2 {}")
	expect(t, Sources{Paths: []string{"in/notes.txt", "outside/d.jsonl"}, Format: YAML}, "in/notes.txt:1 {}", "outside/d.jsonl:1 3")
}

// A chunked reader gives its text in pieces whose sizes come round again.
type chunked struct {
	io.Reader
	sizes []byte
	calls int
}

func (c *chunked) Read(into []byte) (int, error) {
	c.calls++
	return c.Reader.Read(into[:min(len(into), 1+int(c.sizes[c.calls%len(c.sizes)]%16))])
}

func FuzzAnyChunkingGivesTheSameDocuments(f *testing.F) {
	for _, text := range []string{
		"{\"a\":\"}\\\"\"}\r\n{\"b\":[\n{},\n{}]} {\"c\":\n{", "\ufeff1\r\r\n2", "\xff\xfe{\x00}\x00\r\x00\n\x00",
		"%YAML 1.2\n---\na: |\n  ---\n...\n# b\n--- [1]\n---",
	} {
		f.Add(text, []byte{0, 2})
	}
	f.Fuzz(func(t *testing.T, text string, sizes []byte) {
		for _, format := range []Format{JSON, JSONLines, YAML} {
			pieces := &chunked{Reader: strings.NewReader(text), sizes: append([]byte{0}, sizes...)}
			expect(t, Sources{Stdin: pieces, Format: format}, read(stdin(format, text))...)
		}
	})
}

func FuzzValuesAreCutWhereAParserWouldCutThem(f *testing.F) {
	f.Add("{\"a\":[\n{},\n{\"b\":\n{\"}\":\"\\\\\"}}]}", "{}")
	f.Fuzz(func(t *testing.T, first, second string) {
		for _, text := range []string{first, second} {
			if !jsontext.Value(text).IsValid() || text[0] != '{' || text[len(text)-1] != '}' || strings.Contains(text, "\r") {
				return
			}
		}
		expect(t, stdin(JSON, first+"\n"+second), "1 "+first, fmt.Sprint(2+strings.Count(first, "\n"), " ", second))
	})
}
