package sphere

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// Within this angle of the opposite point, rounding error decides the direction from one point to the other.
const antipodalTolerance = 1e-14

// Tangent returns the part of v that is orthogonal to the unit vector x. dst may be x or v.
func Tangent(dst, x, v []float64) []float64 {
	return combine(dst, -floats.Dot(x, v), x, 1, v)
}

// Exp is the exponential map: it returns the point at distance ‖v‖ from x along the great circle that leaves x
// in the direction of the tangent vector v. dst may be x or v.
func Exp(dst, x, v []float64) []float64 {
	angle := math.Sqrt(floats.Dot(v, v))
	if angle == 0 {
		return combine(dst, 1, x, 1, v)
	}
	sin, cos := math.Sincos(angle)
	return combine(dst, cos, x, sin/angle, v)
}

// Log is the inverse of [Exp]: it returns the shortest tangent vector at x that leads to y.
// Every direction leads to −x, and Log then picks one that depends on x alone. dst may be x or y.
func Log(dst, x, y []float64) []float64 {
	path := newArc(x, y)
	return path.combine(dst, 0, path.angle)
}

// Slerp returns the point a share t of the way from x to y, at constant speed on the great circle that [Log]
// picks. A t outside [0, 1] carries on round the circle. dst may be x or y.
func Slerp(dst, x, y []float64, t float64) []float64 {
	path := newArc(x, y)
	sin, cos := math.Sincos(t * path.angle)
	return path.combine(dst, cos, sin)
}

// arc is the shortest path from x to y. It leaves x along (y − pole·x) − along·x, where pole is ±1.
// Subtracting the nearer of ±x first is exact when y is close to it, which keeps the direction tangent.
type arc struct {
	x, y        []float64
	angle       float64
	pole, along float64
}

func newArc(x, y []float64) arc {
	path := arc{x: x, y: y, angle: Angle(x, y), pole: 1}
	if path.angle > math.Pi/2 {
		path.pole = -1
	}
	for i := range x {
		path.along += (y[i] - path.pole*x[i]) * x[i]
	}
	return path
}

// heading returns coordinate i of the direction in which the arc leaves x, before it is normalised.
func (p *arc) heading(i int) float64 {
	return (p.y[i] - p.pole*p.x[i]) - p.along*p.x[i]
}

// combine returns a x + b u in dst, where u is the arc's unit direction at x.
func (p *arc) combine(dst []float64, a, b float64) []float64 {
	if math.Pi-p.angle < antipodalTolerance {
		return combineWithAnyTangent(dst, a, p.x, b)
	}
	var square float64
	for i := range p.x {
		h := p.heading(i)
		square += h * h
	}
	if square > 0 {
		b /= math.Sqrt(square)
	}
	dst = reuse(dst, len(p.x))
	for i := range dst {
		dst[i] = a*p.x[i] + b*p.heading(i)
	}
	return dst
}

// combineWithAnyTangent returns a x + b u in dst, where u is the unit tangent at x toward the coordinate axis
// that is most nearly orthogonal to x.
func combineWithAnyTangent(dst []float64, a float64, x []float64, b float64) []float64 {
	axis := 0
	for i, v := range x {
		if math.Abs(v) < math.Abs(x[axis]) {
			axis = i
		}
	}
	cos := x[axis]
	b /= math.Sqrt(1 - cos*cos)
	dst = floats.ScaleTo(reuse(dst, len(x)), a-b*cos, x)
	dst[axis] += b
	return dst
}
