package diffusion

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/hyperspherediff/hsdiff/sphere"
)

// Process is a way of adding noise to rows.
type Process interface {
	// Corrupt draws a noisy version of the clean row at level σ. The observation's point is dst.
	Corrupt(dst, clean []float64, sigma float64, stream *rand.Rand) Observation
	// Observe turns a point x + σξ, in place, into what the denoiser may see of it.
	Observe(point []float64, sigma float64) Observation
	// Project moves a point, in place, to the nearest valid row.
	Project(point []float64)
}

// VMF adds von Mises-Fisher noise to unit vectors.
type VMF struct{}

// Corrupt draws z ~ vMF(clean, κ), with κ near √(1 + dσ²) / σ².
func (p VMF) Corrupt(dst, clean []float64, sigma float64, stream *rand.Rand) Observation {
	return p.Observe(addGaussian(dst, clean, sigma, stream), sigma)
}

// Observe keeps only z and κ = ‖point‖ / σ², and gets v from κ² v² = 1 + d v.
func (VMF) Observe(point []float64, sigma float64) Observation {
	d := float64(len(point))
	kappa := max(math.Sqrt(floats.Dot(point, point))/(sigma*sigma), minConcentration)
	variance := (d + math.Sqrt(d*d+4*kappa*kappa)) / (2 * kappa * kappa)
	floats.Scale(variance/(sigma*sigma), point)
	return Observation{Point: point, Variance: variance}
}

// minConcentration keeps v within float32 for a point that falls on the origin.
const minConcentration = 1e-6

// Project normalises the point.
func (VMF) Project(point []float64) { sphere.Normalize(point) }

// Hybrid adds von Mises-Fisher noise to a direction and Gaussian noise to its log length (the paper's §4.4).
// The last coordinate of a row is the log length, scaled to have the job's Scale as its spread, so that one σ
// serves both parts.
type Hybrid struct{}

// Corrupt draws the direction as VMF does, and adds noise σ to the length.
func (p Hybrid) Corrupt(dst, clean []float64, sigma float64, stream *rand.Rand) Observation {
	return p.Observe(addGaussian(dst, clean, sigma, stream), sigma)
}

// Observe treats the direction as VMF does, and shows the noisy length as it is.
func (Hybrid) Observe(point []float64, sigma float64) Observation {
	direction := VMF{}.Observe(point[:len(point)-1], sigma)
	return Observation{Point: point, Variance: direction.Variance, LengthVariance: sigma * sigma}
}

// Project normalises the direction.
func (Hybrid) Project(point []float64) { VMF{}.Project(point[:len(point)-1]) }

func addGaussian(dst, clean []float64, sigma float64, stream *rand.Rand) []float64 {
	sphere.RandNormal(dst, stream)
	return floats.AddScaledTo(dst, clean, sigma, dst)
}
