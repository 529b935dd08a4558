package tests

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"continuum/lang"
	"continuum/lang/ir"
	"continuum/lang/syntax"
	"continuum/rift"
)

func sourcesUnder(t testing.TB, folders ...string) map[string][]byte {
	sources := map[string][]byte{}
	for _, folder := range folders {
		paths, _ := doublestar.FilepathGlob(folder + "/**/*.{pi,rift}") // the pattern is sound
		for _, path := range paths {
			source, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			sources[path] = source
		}
	}
	return sources
}

// meaningOf returns a policy's IR and how many tests it has, or "" if it does not compile.
func meaningOf(path string, source []byte) string {
	compile := lang.Compile
	if rift.IsProgram(path) {
		compile = rift.Compile
	}
	compiled, err := compile(filepath.Base(path), source, lang.Options{Files: os.DirFS(filepath.Dir(path))})
	if err != nil {
		return ""
	}
	encoded, _ := ir.Encode(compiled.IR)
	return fmt.Sprint(string(encoded), len(compiled.Tests))
}

func wordsAndComments(path string, source []byte) (words []string) {
	file, _ := lang.Decode(path, source)
	for token := range syntax.Tokens(file.Text) {
		words = append(words, strings.TrimRight(token.In(file.Text), " \t"))
	}
	return words
}

// checkFormat holds the formatter to its laws, and reports whether the source compiles.
func checkFormat(t *testing.T, path string, source []byte) bool {
	t.Helper()
	meaning := meaningOf(path, source)
	once, err := rift.FormatFile(path, source)
	if err != nil {
		if meaning != "" && !strings.Contains(err.Error(), "would be lost") || strings.Contains(err.Error(), "would not mean the same") {
			t.Fatalf("%v\n%s", err, source)
		}
		return false
	}
	twice, err := rift.FormatFile(path, once)
	switch {
	case err != nil || !bytes.Equal(once, twice):
		t.Fatalf("%s: a second run gives %v\n%s\nafter\n%s", path, err, twice, once)
	case !slices.Equal(wordsAndComments(path, source), wordsAndComments(path, once)):
		t.Fatalf("%s: words or comments changed:\n%s\nfrom\n%s", path, once, source)
	case meaningOf(path, once) != meaning:
		t.Fatalf("%s: the meaning changed:\n%s\nfrom\n%s", path, once, source)
	}
	return meaning != ""
}

// respaced widens gaps between tokens, and if wild also makes, removes and breaks them.
func respaced(random *rand.Rand, text string, wild int) []byte {
	var out []byte
	end := int32(0)
	for token := range syntax.Tokens(text) {
		gap := text[end:token.Start]
		pick := func(gaps ...string) string {
			return strings.ReplaceAll(gaps[random.IntN(len(gaps))], "N", fmt.Sprint(token.Start))
		}
		switch {
		case wild > 0 && random.IntN(wild) == 0:
			gap = pick("", " ", "\n", "\n\n\n", "/*N*/", " // N\n", "\n// N\n", "\n/* N */", "/* N\n  N */", "/*N*/ /*N*/ // N \n\n")
		case strings.Contains(gap, "\n"):
			gap = pick(gap, "\n", "\n\t", "  \n\n\n ", "\n// N\n", "\n /* N */ ")
		case gap != "":
			gap = pick(" ", " ", "\t", "    ", " /* N */ ")
		}
		out, end = append(append(out, gap...), token.In(text)...), token.End
	}
	return out
}

func checkRespaced(t *testing.T, folder string, rounds int) {
	compiled, tried := 0, 0
	for path, source := range sourcesUnder(t, folder) {
		file, err := lang.Decode(path, source)
		if !checkFormat(t, path, source) || err != nil {
			continue
		}
		for round := range rounds {
			random := rand.New(rand.NewPCG(uint64(round), uint64(len(source))))
			tried++
			if checkFormat(t, path, respaced(random, file.Text, []int{0, 3, 30, 200}[round%4])) {
				compiled++
			}
		}
	}
	if compiled <= tried/3 {
		t.Errorf("only %d of %d variants compile, which shows too little", compiled, tried)
	}
}

func TestFormatKeepsMeaningAndComments(t *testing.T) {
	t.Parallel()
	t.Run("examples", func(t *testing.T) { checkRespaced(t, "../examples", 16) })
	t.Run("conformance", func(t *testing.T) { checkRespaced(t, shared(t, "conformance"), 4) })
}

// A gap that does not parse in a whole policy hides the others, so each is also tried alone.
func TestACommentCanStandBetweenAnyTwoTokens(t *testing.T) {
	t.Parallel()
	text, _ := os.ReadFile("../lang/format/testdata/tidy.pi")
	blocks := strings.Split(string(text), "\n\n")
	if len(blocks) < 5 {
		t.Fatal("no sample")
	}
	for _, block := range blocks {
		for token := range syntax.Tokens(block) {
			for _, gap := range []string{"\n", "/**/", " // a\n", "\n\n/* a\n*/ "} {
				checkFormat(t, "block.pi", []byte(block[:token.Start]+gap+block[token.Start:]))
			}
		}
	}
}

func TestWhatRiftEmitsIsLaidOut(t *testing.T) {
	emitted := 0
	for path, source := range sourcesUnder(t, "../examples", "../rift/testdata") {
		source, _ = rift.FormatFile(path, source) // its tests are copied as they are
		if program, err := rift.Parse(path, source); rift.IsProgram(path) && err == nil {
			emitted++
			if got, err := rift.FormatFile("generated.pi", []byte(program.PiScript())); string(got) != program.PiScript() {
				t.Errorf("%s: %v\n%s\nfrom\n%s", path, err, got, program.PiScript())
			}
		}
	}
	if emitted == 0 {
		t.Error("no program was tried")
	}
}

func TestExamplesAndStartersAreLaidOutAndClean(t *testing.T) {
	continuum(t, 0, "fmt", "--check", "../examples", "../adapters/internal/authoring/starter")
	continuum(t, 0, "lint", "../examples", "../adapters/internal/authoring/starter")
}

// The second run parses in full what the first only compared with its source.
func FuzzFormat(f *testing.F) {
	for path, source := range sourcesUnder(f, "../examples") {
		if !rift.IsProgram(path) {
			f.Add(source)
		}
	}
	f.Add([]byte("const a = [1,\n-2, {k: b.c}] entity E when a\n{ let x = 1 +\n2, y: text = \"\" } test \"t\" { given { y: null } }"))
	f.Fuzz(func(t *testing.T, source []byte) {
		once, err := rift.FormatFile("p.pi", source)
		if err != nil {
			return
		}
		path := filepath.Join(t.TempDir(), "p.pi")
		if twice, err := rift.FormatFile("p.pi", once); err != nil || !bytes.Equal(once, twice) || meaningOf(path, source) != meaningOf(path, once) {
			t.Fatalf("%v:\n%s\nbecame\n%s\nand then\n%s", err, source, once, twice)
		}
	})
}
