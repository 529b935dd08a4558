package value

import (
	"math"
	"math/big"
	"math/bits"
	"time"
	"unsafe"
)

// A number is a fraction of two int64s, not always in lowest terms. One that
// does not fit is a *big.Rat, which is as exact and slower.
const (
	maxMagnitudeBits = 1024 // as for a float64
	maxExactBits     = 4096 // a longer denominator is rounded to a float64
)

// OfInt returns n as a Value.
func OfInt(n int64) Value { return fraction(n, 1) }

func fraction(num, den int64) Value { return Value{num: num, den: den, tag: uint64(Number)} }

// OfRat returns r, which it keeps, as a Value, or Absent if r is too large.
func OfRat(r *big.Rat) Value {
	switch num, den := r.Num(), r.Denom(); {
	case num.IsInt64() && den.IsInt64():
		return fraction(num.Int64(), den.Int64())
	case num.BitLen()-den.BitLen() >= maxMagnitudeBits:
		return Value{}
	case den.BitLen() > maxExactBits:
		if f, _ := r.Float64(); f != 0 {
			return OfFloat(f)
		}
		return Value{}
	}
	return Value{ptr: unsafe.Pointer(r), tag: uint64(Number)}
}

// OfTime returns t as seconds since 1970.
func OfTime(t time.Time) Value {
	if t.Nanosecond() == 0 {
		return OfInt(t.Unix())
	}
	return Add(OfInt(t.Unix()), fraction(int64(t.Nanosecond()), 1e9))
}

// Time is the inverse of OfTime, in UTC. It fails outside the years 0 to 9999.
func (v Value) Time() (time.Time, bool) {
	const first, last = -62167219200, 253402300799
	whole := Floor(v)
	seconds, ok := whole.Int()
	nanos, _ := Floor(Mul(Sub(v, whole), OfInt(1e9))).Int()
	return time.Unix(seconds, nanos).UTC(), ok && first <= seconds && seconds <= last
}

// IsLong reports whether v is a number whose arithmetic allocates.
func (v Value) IsLong() bool { return v.den == 0 && v.Kind() == Number }

// Rat returns a number as a fraction that must not be changed.
func (v Value) Rat() *big.Rat {
	if v.IsLong() {
		return (*big.Rat)(v.ptr)
	}
	if v.den == 0 {
		return new(big.Rat)
	}
	return big.NewRat(v.num, v.den)
}

// Float returns the float64 nearest to a number.
func (v Value) Float() float64 {
	f, _ := v.Rat().Float64()
	return f
}

// Int returns a number that is whole and fits in 64 bits.
func (v Value) Int() (int64, bool) {
	if v.den == 1 {
		return v.num, true
	}
	if v.den == 0 || v.num%v.den != 0 {
		return 0, false
	}
	return v.num / v.den, true
}

// Compare returns -1, 0 or 1 as the number a is below, at or above b.
func Compare(a, b Value) int {
	x, y := a.num, b.num
	switch {
	case a.den == 0 || b.den == 0:
		return a.Rat().Cmp(b.Rat())
	case a.den != b.den:
		// Cross-multiply in 128 bits. The unsigned product of a negative
		// numerator is too large by the denominator times 2^64.
		xHigh, xLow := bits.Mul64(uint64(a.num), uint64(b.den))
		yHigh, yLow := bits.Mul64(uint64(b.num), uint64(a.den))
		x, y = int64(xHigh)-a.num>>63&b.den, int64(yHigh)-b.num>>63&a.den
		if x == y {
			x, y = int64(xLow^1<<63), int64(yLow^1<<63)
		}
	}
	if x < y {
		return -1
	}
	if x > y {
		return 1
	}
	return 0
}

// The operations below are exact, and return Absent when there is no result.

// Add returns a + b.
func Add(a, b Value) Value {
	if x, y, den, ok := align(a, b); ok {
		if sum := x + y; (sum > x) == (y > 0) {
			return fraction(sum, den)
		}
	}
	return OfRat(new(big.Rat).Add(a.Rat(), b.Rat()))
}

// Sub returns a - b.
func Sub(a, b Value) Value {
	if x, y, den, ok := align(a, b); ok {
		if difference := x - y; (difference < x) == (y > 0) {
			return fraction(difference, den)
		}
	}
	return OfRat(new(big.Rat).Sub(a.Rat(), b.Rat()))
}

// align puts two short numbers over one denominator.
func align(a, b Value) (x, y, den int64, ok bool) {
	switch {
	case a.den == 0 || b.den == 0:
		return 0, 0, 0, false
	case a.den == b.den:
		return a.num, b.num, a.den, true
	case a.den > b.den && a.den%b.den == 0:
		y, ok = multiply(b.num, a.den/b.den)
		return a.num, y, a.den, ok
	case b.den%a.den == 0:
		x, ok = multiply(a.num, b.den/a.den)
		return x, b.num, b.den, ok
	}
	x, xFits := multiply(a.num, b.den)
	y, yFits := multiply(b.num, a.den)
	den, ok = multiply(a.den, b.den)
	return x, y, den, ok && xFits && yFits
}

func multiply(a, b int64) (int64, bool) {
	high, low := bits.Mul64(uint64(a), uint64(b))
	signedHigh := int64(high) - a>>63&b - b>>63&a
	return int64(low), signedHigh == int64(low)>>63
}

// Mul returns a * b.
func Mul(a, b Value) Value {
	num, numFits := multiply(a.num, b.num)
	den, denFits := multiply(a.den, b.den)
	if numFits && denFits && den != 0 {
		return fraction(num, den)
	}
	return OfRat(new(big.Rat).Mul(a.Rat(), b.Rat()))
}

// Div returns a / b.
func Div(a, b Value) Value {
	switch {
	case b.IsLong() || b.num == math.MinInt64:
		return OfRat(new(big.Rat).Quo(a.Rat(), b.Rat()))
	case b.num == 0 || b.den == 0:
		return Value{}
	case b.num < 0:
		return Mul(a, fraction(-b.den, -b.num))
	}
	return Mul(a, fraction(b.den, b.num))
}

// Pow returns a to the power b: exact for a whole exponent up to 1024, and
// otherwise as near as a float64.
func Pow(a, b Value) Value {
	exponent, whole := b.Int()
	if !whole || exponent > 1024 || exponent < -1024 {
		f := math.Pow(a.Float(), b.Float())
		if f == 0 && Compare(a, OfInt(0)) != 0 {
			return Value{}
		}
		return OfFloat(f)
	}
	if exponent < 0 {
		a, exponent = Div(OfInt(1), a), -exponent
	}
	result := OfInt(1)
	for ; exponent > 0; exponent >>= 1 {
		if !a.Usable() {
			return a
		}
		if exponent&1 == 1 {
			result = Mul(result, a)
			if !result.Usable() {
				return result
			}
		}
		if exponent > 1 {
			a = Mul(a, a)
		}
	}
	return result
}

// Neg returns -a.
func Neg(a Value) Value { return Sub(OfInt(0), a) }

// Negative reports whether v is below zero.
func (v Value) Negative() bool { return Compare(v, OfInt(0)) < 0 }

// Floor returns the greatest whole number that is not above a.
func Floor(a Value) Value {
	if a.den == 0 {
		r := a.Rat()
		return OfRat(new(big.Rat).SetInt(new(big.Int).Div(r.Num(), r.Denom())))
	}
	if a.num%a.den < 0 {
		return OfInt(a.num/a.den - 1)
	}
	return OfInt(a.num / a.den)
}

// Ceil returns the least whole number that is not below a.
func Ceil(a Value) Value { return Neg(Floor(Neg(a))) }

// Truncate rounds toward zero.
func Truncate(a Value) Value {
	if a.Negative() {
		return Ceil(a)
	}
	return Floor(a)
}

// Round rounds to the nearest whole number, and halves away from zero.
func Round(a Value) Value {
	if a.Negative() {
		return Ceil(Sub(a, fraction(1, 2)))
	}
	return Floor(Add(a, fraction(1, 2)))
}
