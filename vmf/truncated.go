package vmf

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/hyperspherediff/hsdiff/sphere"
)

// rimTolerance is the angle by which rounding may carry a draw past the rim of its cone.
const rimTolerance = 1e-14

// Truncated is a von Mises-Fisher distribution restricted to a cone. The mean may lie anywhere, outside the cone
// too. It is safe for concurrent use if its source is.
type Truncated struct {
	whole   *Dist
	axis    []float64
	radius  float64
	logMass float64
	angles  staircase
}

// NewTruncated returns the distribution of [New], restricted to the points within radius of the direction of axis.
// The radius must be positive; π or more leaves the whole sphere.
func NewTruncated(mean []float64, kappa float64, axis []float64, radius float64, src rand.Source) (*Truncated, error) {
	whole, err := New(mean, kappa, src)
	if err != nil {
		return nil, err
	}
	if len(axis) != len(mean) {
		return nil, fmt.Errorf("vmf: the axis has %d coordinates and the mean has %d", len(axis), len(mean))
	}
	if axis, err = unitCopy("axis", axis); err != nil {
		return nil, err
	}
	if !(radius > 0) {
		return nil, fmt.Errorf("vmf: the radius is %v; it must be positive", radius)
	}
	t := &Truncated{whole: whole, axis: axis, radius: min(radius, math.Pi)}
	t.angles.law = newPolarLaw(len(axis), kappa, sphere.Angle(whole.direction, axis))
	t.angles.cover(0, t.radius)
	t.logMass = t.angles.law.logMassWithin(t.radius)
	return t, nil
}

// Dim returns the number of coordinates, d.
func (t *Truncated) Dim() int { return len(t.axis) }

// LogMass returns the log probability of the cone before truncation.
func (t *Truncated) LogMass() float64 { return t.logMass }

// LogNormalizer returns the log of the factor that makes exp(κ μ·x) a density on the cone, per unit area.
func (t *Truncated) LogNormalizer() float64 { return t.whole.logPeak - t.whole.kappa - t.logMass }

// LogProb returns the log density per unit area at x, which must have unit length. It is −Inf outside the cone.
func (t *Truncated) LogProb(x []float64) float64 {
	if sphere.Angle(x, t.axis) > t.radius+rimTolerance {
		return math.Inf(-1)
	}
	return t.whole.LogProb(x) - t.logMass
}

// Rand returns an exact draw. Its cost does not depend on how little mass the cone holds.
func (t *Truncated) Rand(dst []float64) []float64 {
	return t.angles.law.randAt(dst, t.whole.direction, t.axis, t.angles.rand(t.whole.src), t.whole.src)
}

// RandTruncated is [Rand] restricted to the points within radius of the unit vector axis. The draw is exact, and
// its cost is bounded however little mass the cone holds. It allocates only if dst is nil.
//
// It panics as [Rand] does, if dst is mean or axis, or if radius is negative or NaN.
func RandTruncated(dst, mean []float64, kappa float64, axis []float64, radius float64, src rand.Source) []float64 {
	if !(radius >= 0) {
		panic("vmf: the radius is negative or NaN")
	}
	if len(dst) > 0 && (&dst[0] == &mean[0] || &dst[0] == &axis[0]) {
		panic("vmf: dst is the mean or the axis")
	}
	// An untruncated draw that lands in the cone has the right law, and costs the least.
	dst = Rand(dst, mean, kappa, src)
	if !(sphere.Angle(dst, axis) > radius) {
		return dst
	}
	// Beyond this κ, draws gather at the point of the cone nearest the mean, and the log density is all rounding.
	const maxKappa = 1e15
	s := staircase{law: newPolarLaw(len(mean), min(kappa, maxKappa), sphere.Angle(mean, axis))}
	if radius == 0 {
		return s.law.randAt(dst, mean, axis, 0, src)
	}
	s.cover(0, radius)
	return s.law.randAt(dst, mean, axis, s.rand(src), src)
}

// randAt returns a draw given that its angle to the axis is θ. Its direction away from the axis is then vMF in
// d − 1 dimensions, with concentration κ sin γ sin θ, around the direction in which the mean lies.
func (l *polarLaw) randAt(dst, mean, axis []float64, theta float64, src rand.Source) []float64 {
	// Nearer than this to either end of the axis, the direction in which the mean lies is rounding error.
	const minSinOffset = 1e-12
	sin, cos := math.Sincos(theta)
	sinOffset, cosOffset := math.Sincos(l.offset)
	if sinOffset < minSinOffset {
		return sphere.RandRing(dst, axis, cos, sin, src)
	}
	bearing := newCosineLaw(l.d-1, l.across*sin)
	toward, aside := bearing.rand(src)

	// Take a uniform tangent, and replace its part along e = (mean − axis cos γ) / sin γ.
	dst = sphere.RandRing(dst, axis, 0, 1, src)
	addToward := func(keep, amount float64) {
		amount /= sinOffset
		for i := range dst {
			dst[i] = keep*dst[i] + amount*(mean[i]-cosOffset*axis[i])
		}
	}
	addToward(1, -floats.Dot(dst, mean)/sinOffset)
	if aside > 0 {
		aside /= math.Sqrt(floats.Dot(dst, dst))
	}
	addToward(aside, toward)

	// A small γ leaves e slightly off the tangent plane, which must not move the draw off its ring.
	sphere.Tangent(dst, axis, dst)
	floats.Scale(sin/math.Sqrt(floats.Dot(dst, dst)), dst)
	floats.AddScaled(dst, cos, axis)
	return dst
}
