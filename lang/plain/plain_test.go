package plain_test

import (
	"encoding/json"
	"strings"
	"testing"

	"continuum/lang/english"
	"continuum/lang/plain"
)

func TestTextStaysText(t *testing.T) {
	for _, c := range []struct{ text, escaped, quoted string }{
		{"café 😀", "café 😀", `"café 😀"`},
		{`a"b\c`, `a"b\c`, `"a\"b\\c"`},
		{"a\r\nb\x00", `a\r\nb\x00`, `"a\r\nb\x00"`},
		{"\x1b[2J\x7f\u009b", `\x1b[2J\x7f\u009b`, `"\x1b[2J\x7f\u009b"`},
		{"\u202e\u2028\u200b", `\u202e\u2028\u200b`, `"\u202e\u2028\u200b"`},
		{"\xff\xc3", `\xff\xc3`, `"\xff\xc3"`},
	} {
		if escaped, quoted := plain.Escaped(c.text), plain.Quoted(c.text); escaped != c.escaped || quoted != c.quoted {
			t.Errorf("got %s and %s, want %s and %s", escaped, quoted, c.escaped, c.quoted)
		}
	}
}

func TestLongTextIsShortenedByCharacters(t *testing.T) {
	fits := strings.Repeat("é", plain.MaxShown)
	for text, want := range map[string]string{fits: `"` + fits + `"`, fits + "é": `"` + fits + `…" (201 characters)`} {
		if got := plain.Quoted(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestEscapeJSONKeepsTheValue(t *testing.T) {
	const text = "é\x7f\u202e\U000e0001"
	got := plain.EscapeJSON([]byte("\u202e\""+text+`"`), len("\u202e"))
	if want := "\u202e" + `"é\u007f\u202e\udb40\udc01"`; string(got) != want {
		t.Fatalf("got %q, want %q", got, want)
	}
	var back string
	if err := json.Unmarshal(got[len("\u202e"):], &back); err != nil || back != text {
		t.Errorf("read back %q, %v", back, err)
	}
}

func TestWords(t *testing.T) {
	for got, want := range map[string]string{
		english.Count(1, "rule"): "1 rule", english.Count(0, "rule"): "0 rules",
		english.Choices(nil): "", english.Choices([]string{"a"}): "a", english.Choices([]string{"a", "b", "c"}): "a, b or c",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
