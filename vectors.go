package hsdiff

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hyperspherediff/hsdiff/sphere"
)

func convert[To, From float32 | float64](dst []To, src []From) []To {
	for i, value := range src {
		dst[i] = To(value)
	}
	return dst
}

func converted[To, From float32 | float64](src []From) []To {
	return convert(make([]To, len(src)), src)
}

// cosine is 0 if either vector is.
func cosine(x, y []float64) float64 {
	lengths := math.Sqrt(floats.Dot(x, x) * floats.Dot(y, y))
	return min(max(floats.Dot(x, y)/max(lengths, math.SmallestNonzeroFloat64), -1), 1)
}

// blend moves dst the given share of the way to other.
func blend(dst, other []float64, share float64) []float64 {
	floats.Scale(1-share, dst)
	floats.AddScaled(dst, share, other)
	return dst
}

// between follows the great circle from a's direction to b's, at a length that changes evenly.
func between(a, b []float64, share float64) []float64 {
	a, b = slices.Clone(a), slices.Clone(b)
	length := (1-share)*sphere.Normalize(a) + share*sphere.Normalize(b)
	return floats.ScaleTo(a, length, sphere.Slerp(nil, a, b, share))
}

// turn moves a vector along its great circle through the unit axis, until it makes the given angle with that.
func turn(vector, axis []float64, angle float64) {
	length := floats.Norm(vector, 2)
	sin, cos := math.Sincos(angle)
	floats.AddScaled(vector, -floats.Dot(vector, axis), axis)
	sphere.Normalize(vector)
	floats.Scale(length*sin, vector)
	floats.AddScaled(vector, length*cos, axis)
}
