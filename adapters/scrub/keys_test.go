package scrub

import (
	"math/rand/v2"
	"testing"
)

func TestARememberedKeyReadsAsANewOneDoes(t *testing.T) {
	parts := []string{"", "a", "_", "name", "Name", "pass", "word", "api", "Key", "TOKEN", "url", "=", "q7Lm2Xv9Tb4Zc8Rn", MarkerStart, "]"}
	dice, known, secrets := rand.New(rand.NewPCG(1, 2)), new(knownKeys), 0
	for range 50_000 {
		var text string
		for range 1 + dice.IntN(4) {
			text += parts[dice.IntN(len(parts))]
		}
		wantText, want := readKey(text)
		if wantText != text {
			secrets++
		}
		for range 2 {
			if gotText, got := known.read(text); gotText != wantText || got != want {
				t.Fatalf("%q: got %q and %v, want %q and %v", text, gotText, got, wantText, want)
			}
		}
	}
	if secrets == 0 {
		t.Error("no key held a secret")
	}
}
