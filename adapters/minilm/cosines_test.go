package minilm

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestCosinesAreDotProducts(t *testing.T) {
	r, floats := rand.New(rand.NewPCG(1, 2)), make([]float32, 601*Dimensions)
	for i := range floats {
		floats[i] = float32(r.NormFloat64() / math.Sqrt(Dimensions))
	}
	vector, many := floats[:Dimensions], floats[Dimensions:]
	all := Cosines(many, vector)
	for _, count := range []int{0, 1, 7, 8, 9, 255, 256, 257, 600} {
		cosines := Cosines(many[:count*Dimensions], vector)
		for i, got := range cosines {
			want := 0.0
			for j, x := range vector {
				want += float64(x) * float64(many[i*Dimensions+j])
			}
			if math.Abs(float64(got)-want) > 1e-5 || got != all[i] {
				t.Fatalf("%d of %d: got %v, want %v", i, count, got, want)
			}
		}
		if len(cosines) != count {
			t.Errorf("got %d cosines, want %d", len(cosines), count)
		}
	}
}
