package vmf

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/integrate/quad"
)

const ruleSize = 16

type rule struct{ node, weight [ruleSize]float64 }

var legendre = sync.OnceValue(func() *rule {
	var r rule
	quad.Legendre{}.FixedLocations(r.node[:], r.weight[:], 0, 1)
	return &r
})

// integrate applies one Gauss-Legendre rule to f between from and to, which may be in either order.
func integrate(f func(float64) float64, from, to float64) float64 {
	r := legendre()
	var sum float64
	for i, node := range r.node {
		sum += r.weight[i] * f(from+node*(to-from))
	}
	return sum * (to - from)
}

// point is an argument and the value of a function there.
type point struct{ x, y float64 }

// findRoot returns the zero of f between a and b, whose values differ in sign, to within tolerance.
// It is Chandrupatla's method: inverse quadratic interpolation where that is safe, and bisection elsewhere.
func findRoot(f func(float64) float64, a, b point, tolerance float64) float64 {
	const maxSteps = 200
	share := 0.5
	for range maxSteps {
		x := a.x + share*(b.x-a.x)
		next, c := point{x, f(x)}, a
		if (next.y < 0) != (a.y < 0) {
			b, c = a, b
		}
		a = next
		least := (tolerance + 0x1p-51*math.Abs(x)) / math.Abs(b.x-a.x)
		if a.y == 0 || least > 0.5 {
			break
		}
		share = 0.5
		if xi, phi := (a.x-b.x)/(c.x-b.x), (a.y-b.y)/(c.y-b.y); phi*phi < xi && (1-phi)*(1-phi) < 1-xi {
			share = a.y/(b.y-a.y)*c.y/(b.y-c.y) + (c.x-a.x)/(b.x-a.x)*a.y/(c.y-a.y)*b.y/(c.y-b.y)
			share = min(max(share, least), 1-least)
		}
	}
	if math.Abs(b.y) < math.Abs(a.y) {
		return b.x
	}
	return a.x
}

// solveRising returns the x > 0 at which the rising function f is zero, searching outward from guess on a log
// scale. It returns 0 or +Inf if the zero lies beyond the range searched.
func solveRising(f func(float64) float64, guess float64) float64 {
	const (
		logRange  = 690
		tolerance = 1e-14
	)
	g := func(logX float64) float64 { return f(math.Exp(logX)) }
	near := point{x: math.Log(guess)}
	near.y = g(near.x)
	for step := math.Copysign(0.125, -near.y); ; step *= 2 {
		far := point{x: min(max(near.x+step, -logRange), logRange)}
		far.y = g(far.x)
		if near.y == 0 {
			return math.Exp(near.x)
		}
		if (far.y < 0) != (near.y < 0) {
			return math.Exp(findRoot(g, near, far, tolerance))
		}
		if !(math.Abs(far.x) < logRange) {
			return math.Exp(math.Copysign(math.Inf(1), step))
		}
		near = far
	}
}
