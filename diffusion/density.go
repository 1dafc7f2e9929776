package diffusion

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hyperspherediff/hsdiff/sphere"
)

const (
	// DensitySteps is the number of steps with which LogDensity should start.
	DensitySteps = 48
	// MaxExactDim is the widest row for which LogDensity is exact up to the solver's error.
	MaxExactDim = 8
	// The flow is stiff between the modes of a law. A row whose path has more than maxStrain is followed again with
	// refinement times the steps, at most maxRefinements times.
	maxStrain, refinement, maxRefinements = 0.05, 3, 2
)

// LogDensity returns the log density of each row under the law that Flow samples. It is per unit area for the
// direction, and per unit volume for the other coordinates. It follows the flow with its divergence from σ = s / 100
// up, or from a tenth of the job's Detail, and integrates over the radius. Rows that need more steps get them.
//
// For rows wider than MaxExactDim the result is an estimate, since the divergence is Hutchinson's.
func LogDensity(job Job, rows [][]float64) ([]float64, error) {
	t := &tracer{Job: job, probes: zerosLike(rows), probed: zerosLike(rows), done: make([]bool, len(rows))}
	for _, stream := range job.Streams {
		t.seeds = append(t.seeds, stream.Uint64())
	}
	t.Streams = make([]*rand.Rand, len(rows))
	logs := make([]float64, len(rows))
	for round := 0; round <= maxRefinements && slices.Contains(t.done, false); round++ {
		t.strained = make([]bool, len(rows))
		found, err := t.logDensity(rows)
		if err != nil {
			return nil, err
		}
		for r, done := range t.done {
			if !done {
				logs[r], t.done[r] = found[r], !t.strained[r]
			}
		}
		t.Steps *= refinement
	}
	return logs, nil
}

// tracer follows the flow upward with its divergence.
type tracer struct {
	Job
	probes, probed [][]float64
	// Each row's probes start from its seed at every radius, so that their noise does not bend the radial profile.
	seeds          []uint64
	done, strained []bool
}

func (t *tracer) logDensity(rows [][]float64) ([]float64, error) {
	dim, sigma, offsets := t.directionDim(), t.leastSigma(), make([]float64, len(rows))
	if dim == 0 {
		return t.logVolumeDensity(t.lift(rows, offsets), t.done)
	}
	profiles, settled := make([]radialProfile, len(rows)), slices.Clone(t.done)
	for slices.Contains(settled, false) {
		for r := range profiles {
			offsets[r] = profiles[r].next()
		}
		logs, err := t.logVolumeDensity(t.lift(rows, offsets), settled)
		if err != nil {
			return nil, err
		}
		for r, value := range logs {
			if !settled[r] {
				profiles[r].add(value + float64(dim-1)*math.Log(t.radius(offsets[r])))
				settled[r] = profiles[r].enough(len(rows[r]) <= MaxExactDim)
			}
		}
	}
	logs := make([]float64, len(rows))
	for r, profile := range profiles {
		logs[r] = math.Log(sigma) + profile.logIntegral()
	}
	return logs, nil
}

// logVolumeDensity returns the log density, per unit volume, of the points x + σξ behind states at the least σ.
func (t *tracer) logVolumeDensity(state [][]float64, skip []bool) ([]float64, error) {
	for r, seed := range t.seeds {
		t.Streams[r] = rand.New(rand.NewPCG(seed, 0))
	}
	grid, gap := t.ascent()
	first, last, logs, path := grid[0], grid[t.Steps], make([]float64, len(state)), newPath(t.Job, state)
	path.done = skip
	// The divergence is flat in log σ at both ends, so the trapezoid rule converges fast. It needs the last node too.
	err := path.follow(append(grid, last), func(phi float64, estimates [][]float64) error {
		if phi == first || phi == last {
			return t.addDivergence(logs, gap/2, path, phi, estimates)
		}
		return t.addDivergence(logs, gap, path, phi, estimates)
	})
	unit := t.Scale * t.Scale
	for r, w := range path.predicted {
		logs[r] += float64(len(w))*(math.Log(math.Cos(first))-math.Log(2*math.Pi*unit)/2) - floats.Dot(w, w)/(2*unit)
		t.strained[r] = t.strained[r] || path.strain[r] > maxStrain
	}
	return logs, err
}

// addDivergence adds a multiple of the flow's divergence in log σ, d cos² φ − tr ∂m/∂x, by finite differences.
func (t *tracer) addDivergence(sums []float64, weight float64, path *path, phi float64, estimates [][]float64) error {
	width, cos, sigma := len(estimates[0]), math.Cos(phi), t.Scale*math.Tan(phi)
	// The step is well below the detail of the noisy law, and well above the rounding of a float32 network.
	step, probes := 0.01*math.Sqrt(sigma*math.Hypot(sigma, 100*t.leastSigma())), width
	if width > MaxExactDim {
		probes = 1
	}
	for probe := range probes {
		if err := path.denoise(t.probed, phi, func(r int) {
			t.setProbe(r, probe)
			floats.AddScaled(path.points[r], step, t.probes[r])
		}); err != nil {
			return err
		}
		path.each(func(r int) {
			sums[r] -= weight * (floats.Dot(t.probes[r], t.probed[r]) - floats.Dot(t.probes[r], estimates[r])) / step
		})
	}
	floats.AddConst(weight*float64(width)*cos*cos, sums)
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
