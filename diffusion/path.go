package diffusion

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hyperspherediff/hsdiff/internal/parallel"
)

// path is the solver of Flow's ODE, with one call of the denoiser a step. A two-point Adams-Bashforth step predicts,
// and a three-point step corrects with the next step's evaluation.
type path struct {
	Job
	// state is corrected, and one node behind predicted.
	state, predicted, points [][]float64
	noisy                    []Observation
	// strain holds each row's largest correction, as a root mean square in units of the noise.
	strain []float64
	// done, if set, marks the rows to leave alone.
	done []bool
}

func newPath(job Job, state [][]float64) *path {
	p := &path{
		Job: job, state: state, predicted: zerosLike(state), points: zerosLike(state),
		noisy: make([]Observation, len(state)), strain: make([]float64, len(state)),
	}
	for r, w := range state {
		copy(p.predicted[r], w)
	}
	return p
}

// follow goes along a grid of φ, in either direction. At every node but the last, visit sees the estimates.
func (p *path) follow(grid []float64, visit func(phi float64, estimates [][]float64) error) error {
	slopes := [3][][]float64{zerosLike(p.state), zerosLike(p.state), zerosLike(p.state)} // newest first
	for i, phi := range grid[:len(grid)-1] {
		slopes = [3][][]float64{slopes[2], slopes[0], slopes[1]}
		if err := p.denoise(slopes[0], phi, func(int) {}); err != nil {
			return err
		}
		if err := visit(phi, slopes[0]); err != nil {
			return err
		}
		sin, cos := math.Sincos(phi)
		correct := adamsWeights(grid[max(i-2, 0):i+1], grid[max(i-1, 0)], phi)
		predict := adamsWeights(grid[max(i-1, 0):i+1], phi, grid[i+1])
		p.each(func(r int) {
			w, next, centre := p.state[r], p.predicted[r], p.Centres[r]
			newest, older, oldest := slopes[0][r], slopes[1][r], slopes[2][r]
			var squares float64
			for k, m := range newest {
				newest[k] = (next[k]*cos - (m - centre[k])) / sin
				w[k] += correct[0]*newest[k] + correct[1]*older[k] + correct[2]*oldest[k]
				squares += (w[k] - next[k]) * (w[k] - next[k])
				next[k] = w[k] + predict[0]*newest[k] + predict[1]*older[k]
			}
			p.strain[r] = max(p.strain[r], math.Sqrt(squares/float64(len(w)))/(p.Scale*sin))
		})
	}
	return nil
}

// denoise estimates the rows behind the predicted states, once move has had its turn with their points.
func (p *path) denoise(dst [][]float64, phi float64, move func(r int)) error {
	sin, cos := math.Sincos(phi)
	p.each(func(r int) {
		floats.AddScaledTo(p.points[r], p.Centres[r], 1/cos, p.predicted[r])
		move(r)
		p.noisy[r] = p.Process.Observe(p.points[r], p.Scale*sin/cos)
	})
	return p.Denoiser.Denoise(dst, p.noisy)
}

func (p *path) each(work func(r int)) {
	parallel.For(parallel.Workers(), len(p.state), func(_, r int) {
		if p.done == nil || !p.done[r] {
			work(r)
		}
	})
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
