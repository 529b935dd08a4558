package english_test

import (
	"testing"

	"continuum/lang/english"
)

func TestOnlyAWholeWordIsAmongOthers(t *testing.T) {
	for word, want := range map[string]bool{"rm": true, "rmdir": true, "mv": true, "dir": false, "m": false, "": false, "rmdir rm": false, "mvv": false} {
		if got := english.Among(word, "rmdir rm\n\tmv"); got != want {
			t.Errorf("%q: got %t, want %t", word, got, want)
		}
	}
}
