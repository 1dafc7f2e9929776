// Package sphere is the geometry of the unit sphere in R^d: angles, great circles and uniform draws.
//
// Points are unit-length slices, and angles are in radians. A function with a dst argument writes its result
// there and returns it, and allocates only when dst is nil. Slices of different lengths cause a panic.
package sphere

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

const badLength = "sphere: slice lengths differ"

// Outside these bounds a sum of squares may have underflowed or overflowed.
const (
	minSquare = 1e-280
	maxSquare = 1e280
)

// Normalize scales x to unit length in place, and returns the length that it had.
// A vector that is zero or not finite has no direction and is left as it is.
func Normalize(x []float64) float64 {
	if square := floats.Dot(x, x); square > minSquare && square < maxSquare {
		length := math.Sqrt(square)
		floats.Scale(1/length, x)
		return length
	}
	largest := floats.Norm(x, math.Inf(1))
	if !(largest > 0 && largest <= math.MaxFloat64) {
		return largest
	}
	for i := range x {
		x[i] /= largest
	}
	return largest * Normalize(x)
}

// LogArea returns the log of the area of the unit sphere in R^d, 2 π^(d/2) / Γ(d/2), or NaN if d < 1.
func LogArea(d int) float64 {
	if d < 1 {
		return math.NaN()
	}
	half := float64(d) / 2
	logGamma, _ := math.Lgamma(half)
	return math.Ln2 + half*math.Log(math.Pi) - logGamma
}

// combine returns a x + b y in dst, which may be x or y.
func combine(dst []float64, a float64, x []float64, b float64, y []float64) []float64 {
	dst = reuse(dst, len(x))
	if len(y) != len(x) {
		panic(badLength)
	}
	for i := range dst {
		dst[i] = a*x[i] + b*y[i]
	}
	return dst
}

// reuse returns dst, which must have length n, or a new slice if it is nil.
func reuse(dst []float64, n int) []float64 {
	if dst == nil {
		return make([]float64, n)
	}
	if len(dst) != n {
		panic(badLength)
	}
	return dst
}
