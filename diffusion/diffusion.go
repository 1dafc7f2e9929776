// Package diffusion holds the forward processes, samplers and likelihoods of hyperspherical diffusion.
//
// A row is a unit vector x in R^d, followed in the Hybrid process by one coordinate for the length.
// With y = (x + σξ) / σ² and ξ standard normal, the direction z = y / ‖y‖ is exactly von Mises-Fisher around x
// with concentration κ = ‖y‖. So σ indexes the noise of every process, and samplers can borrow exact solvers
// from Gaussian diffusion, which is here too as the baseline. Networks are seen only through the Denoiser
// interface. "The paper" is Dosi et al., "Harmonizing Geometry and Uncertainty: Diffusion with Hyperspheres" (2025).
package diffusion

import (
	"cmp"
	"math"
	"math/rand/v2"
)

// Observation is what a denoiser sees of a noisy row.
type Observation struct {
	// Point is κ v z, followed by the noisy length if the process has one.
	// The likelihood of a clean direction x is proportional to exp(x·Point / Variance).
	Point []float64
	// Variance is v, the variance of the Gaussian noise that typically gives concentration κ.
	Variance float64
	// LengthVariance is the variance of the noise on the length.
	LengthVariance float64
}

// Denoiser estimates clean rows. The score of the noisy law at z is κ times the estimate's tangent part.
type Denoiser interface {
	// Denoise sets dst[i] to the posterior mean of the clean row behind noisy[i].
	// A nil Point marks a row whose estimate is not needed.
	Denoise(dst [][]float64, noisy []Observation) error
}

// Job is a batch of rows to generate. Row i depends only on Centres[i], Streams[i] and the denoiser's row i.
type Job struct {
	Process  Process
	Denoiser Denoiser
	// Centres holds the mean of the law of each row.
	Centres [][]float64
	// Scale is s, the root mean variance of a coordinate around its centre.
	Scale float64
	// Detail, if set, is the width of the law's finest features, for a law that is sharp beside its Scale.
	// Steps are then spread over every scale in between, so more of them are needed.
	Detail float64
	// Streams holds each row's own source of randomness.
	Streams []*rand.Rand
	// Steps is the number of calls to the denoiser.
	Steps int
	// Schedule spaces the steps of every sampler but Flow, which has its own grid. Nil means Calibrated.
	Schedule Schedule
	// KappaScale divides the variance of all the noise that a sampler draws, for tighter samples above 1 and wider
	// ones below (the paper's Fig. 3). Zero means 1.
	KappaScale float64
	// Watch, if set, sees the rows before every step and after the last. It must not keep or change them.
	Watch func(rows [][]float64)
}

// Sampler generates the rows of a job.
type Sampler func(Job) ([][]float64, error)

// directionDim returns how many of a row's coordinates lie on the sphere.
func (j Job) directionDim() int { return j.Process.DirectionDim(len(j.Centres[0])) }

// noiseGain is what KappaScale does to the spread of noise.
func (j Job) noiseGain() float64 { return 1 / math.Sqrt(cmp.Or(j.KappaScale, 1)) }

func zerosLike(rows [][]float64) [][]float64 {
	zeros := make([][]float64, len(rows))
	for i, row := range rows {
		zeros[i] = make([]float64, len(row))
	}
	return zeros
}
