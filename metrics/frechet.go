package metrics

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/metrics/internal/dense"
)

// Frechet returns ‖μa − μb‖² + tr(Σa + Σb − 2 (Σa Σb)^½) for two sets of finite vectors of one dimension
// (Dowson and Landau 1982). It is NaN if a set has fewer than two rows. It is biased upward by about 1/rows,
// so compare only values that come from sets of equal size.
func Frechet(a, b *dataset.Dataset) float64 {
	return fitGaussian(shuffled(a, realShuffle)).frechet(fitGaussian(shuffled(b, sampleShuffle)))
}

// A gaussian holds a covariance as rootᵀ·root, where root has no more rows than the data had, or dimensions.
type gaussian struct {
	mean  []float64 // nil if there were too few rows
	root  dense.Matrix
	trace float64
}

func fitGaussian(v view) gaussian {
	if v.len() < 2 {
		return gaussian{}
	}
	mean, dim, scale := v.mean(), v.data.Dim, 1/math.Sqrt(float64(v.len()-1))
	var root dense.Matrix
	if v.len() <= dim {
		root = dense.New(v.len(), dim)
		for i := range v.rows {
			for j, value := range v.vector(i) {
				root.Row(i)[j] = (float64(value) - mean[j]) * scale
			}
		}
	} else {
		root = dense.Root(covariance(v, mean, scale))
	}
	return gaussian{mean, root, floats.Dot(root.Data, root.Data)}
}

func lazyFit(v view) func() gaussian {
	return sync.OnceValue(func() gaussian { return fitGaussian(v) })
}

// covariance returns the lower triangle of scale² Σ (x − mean)(x − mean)ᵀ.
func covariance(v view, mean []float64, scale float64) dense.Matrix {
	const batch = 488 // not a power of two, which would map a column to one set of the cache
	sum, columns := dense.New(len(mean), len(mean)), dense.New(len(mean), batch)
	for from := 0; from < v.len(); from += batch {
		columns.Cols = min(batch, v.len()-from)
		for i := range columns.Cols {
			for j, value := range v.vector(from + i) {
				columns.Data[j*columns.Cols+i] = (float64(value) - mean[j]) * scale
			}
		}
		dense.AddGram(sum, columns)
	}
	return sum
}

// frechet uses the fact that tr (Σa Σb)^½ is the sum of the singular values of root_a·root_bᵀ.
func (a gaussian) frechet(b gaussian) float64 {
	if a.mean == nil || b.mean == nil {
		return math.NaN()
	}
	gap := floats.Distance(a.mean, b.mean, 2)
	return max(0, gap*gap+a.trace+b.trace-2*dense.NuclearNorm(a.root, b.root))
}
