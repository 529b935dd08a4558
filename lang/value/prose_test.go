package value

import "testing"

func FuzzAmounts(f *testing.F) {
	f.Add("Two pay €1,200.50, $2M or 1.5\u00a0million; someone pays 47k.")
	f.Fuzz(func(t *testing.T, prose string) {
		done := 0
		for _, a := range Amounts(prose) {
			if a.Start < done || a.End <= a.Start || a.End > len(prose) || a.Value.Kind() != Number || a.Value.Negative() {
				t.Fatalf("got %+v after %d", a, done)
			}
			done = a.End
		}
	})
}
