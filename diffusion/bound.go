package diffusion

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hyperspherediff/hsdiff/internal/parallel"
	"github.com/hyperspherediff/hsdiff/sphere"
	"github.com/hyperspherediff/hsdiff/vmf"
)

// untruncatedShare of the bound's last step ignores the cone. With none, one row outside would score −∞.
const untruncatedShare = 1e-3

// Bound returns the variational bound of the paper's App. C on the log density of each row per unit area, under the
// Brownian process and its Ancestral sampler:
//
//	log p(z₀) ≥ E_q[log p(z_T) + Σ (log p(z_{t−1} | z_t) − log q(z_t | z_{t−1}))]
//
// The step to z₀ is truncated to the row's cone. The mean is taken over one forward path, so the bound holds on
// average and not for every row.
func Bound(job Job, rows [][]float64, cones []Cone) ([]float64, error) {
	dim, levels := job.directionDim(), job.levels()
	cleaner, noisier, estimates, scratch := zerosLike(rows), zerosLike(rows), zerosLike(rows), zerosLike(rows)
	bounds, noisy := make([]float64, len(rows)), make([]Observation, len(rows))
	for r, row := range rows {
		copy(noisier[r], row)
	}
	for i := job.Steps - 1; i >= 0; i-- {
		cleaner, noisier = noisier, cleaner
		forward, aim := forwardConcentration(dim, levels[i], levels[i+1]), brownianStep(dim, levels[i], levels[i+1])
		parallel.For(parallel.Workers(), len(rows), func(_, r int) {
			noisy[r] = observeDirection(scratch[r], vmf.Rand(noisier[r], cleaner[r], forward, job.Streams[r]), dim, levels[i])
		})
		if err := job.Denoiser.Denoise(estimates, noisy); err != nil {
			return nil, err
		}
		parallel.For(parallel.Workers(), len(rows), func(_, r int) {
			// The two steps have one concentration, so their normalisers cancel.
			mean := scratch[r]
			kappa := aim(mean, noisier[r], estimates[r])
			bounds[r] += kappa / 2 * (sphere.SquaredChord(noisier[r], cleaner[r]) - sphere.SquaredChord(mean, cleaner[r]))
			if levels[i+1] == 0 {
				bounds[r] += logTruncationGain(rows[r], mean, kappa, cones[r])
			}
		})
	}
	for r, z := range noisier {
		prior := slices.Clone(job.Centres[r])
		kappa := concentration(dim, levels[0]) * sphere.Normalize(prior)
		bounds[r] += vmf.LogNormalizer(dim, kappa) + kappa*floats.Dot(prior, z)
	}
	return bounds, nil
}

// logTruncationGain returns what truncating vMF(mean, κ) to the cone adds to its log density at x.
func logTruncationGain(x, mean []float64, kappa float64, cone Cone) float64 {
	truncated, err := vmf.NewTruncated(mean, kappa, cone.Axis, cone.Radius, nil)
	switch {
	case err != nil:
		return 0 // a cone with no width has no density, so the step stays whole
	case cone.excludes(x):
		return math.Log(untruncatedShare)
	}
	return floats.LogSumExp([]float64{math.Log(untruncatedShare), math.Log1p(-untruncatedShare) - truncated.LogMass()})
}
