package sphere

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
)

// Rand sets dst to a uniform draw from the unit sphere. It uses src as [RandNormal] does.
func Rand(dst []float64, src rand.Source) {
	RandNormal(dst, src)
	Normalize(dst)
}

// RandRing returns a uniform draw among the points at one angle to the unit vector axis. The angle is given by
// its cosine and sine, so 0 and 1 give a unit tangent. It uses src as [RandNormal] does.
// It panics if dst is axis, or if axis has fewer than two coordinates.
func RandRing(dst, axis []float64, cos, sin float64, src rand.Source) []float64 {
	dst = reuse(dst, len(axis))
	if len(axis) < 2 {
		panic("sphere: a ring needs at least two dimensions")
	}
	if &dst[0] == &axis[0] {
		panic("sphere: dst is the axis")
	}
	// Draw a tangent at the first coordinate axis, and move it to axis by a Householder reflection.
	// The sign of the reflection keeps its divisor at 1 or more, whatever the axis.
	tangent, rest := dst[1:], axis[1:]
	RandNormal(tangent, src)
	scale := sin / math.Sqrt(floats.Dot(tangent, tangent))
	shift := scale * floats.Dot(tangent, rest)
	dst[0] = cos*axis[0] - shift*math.Copysign(1, axis[0])
	combine(tangent, scale, tangent, cos-shift/(1+math.Abs(axis[0])), rest)
	return dst
}
