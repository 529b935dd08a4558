package minilm

import "continuum/adapters/minilm/internal/kernel"

// Cosines returns the dot product of a vector with each of many, which lie end
// to end. A result does not depend on its place among them. It needs no model.
func Cosines(many, vector []float32) []float32 {
	// The many serve as the weights of a linear layer, which reads them at the speed of memory.
	const block, rowsAtOnce = 256, 8
	kernels, count := kernel.Available()[0], len(many)/Dimensions
	in, out := kernel.NewMatrix(kernels, 1, Dimensions), kernel.NewMatrix(kernels, 1, block)
	in.SetRow(0, vector)
	cosines, noBias := make([]float32, count+block), make([]float32, block)
	multiply := func(weights []float32, first int) {
		kernels.Linear(out, in, kernel.Affine{Weight: weights, Bias: noBias}, kernel.Span{To: len(weights) / Dimensions})
		clear(cosines[first:][:block])
		out.AddRowTo(cosines[first:], 0)
	}
	whole := count - count%rowsAtOnce
	for first := 0; first < whole; first += block {
		multiply(many[first*Dimensions:min(first+block, whole)*Dimensions], first)
	}
	padded := make([]float32, rowsAtOnce*Dimensions)
	copy(padded, many[whole*Dimensions:])
	multiply(padded, whole)
	return cosines[:count]
}
