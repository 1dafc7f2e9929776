package vmf

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hyperspherediff/hsdiff/sphere"
)

// ErrNoSpread is the error of [Fit] for rows that all point the same way, whose likelihood grows with κ for ever.
var ErrNoSpread = errors.New("vmf: the rows all point the same way, so no finite concentration fits them")

const (
	// Below tightGap, subtracting the mean's length from 1 loses too many digits.
	tightGap = 1e-3
	// Below roundingGap, the rows differ by no more than the rounding of their coordinates.
	roundingGap = 1e-30
)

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
	rows := weightedRows{x, weights}
	direction, err := rows.mean()
	if err != nil {
		return nil, err
	}
	length := sphere.Normalize(direction)
	if length == 0 {
		return New(x.RawRowView(0), 0, src)
	}
	gap := 1 - length
	if gap < tightGap {
		gap = rows.variance(direction) / (1 + length)
	}
	if gap < roundingGap {
		return nil, ErrNoSpread
	}
	return New(direction, concentration(d, length, gap), src)
}

type weightedRows struct {
	x       *mat.Dense
	weights []float64
}

func (r weightedRows) weight(i int) float64 {
	if r.weights == nil {
		return 1
	}
	return r.weights[i]
}

// mean returns the mean of the rows' directions, and checks the rows and weights on the way.
func (r weightedRows) mean() ([]float64, error) {
	raw := r.x.RawMatrix()
	sum, unit := make([]float64, raw.Cols), make([]float64, raw.Cols)
	var total float64
	for i := range raw.Rows {
		row, weight := raw.Data[i*raw.Stride:][:raw.Cols], r.weight(i)
		if !(weight >= 0) {
			return nil, fmt.Errorf("vmf: weight %d is %v; it must be at least 0", i, weight)
		}
		total += weight
		if square := floats.Dot(row, row); square > 1e-100 && square < 1e100 {
			floats.AddScaled(sum, weight/math.Sqrt(square), row)
			continue
		}
		copy(unit, row)
		if !hasDirection(sphere.Normalize(unit)) {
			return nil, fmt.Errorf("vmf: row %d has no direction; it must be finite and not zero", i)
		}
		floats.AddScaled(sum, weight, unit)
	}
	if !(total > 0 && total <= math.MaxFloat64) {
		return nil, fmt.Errorf("vmf: the weights sum to %v; the sum must be positive and finite", total)
	}
	floats.Scale(1/total, sum)
	return sum, nil
}

// variance returns the total variance of the rows' directions, 1 − ‖mean‖², from their offsets to a point near them.
func (r weightedRows) variance(centre []float64) float64 {
	n, d := r.x.Dims()
	sum, offset := make([]float64, d), make([]float64, d)
	var squares, total float64
	for i := range n {
		copy(offset, r.x.RawRowView(i))
		sphere.Normalize(offset)
		floats.Sub(offset, centre)
		weight := r.weight(i)
		floats.AddScaled(sum, weight, offset)
		squares += weight * floats.Dot(offset, offset)
		total += weight
	}
	floats.Scale(1/total, sum)
	return squares/total - floats.Dot(sum, sum)
}
