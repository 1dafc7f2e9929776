package diffusion

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hyperspherediff/hsdiff/sphere"
)

// FlowSteps is the number of steps at which Flow is within sampling noise of the truth on mixtures of vMF laws.
const FlowSteps = 16

// Flow is the deterministic Sampler. With φ = atan(σ / s) and state w = (x + σξ − c) cos φ, it solves
//
//	dw/dφ = (w cos φ − (m − c)) / sin φ
//
// from the latent w ~ N(0, s² I) down to φ = 0, where m is the denoiser's estimate and c the centre.
func Flow(job Job) ([][]float64, error) {
	latents := zerosLike(job.Centres)
	for r, w := range latents {
		sphere.RandNormal(w, job.Streams[r])
		floats.Scale(job.Scale*job.noiseGain(), w)
	}
	return FlowFrom(job, latents)
}

// FlowFrom is Flow from the given latents, which it overwrites.
func FlowFrom(job Job, latents [][]float64) ([][]float64, error) {
	rows, path := zerosLike(latents), newPath(job, latents)
	err := path.follow(job.angles(), func(float64, [][]float64) error {
		if job.Watch != nil {
			job.Watch(job.rowsAt(rows, path.predicted))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	job.watch(job.rowsAt(rows, path.predicted))
	return rows, nil
}

// Invert returns the latents from which FlowFrom gives the rows back, up to the error of both solvers.
func Invert(job Job, rows [][]float64) ([][]float64, error) {
	grid, _ := job.ascent()
	path := newPath(job, job.lift(rows, make([]float64, len(rows))))
	return path.predicted, path.follow(grid, func(float64, [][]float64) error { return nil })
}

// radius is the typical length of a direction with the least noise added, plus a multiple of that noise.
func (j Job) radius(offset float64) float64 {
	sigma := j.leastSigma()
	return math.Sqrt(1+float64(j.directionDim()-1)*sigma*sigma) + offset*sigma
}

// lift returns the states, at the least σ, of the rows with their directions stretched to the radii of the offsets.
func (j Job) lift(rows [][]float64, offsets []float64) [][]float64 {
	state, cos := zerosLike(rows), j.Scale/math.Hypot(j.Scale, j.leastSigma())
	for r, w := range state {
		copy(w, rows[r])
		floats.Scale(j.radius(offsets[r]), w[:j.directionDim()])
		floats.Scale(cos, floats.SubTo(w, w, j.Centres[r]))
	}
	return state
}

// rowsAt sets dst to the valid rows nearest to c + w.
func (j Job) rowsAt(dst, state [][]float64) [][]float64 {
	for r, w := range state {
		j.Process.Project(floats.AddTo(dst[r], j.Centres[r], w))
	}
	return dst
}
