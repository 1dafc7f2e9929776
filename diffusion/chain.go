package diffusion

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hyperspherediff/hsdiff/internal/parallel"
	"github.com/hyperspherediff/hsdiff/sphere"
	"github.com/hyperspherediff/hsdiff/vmf"
)

// ChainSteps is the number of steps at which the stochastic samplers are within sampling noise of the truth on
// mixtures of vMF laws. The Brownian process needs BrownianSteps.
const ChainSteps = 128

// An aim sets mean to the unit vector around which the next direction is drawn, given the direction z and the
// denoiser's estimate m, and returns the concentration of the draw.
type aim func(mean, z, m []float64) (kappa float64)

// chain is the reverse Markov chain that all the stochastic samplers run. A row's direction takes vMF steps, and its
// other coordinates take Gaussian ones.
type chain struct {
	Job
	// step returns the aim from level σ to the next.
	step func(dim int, sigma, next float64) aim
	// confine, if set, draws in place of the plain vMF.
	confine *confinement
	// done, if set, marks the rows to leave alone.
	done []bool
}

// run overwrites the rows with samples. The last step returns the estimate itself.
func (c chain) run(rows [][]float64) ([][]float64, error) {
	dim, levels := c.directionDim(), c.levels()
	estimates, scratch, noisy := zerosLike(rows), zerosLike(rows), make([]Observation, len(rows))
	c.each(func(r int) {
		c.Process.Project(addGaussian(rows[r], c.Centres[r], math.Hypot(c.Scale, levels[0]), c.Streams[r]))
		noisy[r] = observeDirection(scratch[r], rows[r], dim, levels[0])
	})
	for i, next := range levels[1:] {
		c.watch(rows)
		if err := c.Denoiser.Denoise(estimates, noisy); err != nil {
			return nil, err
		}
		if err := c.confine.prepare(noisy, dim, levels[i], next); err != nil {
			return nil, err
		}
		if next == 0 {
			break
		}
		aim := c.step(dim, levels[i], next)
		c.each(func(r int) {
			if z, mean := rows[r][:dim], scratch[r][:dim]; dim > 0 {
				c.draw(r, z, mean, aim(mean, z, estimates[r][:dim]))
			}
			c.gaussianStep(r, rows[r][dim:], estimates[r][dim:], scratch[r][dim:], levels[i], next)
			noisy[r] = observeDirection(scratch[r], rows[r], dim, next)
		})
	}
	c.each(func(r int) {
		copy(rows[r], estimates[r])
		c.Process.Project(rows[r])
	})
	return rows, nil
}

// sample runs a chain once, as a Sampler.
func (c chain) sample() ([][]float64, error) {
	rows, err := c.run(zerosLike(c.Centres))
	if err == nil {
		c.watch(rows)
	}
	return rows, err
}

func (c chain) draw(r int, z, mean []float64, kappa float64) {
	kappa /= c.noiseGain() * c.noiseGain()
	switch {
	case !(kappa >= 0):
		z[0] = math.NaN() // the estimate was not finite, and the caller will see that the sample is not
	case c.confine != nil:
		c.confine.draw(r, z, mean, kappa, c.Streams[r])
	default:
		vmf.Rand(z, mean, kappa, c.Streams[r])
	}
}

// gaussianStep is the step of DDPM (Ho et al. 2020) with variance β, which is exact for rows of spread s.
func (c chain) gaussianStep(r int, x, m, noise []float64, sigma, next float64) {
	if len(x) == 0 {
		return
	}
	keep, unit := next*next/(sigma*sigma), c.Scale*c.Scale
	posterior := unit * sigma * sigma / (unit + sigma*sigma)
	sphere.RandNormal(noise, c.Streams[r])
	floats.Scale(keep, x)
	floats.AddScaled(x, 1-keep, m)
	floats.AddScaled(x, c.noiseGain()*math.Sqrt((1-keep)*(next*next+(1-keep)*posterior)), noise)
}

func (c chain) each(work func(r int)) {
	parallel.For(parallel.Workers(), len(c.Centres), func(_, r int) {
		if c.done == nil || !c.done[r] {
			work(r)
		}
	})
}

func (j Job) watch(rows [][]float64) {
	if j.Watch != nil {
		j.Watch(rows)
	}
}
