// The race detector's build allocates where the usual one does not.

//go:build !race

package snapshot

import "testing"

func TestDecodingAllocatesNothingOnceWarm(t *testing.T) {
	d := planFor(t, `entity E { n: number  s: text  b: boolean from "x.y"  l: sequence(integer)  m: map(text) }`,
		`E must satisfy n > 0 and s != "" and b and len(l) > len(m)`).NewDecoder()
	document := []byte(`{"entity_state": {"n": 0.5, "s": "a\nb", "x": {"y": true}, "l": [1, 2], "m": {"a": "b"}},
		"entity": "E", "trigger_type": "event", "timestamp": "2030-01-31T09:00:00Z", "other": ` + manyKeys(2*maxTrailLength) + `}`)
	decode := func() {
		if _, err := d.Decode(document, ""); err != nil {
			t.Fatal(err)
		}
	}
	decode()
	decode()
	if got := testing.AllocsPerRun(1, decode); got != 0 {
		t.Errorf("got %v allocations, want 0", got)
	}
}
