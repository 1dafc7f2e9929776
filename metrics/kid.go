package metrics

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/metrics/internal/dense"
)

// kidBlock is the most rows of each set that one estimate of KID takes.
const kidBlock = 1000

// KID returns the unbiased squared maximum mean discrepancy under the kernel (x·y/d + 1)³ (Bińkowski et al. 2018)
// between two sets of finite vectors of one dimension, and its standard error. It is the mean over as many disjoint
// blocks of up to 1,000 rows a side as the smaller set fills. Both are NaN if a set has fewer than two rows.
func KID(a, b *dataset.Dataset) (value, spread float64) {
	return kid(shuffled(a, realShuffle), shuffled(b, sampleShuffle))
}

func kid(a, b view) (value, spread float64) {
	if min(a.len(), b.len()) < 2 {
		return math.NaN(), math.NaN()
	}
	blocks := (min(a.len(), b.len()) + kidBlock - 1) / kidBlock
	values, variances := make([]float64, blocks), make([]float64, blocks)
	each(blocks, func(i int) {
		block := func(v view) view {
			size := min(kidBlock, v.len()/blocks)
			return v.slice(i*size, (i+1)*size)
		}
		values[i], variances[i] = discrepancy(block(a), block(b))
	})
	return stat.Mean(values, nil), math.Sqrt(stat.Mean(variances, nil) / float64(blocks))
}

// discrepancy returns the U-statistic and its variance to first order, which errs on the high side for equal laws.
func discrepancy(a, b view) (value, variance float64) {
	n, m := a.len(), b.len()
	both := dense.New(n+m, a.data.Dim)
	for i := range n {
		widen(both.Row(i), a.vector(i))
	}
	for i := range m {
		widen(both.Row(n+i), b.vector(i))
	}
	// A row's witness is its mean kernel with the others of its own set, less that with the other set.
	// Rows go a band at a time, against the rows before them, so that their products stay in cache.
	const band = 96
	witness, perDim := make([]float64, n+m), 1/float64(both.Cols)
	add := func(i, from int, dots []float64, forRow, forColumns float64) {
		sum, columns := 0.0, witness[from:from+len(dots)]
		for j, dot := range dots {
			t := dot * perDim
			kernel := t * (3 + t*(3+t)) // less one, which cancels
			sum += kernel
			columns[j] += forColumns * kernel
		}
		witness[i] += forRow * sum
	}
	withinA, withinB := 1/float64(n-1), 1/float64(m-1)
	for top := 0; top < n+m; top += band {
		bottom := min(top+band, n+m)
		dots := dense.Product(both.Slice(top, bottom), both.Slice(0, bottom))
		for i := top; i < bottom; i++ {
			if row := dots.Row(i - top); i < n {
				add(i, 0, row[:i], withinA, withinA)
			} else {
				add(i, 0, row[:n], -1/float64(n), -1/float64(m))
				add(i, n, row[n:i], withinB, withinB)
			}
		}
	}
	for _, side := range [][]float64{witness[:n], witness[n:]} {
		mean, spread := stat.MeanVariance(side, nil)
		value += mean
		variance += 4 * spread / float64(len(side))
	}
	return value, variance
}
