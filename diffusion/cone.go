package diffusion

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hyperspherediff/hsdiff/sphere"
	"github.com/hyperspherediff/hsdiff/vmf"
)

// Cone is the directions within Radius of the unit vector Axis.
type Cone struct {
	Axis   []float64
	Radius float64
}

func (c Cone) excludes(direction []float64) bool { return sphere.Angle(direction, c.Axis) > c.Radius }

// Heads are the paper's D_φ and C_ψ.
type Heads interface {
	// Predict sets dst[i] to the cone of the class of noisy[i], unless its Point is nil. The axes are allocated.
	Predict(dst []Cone, noisy []Observation) error
}

// Truncation holds the settings of the paper's Algorithm 3.
type Truncation struct {
	Heads Heads
	// Coverage is the share of a class that lies in its cone, above 0.
	Coverage float64
	// KappaMax caps the concentration of a step. Zero means no cap.
	KappaMax float64
	// Beta is how sharply a step's concentration falls as a path nears the rim.
	Beta float64
}

const (
	// Truncation piles what it excludes on the rim, so it is used only where that is about this share of the rows.
	piledShare = 0.01
	// rimSpreads is how many standard deviations of the noise a noisy cone adds to the clean one.
	rimSpreads = 3
)

// Sample is the Sampler of Algorithm 3: ScoreChain, with each step truncated to the cone that the heads predict.
// No sample lies outside its cone. A cone that holds less than 99% of its class is met by starting again the paths
// that end outside it, until 1% are expected to be left; the last try is truncated. Watch sees the first try.
func (t Truncation) Sample(job Job) ([][]float64, error) {
	rows, dim := zerosLike(job.Centres), job.directionDim()
	confine := &confinement{Truncation: t, cones: make([]Cone, len(rows))}
	for r := range rows {
		confine.cones[r].Axis = make([]float64, dim)
	}
	c := chain{Job: job, step: scoreStep, confine: confine, done: make([]bool, len(rows))}
	for left := 1 - t.Coverage; slices.Contains(c.done, false); left *= 1 - t.Coverage {
		confine.truncate = left <= piledShare*(1+1e-9)
		if _, err := c.run(rows); err != nil {
			return nil, err
		}
		c.each(func(r int) {
			z, cone := rows[r][:dim], confine.cones[r]
			c.done[r] = confine.truncate || !cone.excludes(z)
			if confine.truncate && cone.excludes(z) {
				const inward = 1 - 1e-5 // so that rounding to float32 leaves the sample inside
				vmf.RandTruncated(z, slices.Clone(z), math.Inf(1), cone.Axis, inward*cone.Radius, job.Streams[r])
			}
		})
		c.Watch = nil
	}
	job.watch(rows)
	return rows, nil
}

// confinement is the state of Truncation within a step.
type confinement struct {
	Truncation
	cones    []Cone
	truncate bool
	from, to noisyRim
}

// prepare asks the heads for the step's cones. A nil confinement has none.
func (c *confinement) prepare(noisy []Observation, dim int, sigma, next float64) error {
	if c == nil {
		return nil
	}
	c.from, c.to = newNoisyRim(dim, sigma), newNoisyRim(dim, next)
	return c.Heads.Predict(c.cones, noisy)
}

// draw replaces z. The adaptive κ of §4.3 and App. G loosens the step for a path near the rim or beyond it.
func (c *confinement) draw(r int, z, mean []float64, kappa float64, stream *rand.Rand) {
	kappa = min(kappa, cmp.Or(c.KappaMax, kappa))
	if !c.truncate {
		vmf.Rand(z, mean, kappa, stream)
		return
	}
	cone := c.cones[r]
	edge, spread := c.from.edge(cone.Radius)
	kappa /= 1 + math.Exp(-c.Beta*(floats.Dot(z, cone.Axis)-edge)/spread)
	edge, _ = c.to.edge(cone.Radius)
	vmf.RandTruncated(z, mean, kappa, cone.Axis, math.Acos(edge), stream)
}

// noisyRim holds the mean and the variances of vMF noise, along the clean direction and across it.
type noisyRim struct{ mean, along, across float64 }

func newNoisyRim(dim int, sigma float64) noisyRim {
	kappa := concentration(dim, sigma)
	mean := vmf.MeanCosine(dim, kappa)
	return noisyRim{mean, vmf.MeanCosineDeriv(dim, kappa), mean / kappa}
}

// edge returns the least cosine to the axis that is likely for a noisy point of the rim, and that cosine's spread.
func (n noisyRim) edge(radius float64) (edge, spread float64) {
	sin, cos := math.Sincos(radius)
	spread = math.Sqrt(cos*cos*n.along + sin*sin*n.across)
	return max(n.mean*cos-rimSpreads*spread, -1), spread
}
