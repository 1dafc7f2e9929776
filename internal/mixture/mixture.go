// Package mixture fits a mixture of von Mises-Fisher laws, of many widths, to directions in a few dimensions.
// Its denoiser is known exactly, so it can carry detail that is too fine for a network to learn.
package mixture

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/hyperspherediff/hsdiff/sphere"
	"github.com/hyperspherediff/hsdiff/vmf"
)

const (
	// MaxDim is the widest row that a mixture takes. Beyond it, no data set is dense enough to show fine detail.
	MaxDim = 7
	// A component is from about the whole sphere down to 1e-5 radians wide, a hundred times the rounding of float32.
	minKappa, maxKappa = 1e-2, 1e10
	// negligible is how far below the largest a log weight must lie to be left out of a sum.
	negligible = 16
)

// Parameters are what a model file holds of a mixture.
type Parameters struct {
	// Centres holds the components' mean directions, one after another, and Kappas their concentrations.
	Centres, Kappas []float32
	// Weights holds the components' weights in each class, one class after another, and then in all rows.
	Weights []float32
}

// Model is a mixture that is ready for use, from several goroutines.
type Model struct {
	dim    int
	kappas []float64
	// naturals holds κ_k μ_k, one after another.
	naturals []float64
	// levels holds log π_k + log C(κ_k) for each class.
	levels [][]float64
	// cumulative holds the running sums of π_k for each class.
	cumulative [][]float64
	detail     float64
	table      besselTable
	// scratch lends slices of twice Size values.
	scratch sync.Pool
}

// New checks parameters, which may come from a file, against the dimension and the number of classes.
func New(p Parameters, dim, classes int) (*Model, error) {
	size := len(p.Kappas)
	if dim > MaxDim || size == 0 || len(p.Centres) != size*dim || len(p.Weights) != size*(classes+1) {
		return nil, errors.New("the mixture does not fit the dimension and the classes")
	}
	m := &Model{dim: dim, kappas: widen(p.Kappas), naturals: widen(p.Centres), table: newBesselTable(dim)}
	m.scratch.New = func() any { return new(make([]float64, 2*size)) }
	normalisers := make([]float64, size)
	for k, kappa := range m.kappas {
		natural := m.naturals[k*dim : (k+1)*dim]
		if !(math.Abs(floats.Norm(natural, 2)-1) < 1e-3 && kappa >= minKappa/2 && kappa <= 2*maxKappa) {
			return nil, errors.New("the mixture holds a component that is out of range")
		}
		sphere.Normalize(natural)
		floats.Scale(kappa, natural)
		normalisers[k] = vmf.LogNormalizer(dim, kappa)
	}
	for weights := range slices.Chunk(widen(p.Weights), size) {
		if !(floats.Min(weights) >= 0 && math.Abs(floats.Sum(weights)-1) < 1e-3) {
			return nil, errors.New("the mixture's weights do not sum to 1")
		}
		m.cumulative = append(m.cumulative, floats.CumSum(make([]float64, size), weights))
		for k, weight := range weights {
			weights[k] = math.Log(weight) + normalisers[k]
		}
		m.levels = append(m.levels, weights)
	}
	m.detail = finestWidth(m.kappas, p.Weights[classes*size:])
	return m, nil
}

func widen(values []float32) []float64 {
	wide := make([]float64, len(values))
	for i, value := range values {
		wide[i] = float64(value)
	}
	return wide
}

// finestWidth returns the width below which a twentieth of the weight lies.
func finestWidth(kappas []float64, weights []float32) float64 {
	order := make([]int, len(kappas))
	for k := range order {
		order[k] = k
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(kappas[b], kappas[a]) })
	for weight := float32(0); weight+weights[order[0]] < 0.05; order = order[1:] {
		weight += weights[order[0]]
	}
	return 1 / math.Sqrt(kappas[order[0]])
}

// Size returns the number of components.
func (m *Model) Size() int { return len(m.kappas) }

// Detail returns the width of the mixture's finest features, in radians.
func (m *Model) Detail() float64 { return m.detail }

// LogDensity returns the log density per unit area at a unit vector, in a class or, for the index after the last, in
// all.
func (m *Model) LogDensity(x []float64, class int) float64 {
	lent := m.scratch.Get().(*[]float64)
	defer m.scratch.Put(lent)
	scratch := (*lent)[:m.Size()]
	m.project(scratch, x)
	floats.Add(scratch, m.levels[class])
	largest, sum := floats.Max(scratch), 0.0
	for _, term := range scratch {
		if term > largest-negligible {
			sum += math.Exp(term - largest)
		}
	}
	return largest + math.Log(sum)
}

// Rand sets dst to a draw from a class, and returns it.
func (m *Model) Rand(dst []float64, class int, random *rand.Rand) []float64 {
	sums := m.cumulative[class]
	k, _ := slices.BinarySearch(sums, (1-random.Float64())*sums[len(sums)-1])
	return vmf.Rand(dst, floats.ScaleTo(make([]float64, m.dim), 1/m.kappas[k], m.naturals[k*m.dim:(k+1)*m.dim]), m.kappas[k], random)
}

// project sets dst[k] to κ_k μ_k·x.
func (m *Model) project(dst, x []float64) {
	if m.dim == 3 {
		x0, x1, x2 := x[0], x[1], x[2]
		for k := range dst {
			natural := (*[3]float64)(m.naturals[3*k:])
			dst[k] = natural[0]*x0 + natural[1]*x1 + natural[2]*x2
		}
		return
	}
	for k := range dst {
		dst[k] = dot(m.naturals[k*m.dim:], x)
	}
}

// dot is quicker than a call to assembly on a few values. a may be the longer.
func dot(a, b []float64) (sum float64) {
	for i, value := range b {
		sum += a[i] * value
	}
	return sum
}

// Denoise sets dst to the posterior mean of a row of the class whose likelihood is exp(x·point / variance):
//
//	m = Σ w_k A(‖η_k‖) η_k / ‖η_k‖,  η_k = κ_k μ_k + point / variance,  w_k ∝ π_k C(κ_k) / C(‖η_k‖).
func (m *Model) Denoise(dst, point []float64, variance float64, class int) {
	lent := m.scratch.Get().(*[]float64)
	defer m.scratch.Put(lent)
	logWeights, lengths := (*lent)[:m.Size()], (*lent)[m.Size():]
	floats.ScaleTo(dst, 1/variance, point)
	m.project(lengths, dst)
	square, largest, levels := dot(dst, dst), math.Inf(-1), m.levels[class]
	for k, kappa := range m.kappas {
		length := math.Sqrt(math.Abs(kappa*kappa+2*lengths[k]+square) + tiny)
		logWeight := levels[k] + length - m.table.logPeak(length)
		if logWeight > largest {
			largest = logWeight
		}
		lengths[k], logWeights[k] = length, logWeight
	}
	var total, gains float64
	var pull [MaxDim]float64
	for k, logWeight := range logWeights {
		if logWeight > largest-negligible {
			weight := math.Exp(logWeight - largest)
			gain := weight * m.table.meanCosine(lengths[k]) / lengths[k]
			total, gains = total+weight, gains+gain
			for i, value := range m.naturals[k*m.dim : (k+1)*m.dim] {
				pull[i] += gain * value
			}
		}
	}
	for i, y := range dst {
		dst[i] = (gains*y + pull[i]) / total
	}
}

// tiny keeps a length above zero.
const tiny = 1e-30
