package vmf

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hyperspherediff/hsdiff/sphere"
)

func stack(rows ...[]float64) *mat.Dense {
	return mat.NewDense(len(rows), len(rows[0]), slices.Concat(rows...))
}

func mustFit(t *testing.T, x *mat.Dense, weights []float64) *Dist {
	t.Helper()
	dist, err := Fit(x, weights, nil)
	if err != nil {
		t.Fatal(err)
	}
	return dist
}

func TestFitRecoversTheDistribution(t *testing.T) {
	const rows = 4000
	for _, d := range []int{2, 3, 128, 768} {
		for _, kappa := range []float64{float64(2 * d), 1e9} {
			truth, x := mustNew(t, direction(d, 1), kappa), mat.NewDense(rows, d, nil)
			truth.RandRows(x)
			fit := mustFit(t, x, nil)
			checkNear(t, "κ", fit.Kappa(), kappa, 4/math.Sqrt(rows*MeanCosineDeriv(d, kappa)))
			checkNear(t, "the turn of the mean", sphere.Angle(fit.Direction(nil), direction(d, 1)), 0, 4*math.Sqrt(float64(d)/kappa/rows))
		}
	}
}

// Two rows at ±θ have mean cosine cos θ, and on the ordinary sphere a large κ is 1 / (1 − cos θ).
func TestFitKeepsItsDigitsForTightRows(t *testing.T) {
	for _, angle := range []float64{0.1, 1e-2, 1e-5, 1e-10} {
		want := 1 / (2 * math.Pow(math.Sin(angle/2), 2))
		checkNear(t, "κ", mustFit(t, stack(direction(3, angle), direction(3, -angle)), nil).Kappa(), want, 1e-12*want)
		withStray := mustFit(t, stack(direction(3, 2), direction(3, angle), direction(3, -angle)), []float64{0, 1, 1})
		checkNear(t, "κ after a stray first row", withStray.Kappa(), want, 1e-12*want)
	}
}

func TestFitWeighsRowsAndIgnoresTheirLengths(t *testing.T) {
	for _, spread := range []float64{1, 1e-3} {
		a, b := direction(4, 0), direction(4, spread)
		want := mustFit(t, stack(a, a, a, b), nil)
		for _, length := range []float64{1e-200, 7, 1e200} {
			scaled := floats.ScaleTo(make([]float64, 4), length, a)
			got := mustFit(t, stack(scaled, b, direction(4, 2)), []float64{1.5, 0.5, 0})
			checkNear(t, "κ", got.Kappa(), want.Kappa(), 1e-11*want.Kappa())
			checkNear(t, "the turn of the mean", sphere.Angle(got.Direction(nil), want.Direction(nil)), 0, 1e-15)
		}
	}
}

func TestFitToAnAntipodalPairIsUniform(t *testing.T) {
	fit := mustFit(t, stack([]float64{1, 2, 3}, []float64{-1, -2, -3}), nil)
	checkNear(t, "κ", fit.Kappa(), 0, 1e-15)
	checkNear(t, "the density", fit.Prob(fit.Rand(nil)), 1/(4*math.Pi), 1e-15)
}

func TestFitToOneDirectionIsAnError(t *testing.T) {
	for _, d := range []int{2, 3, 768} {
		for _, rows := range []int{1, 2, 1000} {
			x, row := mat.NewDense(rows, d, nil), make([]float64, d)
			sphere.Rand(row, seeded())
			for _, growth := range []float64{0, 0.37} {
				for i := range rows {
					floats.ScaleTo(x.RawRowView(i), 1+growth*float64(i), row)
				}
				if _, err := Fit(x, nil, nil); !errors.Is(err, ErrNoSpread) {
					t.Errorf("%d rows in d = %d: the error is %v, want ErrNoSpread", rows, d, err)
				}
			}
		}
	}
}

func TestFitRefusesBadInput(t *testing.T) {
	good := stack(direction(2, 0), direction(2, 1))
	for name, c := range map[string]struct {
		x       *mat.Dense
		weights []float64
	}{
		"no rows":           {&mat.Dense{}, nil},
		"one column":        {stack([]float64{1}, []float64{-1}), nil},
		"a zero row":        {stack(direction(2, 0), []float64{0, 0}), nil},
		"NaN":               {stack(direction(2, 0), []float64{1, math.NaN()}), nil},
		"infinity":          {stack(direction(2, 0), []float64{1, math.Inf(-1)}), nil},
		"a negative weight": {good, []float64{2, -1}},
		"no weight":         {good, []float64{0, 0}},
	} {
		if _, err := Fit(c.x, c.weights, nil); err == nil || errors.Is(err, ErrNoSpread) {
			t.Errorf("%s: the error is %v", name, err)
		}
	}
}
