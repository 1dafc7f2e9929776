package diffusion

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hyperspherediff/hsdiff/sphere"
)

// ScoreChain is the Sampler of the paper's Algorithm 2: a step along the score, then vMF noise. To go from κ to κ′,
// it solves κ² + 2κδ m·z + δ² + (d − 1)δ = κ′² for δ, and draws around u = κz + δm with concentration
//
//	‖u‖ κ′ / (δ + δ² (1 − ‖m‖²) / d).
//
// The last term is the variance of the posterior. Without it, samples gather near the mean of their class.
func ScoreChain(job Job) ([][]float64, error) { return chain{Job: job, step: scoreStep}.sample() }

// RotationChain is the Sampler of the paper's §4.2, which turns z toward the normalised score.
// The angle that samples the right law is that between z and ScoreChain's u, so the two agree up to rounding.
func RotationChain(job Job) ([][]float64, error) { return chain{Job: job, step: rotationStep}.sample() }

// Ancestral is the Sampler that reverses a Markov process step by step: DDPM for Gaussian, and the reverse SDE of the
// paper's App. E for Brownian.
func Ancestral(job Job) ([][]float64, error) { return chain{Job: job, step: brownianStep}.sample() }

func scoreStep(dim int, sigma, next float64) aim {
	from, to := concentration(dim, sigma), concentration(dim, next)
	return func(mean, z, m []float64) float64 {
		delta, variance := evidence(from, to, z, m)
		floats.AddScaledTo(mean, z, delta/from, m)
		return from * sphere.Normalize(mean) * to / variance
	}
}

func rotationStep(dim int, sigma, next float64) aim {
	from, to := concentration(dim, sigma), concentration(dim, next)
	return func(mean, z, m []float64) float64 {
		delta, variance := evidence(from, to, z, m)
		along, across := from+delta*floats.Dot(m, z), delta*sphere.Normalize(sphere.Tangent(mean, z, m))
		sin, cos := math.Sincos(math.Atan2(across, along))
		floats.Scale(sin, mean)
		floats.AddScaled(mean, cos, z)
		return math.Hypot(along, across) * to / variance
	}
}

// evidence returns δ, the precision that takes κz from one concentration to the next, and the variance that it adds
// to each coordinate.
func evidence(from, to float64, z, m []float64) (delta, variance float64) {
	d := float64(len(z))
	half, gain := from*floats.Dot(m, z)+(d-1)/2, max((to-from)*(to+from), 0)
	delta = gain / (half + math.Sqrt(half*half+gain))
	return delta, delta + delta*delta*max(1-floats.Dot(m, m), 0)/d
}
