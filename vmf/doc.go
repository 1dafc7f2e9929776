// Package vmf is the von Mises-Fisher distribution on the unit sphere in R^d, whose density per unit area is
//
//	p(x) = C_d(κ) exp(κ μ·x)
//
// for a unit mean direction μ and a concentration κ ≥ 0. It is tested for d from 2 to 50,000 and κ from 0 to 1e9.
//
// Angles are in radians. Functions of scalars return NaN outside their domain, constructors return an error, and
// slices of the wrong length cause a panic. [Dist] and [Truncated] follow gonum's distmv: a nil dst is allocated,
// and a nil source means the global one of math/rand/v2.
package vmf
