// Gen writes the AVX2 and AVX-512 kernels. Run it with go generate in the directory above.
// It is a module of its own, so that avo is no dependency of Continuum.
package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // reads as assembly
	"github.com/mmcloughlin/avo/reg"
)

const quadBytes = 16

// A target is one register width.
type target struct {
	name     string
	bytes    int
	tileRows int
	vector   func() reg.VecVirtual
	// loadQuad repeats four floats across a register.
	loadQuad func(from, to Op)
}

func main() {
	for _, t := range []target{
		{"AVX512", 64, 8, ZMM, func(from, to Op) { VBROADCASTF32X4(from, to) }},
		{"AVX2", 32, 4, YMM, VBROADCASTF128},
	} {
		for groups := 1; groups <= 3; groups++ {
			t.tile(groups)
		}
		t.gelu()
		t.addNorm()
		t.attend()
	}
	Generate()
}

func (t target) function(name, signature, doc string) {
	TEXT(name+t.name, 0, signature)
	Doc(name + t.name + " " + doc)
	Pragma("noescape")
}

func finish() {
	VZEROUPPER()
	RET()
}

func argument(name string) reg.Register { return Load(Param(name), GP64()) }
func base(slice string) reg.Register    { return Load(Param(slice).Base(), GP64()) }
func length(slice string) reg.Register  { return Load(Param(slice).Len(), GP64()) }

// repeat emits a loop from 0 up to a limit that is not 0.
func repeat(label string, limit reg.Register, step int, body func(i reg.Register)) {
	i := GP64()
	XORQ(i, i)
	Label(label)
	body(i)
	ADDQ(U8(step), i)
	CMPQ(i, limit)
	JLT(LabelRef(label))
}

func at(base, index reg.Register, scale uint8) Mem {
	return Mem{Base: base, Index: index, Scale: scale}
}

var constants = map[uint32]Mem{}

func (t target) constant(value float64) reg.VecVirtual {
	bits := math.Float32bits(float32(value))
	if _, declared := constants[bits]; !declared {
		constants[bits] = ConstData(fmt.Sprintf("float%08x", bits), U32(bits))
	}
	v := t.vector()
	VBROADCASTSS(constants[bits], v)
	return v
}

func (t target) zeros(n int) []reg.VecVirtual {
	vectors := make([]reg.VecVirtual, n)
	for i := range vectors {
		vectors[i] = t.zero()
	}
	return vectors
}

func (t target) zero() reg.VecVirtual {
	v := t.vector()
	VXORPS(v, v, v)
	return v
}

func (t target) load(from Mem) reg.VecVirtual {
	v := t.vector()
	VMOVUPS(from, v)
	return v
}

func (t target) quad(from Mem) reg.VecVirtual {
	v := t.vector()
	t.loadQuad(from, v)
	return v
}

// sumQuads fills each quad with its own sum.
func (t target) sumQuads(v reg.VecVirtual) {
	for _, swap := range []U8{0b01001110, 0b10110001} {
		swapped := t.vector()
		VPERMILPS(swap, v, swapped)
		VADDPS(swapped, v, v)
	}
}

// polynomial takes its coefficients from the constant term up.
func (t target) polynomial(x reg.VecVirtual, coefficients []float64) reg.VecVirtual {
	sum := t.constant(coefficients[len(coefficients)-1])
	for i := len(coefficients) - 2; i >= 0; i-- {
		VFMADD213PS(t.constant(coefficients[i]), x, sum)
	}
	return sum
}
