// Package diffusion holds the forward processes and the samplers of hyperspherical diffusion.
//
// A row is a unit vector x in R^d, followed in the Hybrid process by one coordinate for the length.
// With y = (x + σξ) / σ² and ξ standard normal, the direction z = y / ‖y‖ is exactly von Mises-Fisher around x
// with concentration κ = ‖y‖. So σ indexes the noise of every process, and samplers can borrow exact solvers
// from Gaussian diffusion. Networks are seen only through the Denoiser interface.
package diffusion

import "math/rand/v2"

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
	// Streams holds each row's own source of randomness.
	Streams []*rand.Rand
	// Steps is the number of calls to the denoiser.
	Steps int
	// Watch, if set, sees the rows before every step and after the last. It must not keep or change them.
	Watch func(rows [][]float64)
}

// Sampler generates the rows of a job.
type Sampler func(Job) ([][]float64, error)

func zerosLike(rows [][]float64) [][]float64 {
	zeros := make([][]float64, len(rows))
	for i, row := range rows {
		zeros[i] = make([]float64, len(row))
	}
	return zeros
}
