package symbols_test

import (
	"os"
	"testing"
	"unicode/utf8"

	"continuum/lang/diag"
	"continuum/lang/symbols"
	"continuum/rift"
)

// An editor sends any text, with its cursor anywhere.
func FuzzEveryWordIsInItsFile(f *testing.F) {
	for _, path := range []string{"refunds/policy.pi", "ferry/policy.pi", "assistant/assistant.rift"} {
		source, err := os.ReadFile("../../examples/" + path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(source), uint(len(source)/2))
	}
	f.Fuzz(func(t *testing.T, text string, at uint) {
		if !utf8.ValidString(text) {
			return
		}
		file, cursor := &diag.File{Path: "a.pi", Text: text}, int(at%uint(len(text)+1))
		for _, cursor := range []int{cursor, symbols.NoCursor} {
			for _, index := range []*symbols.Index{symbols.Policy(file, func(string) *diag.File { return nil }, cursor), rift.Index(file, cursor)} {
				for _, word := range index.Highlights() {
					if word.At.Start < 0 || word.At.Start > word.At.End || word.At.End > len(text) {
						t.Fatalf("a word runs from %d to %d of %d", word.At.Start, word.At.End, len(text))
					}
				}
			}
		}
	})
}
