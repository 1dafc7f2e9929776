package gaussian

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// draw returns rows around one random mean a class, with the given spread along each coordinate.
func draw(classes, each int, spreads []float64) Rows {
	random, dim := rand.New(rand.NewPCG(3, 4)), len(spreads)
	var values []float64
	rows := Rows{Dim: dim, Members: make([][]int, classes), Read: func(dst []float64, row int) { copy(dst, values[row*dim:]) }}
	for class := range classes {
		mean := make([]float64, dim)
		for i := range mean {
			mean[i] = 2 * random.NormFloat64()
		}
		for range each {
			rows.Members[class] = append(rows.Members[class], len(values)/dim)
			for i, spread := range spreads {
				values = append(values, mean[i]+spread*random.NormFloat64())
			}
		}
	}
	return rows
}

func near(got, want, share float64) bool { return math.Abs(got-want) <= share*math.Abs(want) }

func TestFitFindsTheCovarianceAtFullAndLowRank(t *testing.T) {
	spreads := []float64{1, 5, 1, 1, 3, 1, 1, 1, 1, 1, 1, 1}
	for _, rank := range []int{2, len(spreads)} {
		m := Fit(draw(4, 5000, spreads), rank)
		if !near(float64(m.Within[0]), 25, 0.03) || !near(float64(m.Within[1]), 9, 0.03) || !near(float64(m.Within[2]), 1, 0.07) {
			t.Errorf("rank %d: variances %v, want 25, 9, 1", rank, m.Within)
		}
		if !near(math.Abs(float64(m.Basis[1])), 1, 0.01) || !near(math.Abs(float64(m.Basis[m.Dim+4])), 1, 0.01) {
			t.Errorf("rank %d: the basis should start with coordinates 1 and 4: %v", rank, m.Basis[:2*m.Dim])
		}
		if !near(m.Variance(), 44.0/12, 0.02) || m.Validate(4) != nil {
			t.Errorf("rank %d: mean variance %v, want %v; %v", rank, m.Variance(), 44.0/12, m.Validate(4))
		}
	}
}

// A row lies from the mean of two others with variance 1 + 1/2; in sample it would seem to be 2/3.
func TestSmallClassesGetTheSpreadOfANewRow(t *testing.T) {
	m := Fit(draw(3000, 3, []float64{1, 1, 1, 1}), 4)
	if !near(m.Variance(), 1.5, 0.03) || !near(float64(m.Total[0]), 1.5+4+1.0/3, 0.08) {
		t.Errorf("within %v, want 1.5; total %v, want 5.8", m.Variance(), m.Total[0])
	}
}

// The expected values are scikit-learn's: ledoit_wolf(X, assume_centered=True), then eigvalsh.
func TestShrinkageMatchesScikitLearn(t *testing.T) {
	rows := [][]float64{{4, 1, 0}, {-3, 0, 1}, {5, -1, 0}, {-4, 1, -1}, {2, 0, 1}, {-3, -1, 0}}
	got := principalComponents(table{len(rows), 3, func(dst []float64, i int) { copy(dst, rows[i]) }}, 3).shrunk()[:3]
	if want := []float64{12.173220478, 1.235647287, 0.924465568}; !floats.EqualApprox(got, want, 1e-6) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestFewClassesGetCodesEquallyFarApart(t *testing.T) {
	m := Fit(draw(5, 10, []float64{1, 1, 1, 1, 1, 1, 1, 1}), 8)
	for a := range 5 {
		for b := range a {
			square := 0.0
			for k, value := range m.Code(m.Mean(a)) {
				square += math.Pow(float64(value-m.Code(m.Mean(b))[k]), 2)
			}
			if !near(square, 10, 0.01) { // the corners of a simplex with unit variance along each axis
				t.Errorf("classes %d and %d are %v apart squared, want 10", a, b, square)
			}
		}
	}
}

func TestDegenerateRowsGiveAValidModel(t *testing.T) {
	for name, rows := range map[string]Rows{
		"identical rows":    draw(2, 5, make([]float64, 20)),
		"one row a class":   draw(6, 1, make([]float64, 20)),
		"fewer rows than d": draw(1, 3, floats.Span(make([]float64, 20), 1, 2)),
	} {
		for _, rank := range []int{10, 20} {
			if m := Fit(rows, rank); m.Validate(len(rows.Members)) != nil || math.IsNaN(sumOfSquares(m.Basis)+sumOfSquares(m.CodeBasis)+m.Variance()) {
				t.Errorf("%s, rank %d: %+v", name, rank, m)
			}
		}
	}
}
