package diffusion

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hyperspherediff/hsdiff/internal/parallel"
)

// FlowSteps is the number of steps at which Flow is within sampling noise of the truth on mixtures of vMF laws.
const FlowSteps = 16

// Flow is the deterministic Sampler. With φ = atan(σ / s) and state w = (x + σξ − c) cos φ, it solves
//
//	dw/dφ = (w cos φ − (m − c)) / sin φ
//
// from w ~ N(0, s² I) down to φ = 0, where m is the denoiser's estimate and c the centre. A two-point
// Adams-Bashforth step predicts, and a three-point step corrects with the next step's evaluation.
func Flow(job Job) ([][]float64, error) {
	grid := angles(job.Scale, job.Steps)
	state, predicted, points := zerosLike(job.Centres), zerosLike(job.Centres), zerosLike(job.Centres)
	slopes := [3][][]float64{zerosLike(job.Centres), zerosLike(job.Centres), zerosLike(job.Centres)} // newest first
	noisy := make([]Observation, len(state))
	for r, w := range state {
		copy(w, addGaussian(predicted[r], w, job.Scale*job.noiseGain(), job.Streams[r]))
	}
	for i, phi := range grid[:job.Steps] {
		job.show(points, predicted)
		sin, cos := math.Sincos(phi)
		parallel.For(parallel.Workers(), len(state), func(_, r int) {
			floats.AddScaledTo(points[r], job.Centres[r], 1/cos, predicted[r])
			noisy[r] = job.Process.Observe(points[r], job.Scale*sin/cos)
		})
		slopes = [3][][]float64{slopes[2], slopes[0], slopes[1]}
		if err := job.Denoiser.Denoise(slopes[0], noisy); err != nil {
			return nil, err
		}
		correct := adamsWeights(grid[max(i-2, 0):i+1], grid[max(i-1, 0)], phi)
		predict := adamsWeights(grid[max(i-1, 0):i+1], phi, grid[i+1])
		parallel.For(parallel.Workers(), len(state), func(_, r int) {
			w, next, centre := state[r], predicted[r], job.Centres[r]
			newest, older, oldest := slopes[0][r], slopes[1][r], slopes[2][r]
			for k, m := range newest {
				newest[k] = (next[k]*cos - (m - centre[k])) / sin
				w[k] += correct[0]*newest[k] + correct[1]*older[k] + correct[2]*oldest[k]
				next[k] = w[k] + predict[0]*newest[k] + predict[1]*older[k]
			}
		})
	}
	job.show(points, predicted)
	job.rowsAt(points, predicted)
	return points, nil
}

// rowsAt sets dst to the valid rows nearest to c + w.
func (j Job) rowsAt(dst, state [][]float64) {
	for r, w := range state {
		j.Process.Project(floats.AddTo(dst[r], j.Centres[r], w))
	}
}

func (j Job) show(scratch, state [][]float64) {
	if j.Watch != nil {
		j.rowsAt(scratch, state)
		j.Watch(scratch)
	}
}

// adamsWeights returns, last node first, the weights that integrate from a to b the polynomial through values
// at up to three nodes. Simpson's rule is exact for it.
func adamsWeights(nodes []float64, a, b float64) (weights [3]float64) {
	for i, node := range nodes {
		lagrange := func(x float64) float64 {
			product := 1.0
			for k, other := range nodes {
				if k != i {
					product *= (x - other) / (node - other)
				}
			}
			return product
		}
		weights[len(nodes)-1-i] = (b - a) / 6 * (lagrange(a) + 4*lagrange((a+b)/2) + lagrange(b))
	}
	return weights
}
