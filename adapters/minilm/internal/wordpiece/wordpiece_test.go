package wordpiece

import (
	"slices"
	"strings"
	"testing"
)

func TestEncode(t *testing.T) {
	pieces := append(make([]string, unknownID), strings.Fields("[UNK] [CLS] [SEP] [MASK] [ ] , ' a ##a cafe un ##do ##d ##ing s 日 本 ᄒ ##ᅡ ##ᆫ mask")...)
	tokenizer := New(pieces)
	for name, c := range map[string]struct{ text, want string }{
		"empty":                           {"", ""},
		"case and accents go":             {"CAFÉ cafe\u0301", "cafe cafe"},
		"the longest piece wins":          {"undoing", "un ##do ##ing"},
		"a word is known whole or not":    {"undox a", "[UNK] a"},
		"punctuation stands alone":        {"a's,a", "a ' s , a"},
		"ideographs stand alone":          {"a日本a", "a 日 本 a"},
		"Hangul is decomposed":            {"한", "ᄒ ##ᅡ ##ᆫ"},
		"emoji are part of a word":        {"a🙂 a", "[UNK] a"},
		"controls and bad bytes vanish":   {"ca\x00f\u200b\xffe\x0b", "cafe"},
		"every space separates":           {"a\ta\u00a0a\u2028a", "a a a a"},
		"special tokens are case-exact":   {"a[MASK][mask]", "a [MASK] [ mask ]"},
		"a long text is cut":              {strings.Repeat("a ", 1e5), strings.Repeat("a ", 10)},
		"a word of 100 letters is split":  {strings.Repeat("á", 100), "a" + strings.Repeat(" ##a", 9)},
		"a word of 101 letters is passed": {strings.Repeat("a", 101) + " a", "[UNK] a"},
	} {
		var got []string
		for _, id := range tokenizer.Encode(c.text, 12) {
			got = append(got, pieces[id])
		}
		if want := strings.Fields("[CLS] " + c.want + " [SEP]"); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func FuzzAnyTextGivesKnownPiecesWithinTheLimit(f *testing.F) {
	pieces := append(make([]string, unknownID), strings.Fields("[UNK] [CLS] [SEP] [MASK] a ##a , 日")...)
	tokenizer := New(pieces)
	f.Add("Áa,日[MASK]\xff한")
	f.Fuzz(func(t *testing.T, text string) {
		ids := tokenizer.Encode(text, 12)
		if len(ids) > 12 || pieces[ids[0]] != "[CLS]" || pieces[ids[len(ids)-1]] != "[SEP]" || int(slices.Max(ids)) >= len(pieces) {
			t.Fatal(ids)
		}
	})
}
