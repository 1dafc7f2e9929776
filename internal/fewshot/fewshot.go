// Package fewshot places samples of a class that has too few rows for a network to learn its shape.
//
// Two things are wrong with a cloud around such a class's mean. The mean's error points away from every other class,
// so new real rows lie nearer the others than the cloud does. And what the few rows show of the class's own shape is
// lost. So the mean is shrunk toward its neighbours, and each sample starts from one of the real rows.
package fewshot

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hyperspherediff/hsdiff/internal/gaussian"
	"github.com/hyperspherediff/hsdiff/internal/parallel"
)

const (
	// A sample has these shares of a real row's offset from the mean, and of the generator's.
	realShare, drawnShare = 0.8, 0.8
	// caution multiplies the variance of a mean, since the real rows stay in the data unshrunk.
	caution = 1.5
	// A mean is shrunk together with those of this many classes.
	groupSize = 16
	// leastKept is what a contrast between means keeps of itself even if noise could explain it all.
	leastKept = 0.2
	// A class's variance is drawn toward that of a typical class, as if by this many rows.
	borrowedRows = 4
)

// Classes holds the means of labelled rows, as measured and as shrunk.
type Classes struct {
	rows          gaussian.Rows
	means, shrunk [][]float64
}

// Fit measures all classes, and shrinks the means of those that are wanted.
func Fit(rows gaussian.Rows, wanted []bool) *Classes {
	count := len(rows.Members)
	c := &Classes{rows: rows, means: make([][]float64, count), shrunk: make([][]float64, count)}
	scatters := make([]float64, count)
	parallel.For(parallel.Workers(), count, func(_, class int) {
		row, mean, n := make([]float64, rows.Dim), make([]float64, rows.Dim), float64(len(rows.Members[class]))
		for _, member := range rows.Members[class] {
			rows.Read(row, member)
			floats.AddScaled(mean, 1/n, row)
			scatters[class] += floats.Dot(row, row)
		}
		c.means[class], scatters[class] = mean, max(scatters[class]-n*floats.Dot(mean, mean), 0)
	})
	errors := meanErrors(rows.Members, scatters)
	parallel.For(parallel.Workers(), count, func(_, class int) {
		if wanted[class] {
			c.shrunk[class] = c.shrink(c.nearest(class), errors)
		}
	})
	return c
}

// meanErrors returns the root of the expected squared distance between each class's mean and its true one.
func meanErrors(members [][]int, scatters []float64) []float64 {
	const rounding = 1e-7
	var typical, measured float64
	for class, rows := range members {
		if len(rows) > 1 {
			typical, measured = typical+scatters[class]/float64(len(rows)-1), measured+1
		}
	}
	errors := make([]float64, len(members))
	for class, rows := range members {
		n := float64(len(rows))
		variance := (scatters[class] + borrowedRows*typical/max(measured, 1)) / (n - 1 + borrowedRows)
		errors[class] = math.Sqrt(caution*variance/n) + rounding
	}
	return errors
}

// nearest returns the class and then its nearest neighbours.
func (c *Classes) nearest(class int) []int {
	distances, group := make([]float64, len(c.means)), make([]int, len(c.means))
	for other, mean := range c.means {
		distances[other], group[other] = floats.Dot(mean, mean)-2*floats.Dot(mean, c.means[class]), other
	}
	distances[class] = math.Inf(-1)
	slices.SortFunc(group, func(a, b int) int { return cmp.Compare(distances[a], distances[b]) })
	return group[:min(len(group), groupSize)]
}

// shrink returns the first mean of a group by the estimator of Efron and Morris (1972). Take the means from their
// weighted centre, in units of their errors. Noise then adds 1 to each eigenvalue λ of their Gram matrix, so the
// contrast along its eigenvector is multiplied by 1 − 1/λ.
func (c *Classes) shrink(group []int, errors []float64) []float64 {
	centre, weights := make([]float64, c.rows.Dim), 0.0
	for _, class := range group {
		weight := 1 / (errors[class] * errors[class])
		floats.AddScaled(centre, weight, c.means[class])
		weights += weight
	}
	floats.Scale(1/weights, centre)
	offsets := mat.NewDense(len(group), c.rows.Dim, nil)
	for i, class := range group {
		floats.Scale(1/errors[class], floats.SubTo(offsets.RawRowView(i), c.means[class], centre))
	}
	var gram mat.SymDense
	gram.SymOuterK(1, offsets)
	var eigen mat.EigenSym
	if !eigen.Factorize(&gram, true) {
		return c.means[group[0]]
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	values := eigen.Values(nil)
	for i := range group {
		share := 0.0
		for k, value := range values {
			share += vectors.At(0, k) * vectors.At(i, k) * max(1-1/max(value, 1), leastKept)
		}
		floats.AddScaled(centre, share*errors[group[0]], offsets.RawRowView(i))
	}
	return centre
}

// Draw returns the number of the generator's offset that a sample is made from. Two samples share each, with opposite
// signs, so that chance does not move their mean: that can be as far as the shrunk means are apart.
func Draw(number int) int { return number / 2 }

// Place turns a generator's offset from the centre of a wanted class into a sample of it. Successive numbers take
// the class's rows in turn.
func (c *Classes) Place(offset []float64, class, number int) {
	members, row := c.rows.Members[class], make([]float64, c.rows.Dim)
	c.rows.Read(row, members[number%len(members)])
	floats.Sub(row, c.means[class])
	n := float64(len(members))
	floats.Scale(drawnShare*float64(1-2*(number%2)), offset)
	floats.AddScaled(offset, realShare*math.Sqrt(n/max(n-1, 1)), row) // a row has pulled the mean toward itself
	floats.Add(offset, c.shrunk[class])
}
