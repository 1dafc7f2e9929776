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

// ErrNoSpread is the error of [Fit] for rows that all point the same way, whose likelihood grows with κ for ever.
var ErrNoSpread = errors.New("vmf: the rows all point the same way, so no finite concentration fits them")

// Below this variance, the rows differ by no more than the rounding of their coordinates.
const roundingVariance = 1e-30

// Fit returns the maximum-likelihood distribution of the directions of the rows of x, which may have any length
// but zero. weights is nil, or has a weight of at least 0 for each row. Rows that cancel out, such as an antipodal
// pair, give κ = 0 and an arbitrary direction. The result draws from src.
//
// With few rows for the dimension, the maximum-likelihood κ is too large: n uniform rows give about d/√n.
func Fit(x *mat.Dense, weights []float64, src rand.Source) (*Dist, error) {
	n, d := x.Dims()
	switch {
	case n == 0:
		return nil, errors.New("vmf: there are no rows to fit")
	case d < 2:
		return nil, errDimension
	case weights != nil && len(weights) != n:
		panic(badLength)
	}
	// The spread of tight rows is lost in 1 − ‖mean‖, but not in their offsets from a point among them.
	centre := mat.Row(nil, 0, x)
	sphere.Normalize(centre)
	s, err := summarize(x, weights, centre)
	if err == nil && s.variance < 1e-3*s.meanSquare {
		// The first row was far from the others.
		s, err = summarize(x, weights, s.mean)
	}
	if err != nil {
		return nil, err
	}
	if s.variance < roundingVariance {
		return nil, ErrNoSpread
	}
	length := sphere.Normalize(s.mean)
	if length == 0 {
		return New(centre, 0, src)
	}
	return New(s.mean, concentration(d, length, s.variance/(1+length)), src)
}

// summary describes the directions of a table's rows.
type summary struct {
	mean       []float64
	variance   float64 // 1 − ‖mean‖²
	meanSquare float64 // of the distance to the centre that they were measured from
}

func summarize(x *mat.Dense, weights, centre []float64) (summary, error) {
	raw := x.RawMatrix()
	sum := make([]float64, raw.Cols)
	var squares, total float64
	for i := range raw.Rows {
		row, weight := raw.Data[i*raw.Stride:][:raw.Cols], 1.0
		if weights != nil {
			if weight = weights[i]; !(weight >= 0) {
				return summary{}, fmt.Errorf("vmf: weight %d is %v; it must be at least 0", i, weight)
			}
		}
		scale := 1 / math.Sqrt(floats.Dot(row, row))
		if !(scale > 1e-100 && scale < 1e100) {
			row, scale = slices.Clone(row), 1
			if !hasDirection(sphere.Normalize(row)) {
				return summary{}, fmt.Errorf("vmf: row %d has no direction; it must be finite and not zero", i)
			}
		}
		squares += weight * addOffset(sum, weight, scale, row, centre)
		total += weight
	}
	if !(total > 0 && total <= math.MaxFloat64) {
		return summary{}, fmt.Errorf("vmf: the weights sum to %v; the sum must be positive and finite", total)
	}
	floats.Scale(1/total, sum)
	variance := squares/total - floats.Dot(sum, sum)
	floats.Add(sum, centre)
	return summary{sum, variance, squares / total}, nil
}

// addOffset adds weight × (scale × row − centre) to sum, and returns the squared length of that offset.
func addOffset(sum []float64, weight, scale float64, row, centre []float64) float64 {
	sum, centre = sum[:len(row)], centre[:len(row)]
	// Two sums take turns, so that an addition need not wait for the one before.
	var square, other float64
	for j, v := range row {
		offset := scale*v - centre[j]
		sum[j] += weight * offset
		square, other = other, square+offset*offset
	}
	return square + other
}
