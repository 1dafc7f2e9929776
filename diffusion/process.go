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
	// DirectionDim returns how many coordinates, from the first of a row of this width, form a unit vector.
	DirectionDim(width int) int
}

// VMF adds von Mises-Fisher noise to unit vectors.
type VMF struct{}

// Corrupt draws z ~ vMF(clean, κ), with κ near √(1 + dσ²) / σ².
func (p VMF) Corrupt(dst, clean []float64, sigma float64, stream *rand.Rand) Observation {
	return p.Observe(addGaussian(dst, clean, sigma, stream), sigma)
}

// Observe keeps only z and κ = ‖point‖ / σ², and gets v from κ² v² = 1 + d v.
func (VMF) Observe(point []float64, sigma float64) Observation {
	kappa := max(math.Sqrt(floats.Dot(point, point))/(sigma*sigma), minConcentration)
	variance := noiseVariance(len(point), kappa)
	floats.Scale(variance/(sigma*sigma), point)
	return Observation{Point: point, Variance: variance}
}

// minConcentration keeps v within float32 for a point that falls on the origin.
const minConcentration = 1e-6

// Project normalises the point.
func (VMF) Project(point []float64) { sphere.Normalize(point) }

// DirectionDim counts the whole row.
func (VMF) DirectionDim(width int) int { return width }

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

// DirectionDim leaves out the length.
func (Hybrid) DirectionDim(width int) int { return width - 1 }

// Gaussian is the paper's baseline, on rows that are free to have any length. It is the variance-preserving process
// with ᾱ = s² / (s² + σ²), written for x_t / √ᾱ = x + σξ.
type Gaussian struct{}

// Corrupt draws clean + σξ.
func (p Gaussian) Corrupt(dst, clean []float64, sigma float64, stream *rand.Rand) Observation {
	return p.Observe(addGaussian(dst, clean, sigma, stream), sigma)
}

// Observe shows the point as it is.
func (Gaussian) Observe(point []float64, sigma float64) Observation {
	return Observation{Point: point, Variance: sigma * sigma}
}

// Project leaves the point, since every point is a row.
func (Gaussian) Project([]float64) {}

// DirectionDim is zero.
func (Gaussian) DirectionDim(int) int { return 0 }

// MinAngularDim is the least dimension in which Angular noise stands in for vMF noise. Below it, samples get a
// spread that is over 10% off.
const MinAngularDim = 32

// Angular turns unit vectors by an angle toward a uniform direction (the paper's Algorithm 1, line 9).
// The denoiser and the samplers take it for VMF.
type Angular struct{ VMF }

// Corrupt draws z = Π(cos θ clean + sin θ v), with v uniform and cos θ = A(κ).
func (Angular) Corrupt(dst, clean []float64, sigma float64, stream *rand.Rand) Observation {
	cos := meanCosine(len(clean), sigma)
	sphere.Rand(dst, stream)
	floats.Scale(math.Sqrt(1-cos*cos), dst)
	floats.AddScaled(dst, cos, clean)
	sphere.Normalize(dst)
	return observeDirection(dst, dst, len(dst), sigma)
}

// observeDirection shows a row whose first dim coordinates are a unit vector z with the concentration of level σ.
func observeDirection(dst, row []float64, dim int, sigma float64) Observation {
	floats.ScaleTo(dst[:dim], concentration(dim, sigma)*sigma*sigma, row[:dim])
	copy(dst[dim:], row[dim:])
	return Observation{Point: dst, Variance: sigma * sigma, LengthVariance: sigma * sigma}
}

func addGaussian(dst, clean []float64, sigma float64, stream *rand.Rand) []float64 {
	sphere.RandNormal(dst, stream)
	return floats.AddScaledTo(dst, clean, sigma, dst)
}
