package input_test

import (
	"fmt"
	"strings"
	"testing"

	"continuum/adapters/internal/input"
)

func TestUnmarshalNamesWhatDoesNotFit(t *testing.T) {
	type order struct {
		Note  string `json:"note"`
		Lines []struct {
			Count int `json:"count"`
		} `json:"lines"`
	}
	lines := func(n int) string { return `{"lines": [` + strings.Repeat("null,", n-1) + "{}]}" }
	for document, want := range map[string]string{
		`{"lines": [{"cuont": 1}]}`:   `there is no key "lines/0/cuont"; did you mean count?`,
		`{"zebra": 1}`:                `there is no key "zebra"; the keys there are note and lines`,
		`{"lines": [{"count": 1.5}]}`: `"lines/0/count" must be a whole number`,
		`{"note": "a", "note": "b"}`:  `the key "note" is repeated`,
		`{"lines": [{"count": 2.0}]}`: "<nil>",
		`[]`:                          "the document must be an object",
		lines(input.MaxListed):        "<nil>",
		lines(input.MaxListed + 1):    "the document's lists are over the limit",
		`{"note": "` + strings.Repeat(",", 2*input.MaxListed) + `"}`: "<nil>",
	} {
		if _, err := input.Unmarshal[order]([]byte(document)); !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("%.40s: got %v, want %s", document, err, want)
		}
	}
}
