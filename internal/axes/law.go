package axes

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/hyperspherediff/hsdiff/internal/gaussian"
	"github.com/hyperspherediff/hsdiff/internal/kernel"
	"github.com/hyperspherediff/hsdiff/internal/parallel"
	"github.com/hyperspherediff/hsdiff/sphere"
)

// maxFactors bounds the real axes that stand for the covariance of all.
const maxFactors = 2048

// Law is a model of the real axes: a Gaussian with their mean and spread, brought back to the sphere.
//
// K axes show their covariance in only K − 1 directions, and new ones drawn from that alone would be mere blends.
// So it is mixed with the shape of the covariance within classes, which says where else the data can lie. That counts
// for as many classes as it has effective dimensions, as in the mean of an inverse-Wishart posterior.
type Law struct {
	mean []float64
	// A draw is the mean, plus the factors with standard normal weights, plus isotropic noise of this deviation.
	factors   Table
	isotropic float64
}

// Fit returns the law of two or more real axes, whose classes have the covariance of within.
func Fit(reals Table, within *gaussian.Model) Law {
	l := Law{mean: make([]float64, reals.Dim), factors: Table{Dim: reals.Dim}}
	classes, rank := float64(reals.Len()), within.Rank()
	for i, value := range reals.Values {
		l.mean[i%reals.Dim] += float64(value) / classes
	}
	spread := max(1-floats.Dot(l.mean, l.mean), 0) * classes / (classes - 1)
	rest, trace := float64(within.Within[rank]), within.Variance()*float64(reals.Dim)
	squares := float64(reals.Dim-rank) * rest * rest
	for _, variance := range within.Within[:rank] {
		squares += float64(variance) * float64(variance)
	}
	dimensions := trace * trace / squares
	borrowed := dimensions / (dimensions + classes - 1)

	count := min(reals.Len(), maxFactors)
	scale := math.Sqrt((1 - borrowed) * classes / (classes - 1) / float64(count))
	for i := range count {
		for k, value := range reals.Row(i * reals.Len() / count) {
			l.factors.Values = append(l.factors.Values, float32(scale*(float64(value)-l.mean[k])))
		}
	}
	gain := borrowed * spread / trace
	if rank < reals.Dim {
		l.isotropic = math.Sqrt(gain * rest)
	}
	for i, value := range within.Basis {
		variance := gain*float64(within.Within[i/reals.Dim]) - l.isotropic*l.isotropic
		l.factors.Values = append(l.factors.Values, value*float32(math.Sqrt(max(variance, 0))))
	}
	return l
}

// draw returns count axes, each from a stream of its own.
func (l Law) draw(count int, stream func(i int) *rand.Rand) Table {
	dim, factors, workers := l.factors.Dim, l.factors.Len(), parallel.Workers()
	weights, drawn := Table{factors, make([]float32, count*factors)}, Table{dim, make([]float32, count*dim)}
	streams, scratch := make([]*rand.Rand, count), make([]float64, workers*(factors+dim))
	parallel.For(workers, count, func(worker, i int) {
		normals := scratch[worker*(factors+dim):][:factors]
		streams[i] = stream(i)
		sphere.RandNormal(normals, streams[i])
		narrow(weights.Row(i), normals)
	})
	kernel.Gemm(false, false, count, dim, factors, weights.Values, l.factors.Values, drawn.Values)
	parallel.For(workers, count, func(worker, i int) {
		axis := scratch[worker*(factors+dim):][:dim]
		sphere.RandNormal(axis, streams[i])
		for k, offset := range drawn.Row(i) {
			axis[k] = l.mean[k] + float64(offset) + l.isotropic*axis[k]
		}
		sphere.Normalize(axis)
		narrow(drawn.Row(i), axis)
	})
	return drawn
}

func narrow(dst []float32, src []float64) {
	for i, value := range src {
		dst[i] = float32(value)
	}
}
