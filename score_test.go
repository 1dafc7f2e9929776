package hsdiff

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/synthetic"
	"github.com/hyperspherediff/hsdiff/vmf"
)

func mustScore(t *testing.T, m *Model, data *dataset.Dataset) *Scores {
	t.Helper()
	scores, err := m.Score(t.Context(), data, ScoreOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return scores
}

// knownLaw draws rows with a vMF direction and a log-normal length, and returns their mean log density: per unit area
// if the spread of the log length is zero, and otherwise per unit volume.
func knownLaw(seed uint64, dim, rows int, kappa, spread float64) (data *dataset.Dataset, logDensity float64) {
	const length = 7
	data = &dataset.Dataset{Layout: dataset.Layout{Dim: dim}}
	random, mean := generator(seed), append([]float64{1}, make([]float64, dim-1)...)
	for range rows {
		z, normal := vmf.Rand(nil, mean, kappa, random), random.NormFloat64()
		size := length * math.Exp(spread*normal)
		logDensity += vmf.LogNormalizer(dim, kappa) + kappa*z[0]
		if spread > 0 {
			logDensity -= normal*normal/2 + math.Log(spread*math.Sqrt(2*math.Pi)) + float64(dim)*math.Log(size)
		}
		for _, value := range z {
			data.Vectors = append(data.Vectors, float32(size*value))
		}
	}
	return data, logDensity / float64(rows)
}

func TestScoreMatchesAKnownLaw(t *testing.T) {
	for _, c := range []struct {
		process           string
		dim               int
		spread, tolerance float64
	}{
		{"vmf", 3, 0, 0.05}, {"hybrid", 3, 0.1, 0.05}, {"gaussian", 3, 0.1, 0.1}, {"brownian", 3, 0, 0.2}, {"vmf", 24, 0, 0.4},
	} {
		t.Run(c.process, func(t *testing.T) {
			t.Parallel()
			kappa := 40 * float64(c.dim)
			data, _ := knownLaw(1, c.dim, 5000, kappa, c.spread)
			unseen, want := knownLaw(2, c.dim, 24, kappa, c.spread)
			s := mustScore(t, mustTrain(t, data, TrainOptions{Process: c.process, Steps: 50}), unseen)
			if !(math.Abs(s.NLL+want) < c.tolerance) {
				t.Errorf("the NLL is %.3f, want %.3f", s.NLL, -want)
			}
			if s.PerArea != (c.spread == 0) || s.Bound != (c.process == "brownian") || s.Exact != (c.dim == 3 && !s.Bound) {
				t.Errorf("per area %v, bound %v, exact %v", s.PerArea, s.Bound, s.Exact)
			}
		})
	}
}

// The rows lie on a quarter of a circle, so the sum needs few points,
// and a network that has half learned two clumps is far from any exact denoiser.
func TestATrainedDensitySumsToOne(t *testing.T) {
	t.Parallel()
	const points = 64
	m := mustTrain(t, synthetic.Vectors(generator(3), 2, 1000), TrainOptions{Steps: 200, BatchSize: 64, NoMixture: true})
	circle := &dataset.Dataset{Layout: dataset.Layout{Dim: 2}}
	for i := range points {
		sin, cos := math.Sincos(math.Pi / 2 * ((float64(i)+0.5)/points - 0.5))
		circle.Vectors = append(circle.Vectors, float32(cos), float32(sin))
	}
	var mass float64
	for _, value := range mustScore(t, m, circle).LogDensity {
		mass += math.Exp(value) * math.Pi / 2 / points
	}
	if !(math.Abs(mass-1) < 0.01) {
		t.Errorf("the density sums to %.4f", mass)
	}
}

func TestPValuesAreUniformOnNewRows(t *testing.T) {
	// Many small classes, which borrow their spread, and a few large ones.
	for _, c := range []struct{ classes, rows int }{{60, 6}, {3, 700}} {
		spreads := slices.Repeat([]float64{0.05}, c.classes)
		m, unseen := mustTrain(t, spreadClasses(4, 64, c.rows, spreads...), TrainOptions{Steps: 1}), spreadClasses(5, 64, 3000/c.classes, spreads...)
		var s Scores
		for row := range unseen.Len() {
			s.addPValues(m, [][]float64{convert(make([]float64, 64), unseen.Vector(row))}, []int{unseen.Class(row)})
		}
		slices.Sort(s.PValue)
		for _, level := range []float64{0.05, 0.5, 0.9} {
			if got := stat.CDF(level, stat.Empirical, s.PValue, nil); !(math.Abs(got-level) < 0.15*math.Sqrt(level*(1-level))) {
				t.Errorf("%d classes: %.3f of the p-values are below %v", c.classes, got, level)
			}
		}
	}
}

func TestScoreFindsAWrongLabelAndNeedsNone(t *testing.T) {
	m := mustTrain(t, spreadClasses(6, 16, 200, 0.1, 0.1), TrainOptions{Steps: 1})
	data := spreadClasses(7, 16, 4, 0.1, 0.1)
	right := mustScore(t, m, data)
	data.Labels[2] = 1
	wrong := mustScore(t, m, data)
	if !(wrong.LogDensity[2] < slices.Min(right.LogDensity)-20 && wrong.PValue[2] < 0.01) {
		t.Errorf("the wrongly labelled row has log density %.1f and p-value %.3f", wrong.LogDensity[2], wrong.PValue[2])
	}

	checked, err := m.Score(t.Context(), data, ScoreOptions{CheckLabels: true})
	if err != nil {
		t.Fatal(err)
	}
	for row, gain := range checked.LabelGain {
		if (gain < -10) != (row == 2) || checked.LogDensity[row] != wrong.LogDensity[row] {
			t.Errorf("row %d has a label gain of %.1f, and log density %v for %v", row, gain, checked.LogDensity[row], wrong.LogDensity[row])
		}
	}

	// Classes are matched by name, and a row's score does not depend on the others.
	alone := data.Select([]int{5})
	alone.Classes, alone.Labels[0] = []string{"c1", "unused"}, 0
	if s := mustScore(t, m, alone); s.LogDensity[0] != right.LogDensity[5] || s.PValue[0] != right.PValue[5] {
		t.Errorf("alone, a row has log density %v, and %v among others", s.LogDensity[0], right.LogDensity[5])
	}
	alone.Labels[0] = 1
	_, err = m.Score(t.Context(), alone, ScoreOptions{})
	wantInputError(t, err, `no class "unused"`)

	data.Classes, data.Labels = nil, nil
	if s := mustScore(t, m, data); !slices.Equal(s.Classes, right.Classes) || !slices.Equal(s.PValue, right.PValue) {
		t.Errorf("without labels the classes are %v and the p-values %v, want %v and %v", s.Classes, s.PValue, right.Classes, right.PValue)
	}
}
