package vmf

import (
	"math"
	"math/rand/v2"

	"github.com/hyperspherediff/hsdiff/sphere"
)

// maxTries bounds the rejection loops. With a sound source the chance of reaching it is below 1e-30.
const maxTries = 500

// Rand returns one exact draw around the unit vector mean. It needs no set-up, so it suits a mean or a κ that
// changes with every draw. κ = +Inf gives the mean itself. It allocates only if dst is nil.
//
// dst must not be mean. It panics if mean has fewer than two coordinates, or if κ is negative or NaN.
func Rand(dst, mean []float64, kappa float64, src rand.Source) []float64 {
	if !(kappa >= 0) {
		panic(badKappa)
	}
	law := newCosineLaw(len(mean), kappa)
	return law.randAround(dst, mean, src)
}

// cosineLaw draws the angle between a vMF draw and its mean direction.
type cosineLaw struct {
	d     int
	kappa float64
	// shape is exp(−2κ) − 1 for d = 1 and 3, where the law has an inverse, and otherwise Wood's b.
	shape float64
}

func newCosineLaw(d int, kappa float64) cosineLaw {
	// Beyond these bounds the law no longer changes in float64, and its formulas would meet 0/0.
	kappa = min(max(kappa, 1e-100), 1e300)
	if d == 1 || d == 3 {
		return cosineLaw{d, kappa, math.Expm1(-2 * kappa)}
	}
	half := float64(d-1) / 2
	return cosineLaw{d, kappa, half / (kappa + hypot(half, kappa))}
}

// randAround returns a draw around the unit vector mean.
func (l *cosineLaw) randAround(dst, mean []float64, src rand.Source) []float64 {
	if l.d != 3 {
		cos, sin := l.rand(src)
		return sphere.RandRing(dst, mean, cos, sin, src)
	}
	if dst == nil {
		dst = make([]float64, 3)
	}
	if len(dst) != 3 {
		panic(badLength)
	}
	var p [1]discPoint
	randDisc(p[:], src)
	p[0].lift((*[3]float64)(dst), (*[3]float64)(mean), l.gapQuantile(p[0].share()))
	return dst
}

// rand returns the cosine and sine of one angle.
func (l *cosineLaw) rand(src rand.Source) (cos, sin float64) {
	switch l.d {
	case 1:
		return math.Copysign(1, 1-uniform(src)*(2+l.shape)), 0
	case 3:
		gap := l.gapQuantile(uniform(src))
		return 1 - gap, math.Sqrt(gap * (2 - gap))
	}
	return l.wood(src)
}

// gapQuantile returns the p-quantile of 1 − cos for d = 3, −log(1 + p shape) / κ.
func (l *cosineLaw) gapQuantile(p float64) float64 {
	// This is math.Log1p without its branches, which random arguments make slow.
	x := p * l.shape
	rounded := 1 + x
	if gap := ((rounded - 1) - x - math.Log(rounded)) / l.kappa; gap < 2 {
		return gap
	}
	return 2
}

// wood is Wood's rejection method, which accepts at least 65% of its proposals. It is written in terms of z and
// 1 − z, so that nothing cancels when κ is large.
func (l *cosineLaw) wood(src rand.Source) (cos, sin float64) {
	b := l.shape
	var z, rest, divisor float64
	for range maxTries {
		z, rest = symmetricBeta(l.d, src)
		divisor = rest + b*z
		logRatio := 2*l.kappa*b*(1/(1+b)-z/divisor) + float64(l.d-1)*math.Log((1+b)/(2*divisor))
		// The first test is the cheap bound 1 + x ≤ exp(x).
		if u := uniform(src); u <= 1+logRatio || math.Log(u) <= logRatio {
			break
		}
	}
	return (rest - b*z) / divisor, 2 * math.Sqrt(b*z*rest) / divisor
}

// symmetricBeta returns z ~ Beta((d−1)/2, (d−1)/2) and 1 − z. It draws 1 − 2z as a coordinate of a uniform point
// on the sphere, from the polar form of that point's shadow on a plane.
func symmetricBeta(d int, src rand.Source) (z, rest float64) {
	radius, margin := 1.0, 0.0
	if d > 2 {
		offPlane := math.Exp(2 * math.Log(uniform(src)) / float64(d-2))
		radius = math.Sqrt(1 - offPlane)
		margin = offPlane / (2 * (1 + radius))
	}
	sin, cos := math.Sincos(math.Pi / 2 * uniform(src))
	return margin + radius*sin*sin, margin + radius*cos*cos
}

// uniform returns a draw from the open interval (0, 1).
func uniform(src rand.Source) float64 {
	return float64(int64(next(src)>>11|1)) * 0x1p-53
}

func next(src rand.Source) uint64 {
	if src == nil {
		return rand.Uint64()
	}
	return src.Uint64()
}
