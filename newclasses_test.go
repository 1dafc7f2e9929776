package hsdiff

import (
	"math"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/synthetic"
	"github.com/hyperspherediff/hsdiff/sphere"
)

// crowd returns classes around random axes. Every other one is twice as wide, and three times as long.
func crowd(classes, perClass, dim int) *dataset.Dataset {
	data, random := &dataset.Dataset{Layout: dataset.Layout{Dim: dim, IntegerLabels: true}}, generator(1)
	axis, row := make([]float64, dim), make([]float64, dim)
	for class := range classes {
		data.Classes = append(data.Classes, strconv.Itoa(2*class))
		sphere.Rand(axis, random)
		for range perClass {
			sphere.Rand(row, random)
			floats.AddScaledTo(row, axis, 0.35*float64(1+class%2), row)
			sphere.Normalize(row)
			floats.Scale(float64(1+class%2*2)*(1+0.02*random.NormFloat64()), row)
			data.Vectors, data.Labels = append(data.Vectors, convert(make([]float32, dim), row)...), append(data.Labels, int32(class))
		}
	}
	return data
}

func mustEvaluate(t *testing.T, reals, samples *dataset.Dataset) *Evaluation {
	t.Helper()
	e, err := Evaluate(t.Context(), reals, samples, EvaluateOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestNewClassesAreApartAndVaryAsRealOnesDo(t *testing.T) {
	data := crowd(100, 5, 32)
	for _, process := range []string{"hybrid", "vmf", "gaussian"} {
		m := mustTrain(t, data, TrainOptions{Steps: 1, Process: process})
		samples := mustSample(t, m, SampleOptions{NewClasses: 60, PerClass: 12, MaxCosine: 0.35, Steps: 6})
		invented := mustEvaluate(t, data, samples).Invented
		got, want := invented.Generated, invented.Real
		// Both figures carry the error of axes that are measured on few rows.
		if got.Count != 60 || !(got.MaxCosine < 0.45 && got.MaxNearestReal < 0.5 && got.NearestReal < want.NearestReal-0.05) {
			t.Errorf("%s: %d classes at cosines up to %.2f, and %.2f to real ones (mean %.2f; real classes: %.2f)",
				process, got.Count, got.MaxCosine, got.MaxNearestReal, got.NearestReal, want.NearestReal)
		}
		if process == "gaussian" { // its one covariance cannot suit classes whose lengths differ so much
			continue
		}
		var consistencies, lengths []float64
		for class, identity := range got.Classes {
			consistencies = append(consistencies, float64(identity.Consistency))
			lengths = append(lengths, floats.Norm(convert(make([]float64, 32), samples.Vector(12*class)), 2))
		}
		if !(math.Abs(float64(got.Consistency-want.Consistency)) < 0.03 && got.ConsistencySpread > 0.7*want.ConsistencySpread) ||
			!(stat.Correlation(consistencies, lengths, nil) < -0.8 && math.Abs(stat.Mean(lengths, nil)-2) < 0.4) {
			t.Errorf("%s: consistency %.3f ± %.3f, want %.3f ± %.3f; lengths %.2f", process, got.Consistency, got.ConsistencySpread,
				want.Consistency, want.ConsistencySpread, lengths)
		}
	}
}

func TestNewClassesTakeTheOtherOptions(t *testing.T) {
	m := mustTrain(t, crowd(10, 20, 16), TrainOptions{Steps: 1})
	before, base := fileBytes(t, m), SampleOptions{NewClasses: 4, PerClass: 10, Steps: 4, Seed: 1}
	spread := func(change func(*SampleOptions)) (mean float64) {
		opts := base
		change(&opts)
		view, err := m.invent(t.Context(), withNewLabels(m.record.Layout, 4), opts)
		if err != nil {
			t.Fatal(err)
		}
		samples := mustSample(t, m, opts)
		for row := range samples.Len() {
			x := convert(make([]float64, 16), samples.Vector(row))
			sphere.Normalize(x)
			mean += sphere.Angle(x, view.cones.axis(samples.Class(row))) / float64(samples.Len())
		}
		return mean
	}
	usual := spread(func(*SampleOptions) {})
	hard, easy := spread(func(o *SampleOptions) { o.Difficulty = Band{0.8, 1} }), spread(func(o *SampleOptions) { o.Difficulty = Band{0, 0.2} })
	if !(easy < usual && usual < hard && hard < 0.8) {
		t.Errorf("easy, usual and hard samples lie at %.2f, %.2f and %.2f to their axes", easy, usual, hard)
	}
	for name, change := range map[string]func(*SampleOptions){
		"guidance": func(o *SampleOptions) { o.Guidance = 0.5 },
		"vmf":      func(o *SampleOptions) { o.Sampler, o.Steps = "vmf", 24 },
		"cone":     func(o *SampleOptions) { o.Sampler, o.Steps = "cone", 24 },
	} {
		if got := spread(change); got == usual || !(math.Abs(got-usual) < 0.15) {
			t.Errorf("with %s samples lie at %.2f to their axes, and without at %.2f", name, got, usual)
		}
	}

	all, one, other := mustSample(t, m, base), base, base
	one.Classes, one.PerClass, other.Seed = []string{"21"}, 1, 2
	if (!sameRows(mustSample(t, m, one), all.Select([]int{20})) && onOurBackend()) || sameRows(mustSample(t, m, other), all) {
		t.Error("a new class is not decided by the seed and its label")
	}
	if !slices.Equal(before, fileBytes(t, m)) {
		t.Error("inventing classes changed the model")
	}
}

func TestNewLabelsAreUnlikeRealOnes(t *testing.T) {
	for _, c := range []struct {
		reals, want           []string
		integers, stayInteger bool
	}{
		{[]string{"7", "-3", "12"}, []string{"13", "14"}, true, true},
		{[]string{"-3", "-2"}, []string{"0", "1"}, true, true},
		{[]string{"1", "9223372036854775807"}, []string{"new-0", "new-1"}, true, false},
		{[]string{"1", "bob"}, []string{"new-0", "new-1"}, false, false},
		{[]string{"NEW-0", "new-new-1"}, []string{"new-new-new-0", "new-new-new-1"}, false, false},
	} {
		got := withNewLabels(dataset.Layout{Classes: c.reals, IntegerLabels: c.integers}, 2)
		if !slices.Equal(got.Classes, c.want) || got.IntegerLabels != c.stayInteger {
			t.Errorf("after %q come %q, want %q", c.reals, got.Classes, c.want)
		}
	}
}

func TestSenselessNewClassesAreRefused(t *testing.T) {
	m, once := mustTrain(t, crowd(5, 10, 8), TrainOptions{Steps: 1}), TrainOptions{Steps: 1, BatchSize: 2}
	for _, c := range []struct {
		text  string
		model *Model
		opts  SampleOptions
	}{
		{"out of range", m, SampleOptions{NewClasses: -1}},
		{"out of range", m, SampleOptions{NewClasses: 2, MaxCosine: math.NaN()}},
		{"give --new-classes too", m, SampleOptions{MaxCosine: 0.5}},
		{"without a sample", m, SampleOptions{NewClasses: 5, Total: 4}},
		{"raise --max-cosine", m, SampleOptions{NewClasses: 500, MaxCosine: 0.2}},
		{"begin to merge", m, SampleOptions{NewClasses: 100_000}},
		{"two or more", mustTrain(t, crowd(1, 10, 8), once), SampleOptions{NewClasses: 2}},
		{"--condition embedding", mustTrain(t, synthetic.Images(generator(1), 8, 8, 1, 3, 3), once), SampleOptions{NewClasses: 2}},
		{"--condition embedding", m, SampleOptions{Embeddings: crowd(1, 1, 8)}},
	} {
		_, err := c.model.Sample(t.Context(), c.opts)
		wantInputError(t, err, c.text)
	}
}
