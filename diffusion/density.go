package diffusion

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/hyperspherediff/hsdiff/internal/parallel"
	"github.com/hyperspherediff/hsdiff/sphere"
)

const (
	// DensitySteps is the number of Runge-Kutta steps that LogDensity needs.
	DensitySteps = 32
	// MaxExactDim is the widest row for which LogDensity is exact up to the solver's error.
	MaxExactDim = 8
	// leastSigma is the noise, as a share of the scale, at which the density is taken.
	leastSigma = 0.01
)

// LogDensity returns the log density of each row under the law that Flow samples. It is per unit area for the
// direction, and per unit volume for the other coordinates. It follows the flow with its divergence from σ = s / 100
// up, in job.Steps steps of the classical Runge-Kutta method, and integrates over the radius.
//
// For rows wider than MaxExactDim the result is an estimate: the divergence is Hutchinson's, and three radii are used.
func LogDensity(job Job, rows [][]float64) ([]float64, error) {
	dim, sigma, tracer := job.directionDim(), leastSigma*job.Scale, newTracer(job)
	if dim == 0 {
		return tracer.logDensity(rows)
	}
	offsets, integrate := hermiteRule()
	if len(rows[0]) > MaxExactDim {
		offsets, integrate = parabolaRule()
	}
	points, profiles := zerosLike(rows), make([][]float64, len(rows))
	for _, offset := range offsets {
		radius := math.Sqrt(1+float64(dim-1)*sigma*sigma) + sigma*offset
		for r, row := range rows {
			copy(points[r], row)
			floats.Scale(radius, points[r][:dim])
		}
		logs, err := tracer.logDensity(points)
		if err != nil {
			return nil, err
		}
		for r, value := range logs {
			profiles[r] = append(profiles[r], value+float64(dim-1)*math.Log(radius))
		}
	}
	logs := make([]float64, len(rows))
	for r, profile := range profiles {
		logs[r] = math.Log(sigma) + integrate(profile)
	}
	return logs, nil
}

// tracer follows Flow's ODE in log σ. A state is Flow's w, followed by the integral of the divergence.
type tracer struct {
	Job
	points, probes, estimates, probed [][]float64
	noisy                             []Observation
	// Each row's probes start from its seed at every radius, so that their noise does not bend the radial profile.
	seeds []uint64
}

func newTracer(job Job) *tracer {
	rows := job.Centres
	t := &tracer{job, zerosLike(rows), zerosLike(rows), zerosLike(rows), zerosLike(rows), make([]Observation, len(rows)), nil}
	for _, stream := range job.Streams {
		t.seeds = append(t.seeds, stream.Uint64())
	}
	t.Streams = make([]*rand.Rand, len(rows))
	return t
}

// logDensity returns the log density of points x + σξ at the least σ, per unit volume.
func (t *tracer) logDensity(points [][]float64) ([]float64, error) {
	width, first := len(points[0]), math.Log(leastSigma*t.Scale)
	cos := 1 / math.Hypot(1, leastSigma)
	state := make([][]float64, len(points))
	for r, point := range points {
		state[r], t.Streams[r] = make([]float64, width+1), rand.New(rand.NewPCG(t.seeds[r], 0))
		floats.Scale(cos, floats.SubTo(state[r][:width], point, t.Centres[r]))
	}
	if err := rungeKutta(state, first, math.Log(maxSigma), t.Steps, t.slope); err != nil {
		return nil, err
	}
	logs, unit := make([]float64, len(points)), t.Scale*t.Scale
	for r, end := range state {
		w := end[:width]
		logs[r] = end[width] - floats.Dot(w, w)/(2*unit) + float64(width)*(math.Log(cos)-math.Log(2*math.Pi*unit)/2)
	}
	return logs, nil
}

// slope sets dst to cos φ (w cos φ − (m − c)) and its divergence, d cos² φ − tr ∂m/∂x, by finite differences.
func (t *tracer) slope(dst, state [][]float64, logSigma float64) error {
	width, sigma := len(t.points[0]), math.Exp(logSigma)
	cos := t.Scale / math.Hypot(t.Scale, sigma)
	if err := t.denoise(t.estimates, state, sigma, cos, func(int) {}); err != nil {
		return err
	}
	for r, slope := range dst {
		for k, m := range t.estimates[r] {
			slope[k] = cos * (state[r][k]*cos - (m - t.Centres[r][k]))
		}
		slope[width] = float64(width) * cos * cos
	}
	// The step is well below the detail of the noisy law, and well above the rounding of a float32 network.
	step, probes := 0.01*math.Sqrt(sigma*t.Scale/cos), width
	if width > MaxExactDim {
		probes = 1
	}
	for probe := range probes {
		if err := t.denoise(t.probed, state, sigma, cos, func(r int) {
			t.setProbe(r, probe)
			floats.AddScaled(t.points[r], step, t.probes[r])
		}); err != nil {
			return err
		}
		for r, slope := range dst {
			slope[width] -= (floats.Dot(t.probes[r], t.probed[r]) - floats.Dot(t.probes[r], t.estimates[r])) / step
		}
	}
	return nil
}

// setProbe picks a coordinate axis, or else random signs. The sign of an axis is random too, which cancels the bias
// of a one-sided difference.
func (t *tracer) setProbe(r, axis int) {
	probe := t.probes[r]
	sphere.RandNormal(probe, t.Streams[r])
	for k, value := range probe {
		probe[k] = math.Copysign(1, value)
		if len(probe) <= MaxExactDim && k != axis {
			probe[k] = 0
		}
	}
}

// denoise estimates the rows behind the states, once move has had its turn with their points.
func (t *tracer) denoise(dst, state [][]float64, sigma, cos float64, move func(r int)) error {
	parallel.For(parallel.Workers(), len(state), func(_, r int) {
		floats.AddScaledTo(t.points[r], t.Centres[r], 1/cos, state[r][:len(t.points[r])])
		move(r)
		t.noisy[r] = t.Process.Observe(t.points[r], sigma)
	})
	return t.Denoiser.Denoise(dst, t.noisy)
}

// rungeKutta carries the states from one time to another by the classical fourth-order method.
func rungeKutta(state [][]float64, from, to float64, steps int, slope func(dst, state [][]float64, time float64) error) error {
	start, trial, slopes := zerosLike(state), zerosLike(state), zerosLike(state)
	h := (to - from) / float64(steps)
	for i := range steps {
		for r, row := range state {
			copy(start[r], row)
		}
		for _, stage := range [4]struct{ at, weight float64 }{{0, 1}, {0.5, 2}, {0.5, 2}, {1, 1}} {
			for r := range state {
				floats.AddScaledTo(trial[r], start[r], stage.at*h, slopes[r])
			}
			if err := slope(slopes, trial, from+(float64(i)+stage.at)*h); err != nil {
				return err
			}
			for r, row := range state {
				floats.AddScaled(row, stage.weight*h/6, slopes[r])
			}
		}
	}
	return nil
}
