package snapshot

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestTheFilterRulesOutNoKeyThatIsNear(t *testing.T) {
	random, alphabet, near := rand.New(rand.NewPCG(3, 4)), []rune("abAB_- 1@.éÉs"), 0
	pick := func() rune { return alphabet[random.IntN(len(alphabet))] }
	for range 20_000 {
		wanted := make([]rune, 1+random.IntN(12))
		for i := range wanted {
			wanted[i] = pick()
		}
		at := random.IntN(len(wanted))
		given := string(slices.Replace(slices.Clone(wanted), at, min(at+random.IntN(3), len(wanted)), []rune{pick(), pick()}[:random.IntN(3)]...))
		var keys nearKeys
		keys.add(&wantedKey{letters: appendLetters(nil, string(wanted))})
		if !Near(string(wanted), given) {
			continue
		}
		near++
		if keys.rulesOut(given) {
			t.Fatalf("%q is near %q, and was ruled out", given, string(wanted))
		}
	}
	if near < 1000 {
		t.Errorf("only %d pairs were near", near)
	}
}
