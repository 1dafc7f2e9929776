package mixture

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hyperspherediff/hsdiff/internal/parallel"
	"github.com/hyperspherediff/hsdiff/sphere"
	"github.com/hyperspherediff/hsdiff/vmf"
)

const (
	// leastRows is the weight of rows below which a component is dropped, so that none stands for one row or two.
	leastRows = 2.5
	// While it is fitted, a component has a tail with this share of its weight and this multiple of its κ.
	tailShare, tailKappa = 0.2, 1.0 / 6
	// Sums are taken over this many spans of the rows and then added in order, whatever the number of threads.
	spans = 8
)

// layer is a mixture at one grain, fitted by expectation maximisation.
type layer struct {
	centres [][]float64
	kappas  []float64
	// weights holds those in each class, and then in all.
	weights [][]float64
}

// seedLayer is k-means++ by distance and not its square, so that dense places get more of the centres.
func seedLayer(rows []Row, size, classes int, leastGap float64, random *rand.Rand) layer {
	var l layer
	gaps, pulls := slices.Repeat([]float64{math.Inf(1)}, len(rows)), slices.Repeat([]float64{1}, len(rows))
	nearest, cumulative := make([]int, len(rows)), make([]float64, len(rows))
	for k := range size {
		total := floats.CumSum(cumulative, pulls)[len(rows)-1]
		if total == 0 {
			break
		}
		chosen, _ := slices.BinarySearch(cumulative, (1-random.Float64())*total)
		l.centres = append(l.centres, rows[chosen].Direction)
		for i, row := range rows {
			if gap := 1 - dot(row.Direction, l.centres[k]); gap < gaps[i] {
				gaps[i], nearest[i], pulls[i] = gap, k, math.Sqrt(max(gap-sameGap, 0))
			}
		}
	}
	sums, counts := make([]float64, len(l.centres)), make([]float64, len(l.centres))
	for i, k := range nearest {
		sums[k], counts[k] = sums[k]+gaps[i], counts[k]+1
	}
	for k, sum := range sums {
		l.kappas = append(l.kappas, kappaFor(len(l.centres[k]), sum/max(counts[k]-1, 1)+leastGap))
	}
	floats.Scale(1/float64(len(rows)), counts)
	l.weights = slices.Repeat([][]float64{counts}, classes+1)
	return l
}

// kappaFor returns the concentration at which 1 − cosine has the given mean.
func kappaFor(dim int, gap float64) float64 {
	return min(max(vmf.Concentration(dim, 1-min(max(gap, 0), 1)), minKappa), maxKappa)
}

// improve makes one step of expectation maximisation, which may leave no component. It adds leastGap to the mean of
// 1 − cosine in each, so that none closes on a row that is repeated.
func (l layer) improve(rows []Row, leastGap float64) layer {
	dim, classes := len(rows[0].Direction), len(l.weights)-1
	next := layer{weights: make([][]float64, classes+1)}
	for sums := range slices.Chunk(l.expect(rows), dim+1+classes) {
		centre, precision, counts := sums[:dim], sums[dim], sums[dim+1:]
		count := floats.Sum(counts)
		if count < leastRows {
			continue
		}
		gaps := precision - sphere.Normalize(centre)
		next.centres, next.kappas = append(next.centres, centre), append(next.kappas, kappaFor(dim, gaps/(count-1)+leastGap))
		for class, value := range append(counts[:classes:classes], count) {
			next.weights[class] = append(next.weights[class], value)
		}
	}
	// Each class is given one more row, spread as all rows are.
	for class := classes; class >= 0; class-- {
		if class < classes {
			floats.Add(next.weights[class], next.weights[classes])
		}
		floats.Scale(1/floats.Sum(next.weights[class]), next.weights[class])
	}
	return next
}

// expect returns, for each component, the sum of its rows and their count, both with those in its tail counting for
// tailKappa, and then the plain count in each class.
func (l layer) expect(rows []Row) []float64 {
	dim, size := len(rows[0].Direction), len(l.kappas)
	width, centres := dim+len(l.weights), slices.Concat(l.centres...)
	cores, tails := l.peaks(1), l.peaks(tailKappa)
	floats.Scale(1-tailShare, cores)
	floats.Scale(tailShare, tails)
	// A trace of the uniform law takes the rows that no component is near.
	background := 0.01 * math.Exp(-sphere.LogArea(dim))
	type share struct {
		k          int
		core, tail float64
	}
	var sums [spans][]float64
	parallel.For(parallel.Workers(), spans, func(_, span int) {
		sums[span] = make([]float64, size*width)
		var shares []share
		for _, row := range rows[span*len(rows)/spans : (span+1)*len(rows)/spans] {
			total, weights := background, l.weights[row.Class]
			shares = shares[:0]
			for k, kappa := range l.kappas {
				if exponent := kappa * (dot(centres[k*dim:], row.Direction) - 1); exponent*tailKappa > -negligible {
					tail := math.Exp(exponent * tailKappa)
					cube := tail * tail * tail // the core is the tail to the power 1 / tailKappa
					s := share{k, weights[k] * cores[k] * cube * cube, weights[k] * tails[k] * tail}
					shares, total = append(shares, s), total+s.core+s.tail
				}
			}
			for _, s := range shares {
				sum, precision := sums[span][s.k*width:], (s.core+tailKappa*s.tail)/total
				for i, value := range row.Direction {
					sum[i] += precision * value
				}
				sum[dim] += precision
				sum[dim+1+row.Class] += (s.core + s.tail) / total
			}
		}
	})
	for _, more := range sums[1:] {
		floats.Add(sums[0], more)
	}
	return sums[0]
}

// peaks returns each component's density at its centre, with its κ multiplied.
func (l layer) peaks(multiple float64) []float64 {
	peaks := make([]float64, len(l.kappas))
	for k, kappa := range l.kappas {
		peaks[k] = math.Exp(vmf.LogNormalizer(len(l.centres[k]), multiple*kappa) + multiple*kappa)
	}
	return peaks
}
