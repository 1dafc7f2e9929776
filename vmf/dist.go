package vmf

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hyperspherediff/hsdiff/sphere"
)

const (
	badKappa  = "vmf: the concentration is negative or NaN"
	badLength = "vmf: slice lengths differ"
)

var errDimension = errors.New("vmf: a direction needs at least two coordinates")

// Dist is a von Mises-Fisher distribution. It is safe for concurrent use if its source is.
type Dist struct {
	direction []float64
	kappa     float64
	logPeak   float64
	cosine    cosineLaw
	src       rand.Source
}

// New returns the distribution around the direction of mean, which may have any length but zero.
// κ must be finite and at least 0, which is the uniform distribution.
func New(mean []float64, kappa float64, src rand.Source) (*Dist, error) {
	direction, err := unitCopy("mean", mean)
	if err != nil {
		return nil, err
	}
	d := len(direction)
	if !valid(d, kappa) {
		return nil, fmt.Errorf("vmf: the concentration is %v; it must be finite and at least 0", kappa)
	}
	return &Dist{direction, kappa, logPeak(d, kappa), newCosineLaw(d, kappa), src}, nil
}

func unitCopy(name string, x []float64) ([]float64, error) {
	if len(x) < 2 {
		return nil, errDimension
	}
	x = slices.Clone(x)
	if !hasDirection(sphere.Normalize(x)) {
		return nil, fmt.Errorf("vmf: the %s has no direction; it must be finite and not zero", name)
	}
	return x, nil
}

func hasDirection(length float64) bool { return length > 0 && length <= math.MaxFloat64 }

// Dim returns the number of coordinates, d.
func (v *Dist) Dim() int { return len(v.direction) }

// Kappa returns the concentration, κ.
func (v *Dist) Kappa() float64 { return v.kappa }

// Direction returns the unit mean direction, μ.
func (v *Dist) Direction(dst []float64) []float64 { return v.scaledDirection(dst, 1) }

// Mean returns the expected value of a draw, A_d(κ) μ, which lies inside the sphere.
func (v *Dist) Mean(dst []float64) []float64 {
	return v.scaledDirection(dst, MeanCosine(v.Dim(), v.kappa))
}

func (v *Dist) scaledDirection(dst []float64, scale float64) []float64 {
	if dst == nil {
		dst = make([]float64, v.Dim())
	}
	return floats.ScaleTo(dst, scale, v.direction)
}

// Entropy returns the differential entropy in nats.
func (v *Dist) Entropy() float64 { return Entropy(v.Dim(), v.kappa) }

// LogProb returns the log density per unit area at x, which must have unit length.
// It works from ‖x − μ‖² and not from μ·x, so a large κ does not magnify the rounding of x.
func (v *Dist) LogProb(x []float64) float64 {
	return v.logPeak - v.kappa/2*sphere.SquaredChord(x, v.direction)
}

// Prob returns the density per unit area at x. In high dimensions it overflows: use [Dist.LogProb].
func (v *Dist) Prob(x []float64) float64 { return math.Exp(v.LogProb(x)) }

// Rand returns an exact draw.
func (v *Dist) Rand(dst []float64) []float64 {
	return v.cosine.randAround(dst, v.direction, v.src)
}

// RandRows fills each row of dst with the draw that [Dist.Rand] would give. In three dimensions it is faster.
func (v *Dist) RandRows(dst *mat.Dense) {
	raw := dst.RawMatrix()
	if raw.Cols != v.Dim() {
		panic(badLength)
	}
	if raw.Cols == 3 {
		v.cosine.fillGlobe(raw, (*[3]float64)(v.direction), v.src)
		return
	}
	for i := range raw.Rows {
		v.Rand(dst.RawRowView(i))
	}
}

// KullbackLeibler returns the divergence E_p[log p − log q] in nats. It panics if the dimensions differ.
func KullbackLeibler(p, q *Dist) float64 {
	d := p.Dim()
	m := cosineMoments(d, p.kappa)
	turn := m.mean * q.kappa / 2 * sphere.SquaredChord(p.direction, q.direction)
	change := q.kappa - p.kappa
	if math.Abs(change) > hypot(float64(d)/2, min(p.kappa, q.kappa)) {
		return turn + p.logPeak - q.logPeak + change*m.gap
	}
	// For close concentrations that difference cancels. It equals this integral, whose terms are all positive.
	return turn + integrate(func(t float64) float64 {
		return (change - t) * cosineMoments(d, p.kappa+t).variance
	}, 0, change)
}
