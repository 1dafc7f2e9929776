package study

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hyperspherediff/hsdiff"
	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/rowset"
	"github.com/hyperspherediff/hsdiff/internal/synthetic"
	"github.com/hyperspherediff/hsdiff/metrics"
	"github.com/hyperspherediff/hsdiff/vmf"
)

func smallData() *dataset.Dataset { return synthetic.Vectors(rand.New(rand.NewPCG(1, 2)), 8, 100, 100) }

func smallOptions(t *testing.T) Options {
	return Options{Folder: t.TempDir(), Train: hsdiff.TrainOptions{Steps: 20, BatchSize: 16, Seed: 7}, Seeds: 1, Samples: 20}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAnArmScoresAsTrainSampleAndEvaluateDo(t *testing.T) {
	data, opts := smallData(), smallOptions(t)
	opts.Train.Process = "vmf"
	result := must(Run(t.Context(), data, "losses", opts))
	arm := result.Arms[len(result.Arms)-1]
	if arm.Name != "vmf, geodesic loss / angular × 128" {
		t.Fatalf("the last arm is %q", arm.Name)
	}

	opts.Train.Loss = "geodesic"
	model := must(hsdiff.Train(t.Context(), data, opts.Train))
	samples := must(model.Sample(t.Context(), hsdiff.SampleOptions{Plain: true, PerClass: 10, Sampler: "angular", Seed: 7}))
	want := must(hsdiff.Evaluate(t.Context(), data, samples, hsdiff.EvaluateOptions{Model: model}))
	for _, c := range []struct {
		arm  Arm
		want metrics.Scores
	}{{arm, want.Generated}, {result.Arms[0], want.Holdout}} {
		for key, figure := range map[string]metrics.Figure{"frechet": c.want.Frechet, "hds": c.want.HDS, "mean_cosine": c.want.MeanCosine} {
			if got := c.arm.Figures[key].Mean; got != figure {
				t.Errorf("%s: %s is %v, want %v", c.arm.Name, key, got, figure)
			}
		}
	}
}

func TestAnInterruptedStudyEndsAsAWholeOneDoes(t *testing.T) {
	data, whole, broken := smallData(), smallOptions(t), smallOptions(t)
	must(Run(t.Context(), data, "schedule", whole))

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	broken.Progress = func(p Progress) {
		if strings.Contains(p.Arm, "constant") && p.Task == "training" && p.Count == 12 {
			stop()
		}
	}
	if _, err := Run(ctx, data, "schedule", broken); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want an interruption", err)
	}
	var first Progress
	broken.Progress = func(p Progress) {
		if first.Task == "" {
			first = p
		}
	}
	must(Run(t.Context(), data, "schedule", broken))
	if !strings.Contains(first.Arm, "constant") || first.Task != "training" || first.Count != 13 {
		t.Errorf("the study went on from %+v, want step 13 of the same arm", first)
	}
	for _, file := range []string{"schedule.json", "schedule.html"} {
		if !slices.Equal(must(os.ReadFile(filepath.Join(whole.Folder, file))), must(os.ReadFile(filepath.Join(broken.Folder, file)))) {
			t.Errorf("%s differs after an interruption", file)
		}
	}
}

func TestDivergenceEndsOnlyItsRuns(t *testing.T) {
	data, opts := smallData(), smallOptions(t)
	opts.Train.LearningRate = 1e30
	for call := range 2 {
		opts.Progress = func(p Progress) {
			if call == 1 && p.Task == "training" {
				t.Fatal("a diverged model was trained again")
			}
		}
		for i, arm := range must(Run(t.Context(), data, "schedule", opts)).Arms {
			if trained := i >= 3; trained != (len(arm.Figures) == 0) || trained && !strings.Contains(arm.Runs[0].Failure, "diverged") {
				t.Errorf("%s has %d figures and the runs %v", arm.Name, len(arm.Figures), arm.Runs)
			}
		}
	}
}

func runsOf(key string, values ...float64) (runs []run) {
	for _, value := range values {
		r := run{Figures: map[string]float64{key: value}, Basis: basis{Samples: 100}}
		if math.IsNaN(value) {
			r.Figures = nil
		}
		runs = append(runs, r)
	}
	return runs
}

// The 97.5% points of Student's t, from tables, are 12.7062 and 4.30265 at one and two degrees of freedom.
func TestDifference(t *testing.T) {
	nan := math.NaN()
	for name, c := range map[string]struct {
		key          string
		a, b         []float64
		mean, margin float64
		beyond       bool
	}{
		"a steady gap under a wide spread": {"frechet", []float64{14, 25, 36}, []float64{10, 20, 30}, 5, 4.30265 / math.Sqrt(3), true},
		"an unsteady gap":                  {"frechet", []float64{11, 22, 33}, []float64{10, 20, 30}, 2, 4.30265 / math.Sqrt(3), false},
		"a failed seed":                    {"frechet", []float64{11, nan, 33}, []float64{10, 20, 30}, 2, 12.7062, false},
		"one sample every time":            {"hcr", []float64{0.01, 0.01, 0.01}, []float64{0, 0, 0}, 0.01, 0.0430265 / math.Sqrt(3), false},
		"a steady trifle":                  {"frechet", []float64{1.001, 3.001}, []float64{1, 3}, 0.001, 0.02, false},
	} {
		got := difference(c.key, runsOf(c.key, c.a...), runsOf(c.key, c.b...))
		if !(math.Abs(float64(got.Mean)-c.mean)+math.Abs(float64(got.Margin)-c.margin) < 1e-4) || got.BeyondNoise != c.beyond {
			t.Errorf("%s: got %+v, want %v ± %v, beyond noise %v", name, got, c.mean, c.margin, c.beyond)
		}
	}
	if got := difference("hds", runsOf("hds", 1), runsOf("hds", 0)); got.Mean != 1 || got.Margin.Known() || got.BeyondNoise {
		t.Errorf("one seed: got %+v", got)
	}
}

func TestEaseFollowsBothFigures(t *testing.T) {
	up, down, flat := Difference{0.1, 0.01, true}, Difference{-0.1, 0.01, true}, Difference{0.1, 0.2, false}
	for want, d := range map[string][2]Difference{
		"are easier:": {up, up}, "are harder:": {down, down}, "neither easier nor harder": {flat, flat},
		"easier by HDS but harder": {up, down}, "harder by HDS, and within": {down, flat}, "easier by mean cosine, and within": {flat, up},
	} {
		if got := (Contrast{Differences: map[string]Difference{"hds": d[0], "mean_cosine": d[1]}}).ease(); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q in it", got, want)
		}
	}
}

// With four rows to a class, a maximum-likelihood fit would give a mean cosine of 0.85.
func TestClassVMFSpreadsAsNewRowsOfSmallClassesDo(t *testing.T) {
	const dim, classes, perClass, meanCosine = 64, 200, 4, 0.8
	random, axis := rand.New(rand.NewPCG(3, 4)), make([]float64, dim)
	axis[0] = 1
	data := synthetic.Vectors(random, dim, slices.Repeat([]int{perClass}, classes)...)
	for row := range data.Len() {
		for i, value := range vmf.Rand(nil, axis, vmf.Concentration(dim, meanCosine), random) {
			data.Vector(row)[i] = float32(3 * value)
		}
	}
	rows := rowset.All(data.Len())
	samples, members := sampleClassVMF(data, rows, 10, 1), rowset.ByClass(data, rows)
	var got float64
	for row := range samples.Len() {
		for i, value := range fitClass(data, members[samples.Class(row)], 0).axis {
			got += value * float64(samples.Vector(row)[i]) / 3 / float64(samples.Len())
		}
	}
	// A new row's cosine to the mean of n others is about A² / √(A² + (1 − A²) / n).
	squared := meanCosine * meanCosine
	if want := squared / math.Sqrt(squared+(1-squared)/(perClass-1)); !(math.Abs(got-want) < 0.01) {
		t.Errorf("the samples' mean cosine is %.3f, want %.3f", got, want)
	}
}

func TestThinningKeepsSmallClassesAndUnseenRows(t *testing.T) {
	data := synthetic.Vectors(rand.New(rand.NewPCG(5, 6)), 2, 995, 5)
	var unseen []int
	for row := 0; row < data.Len(); row += 10 {
		unseen = append(unseen, row)
	}
	kept := (&judge{lab: &lab{data: data}}).thin(rowset.All(data.Len()), 100, unseen)
	if counts := data.Select(kept).Counts(); !slices.Equal(counts, []int{100, 5}) {
		t.Errorf("kept %v rows of the classes, want 100 and 5", counts)
	}
	if n := len(slices.DeleteFunc(kept, func(row int) bool { return data.Class(row) != 0 || !contains(unseen, row) })); n != 50 {
		t.Errorf("kept %d unseen rows of the large class, want half of its 100", n)
	}
}

func TestGaussianSamplesGetTheOneLengthOfTheData(t *testing.T) {
	for length, want := range map[float64][]float32{0: {3, 4}, 10: {6, 8}} {
		samples := &dataset.Dataset{Layout: dataset.Layout{Dim: 2}, Vectors: []float32{3, 4}}
		if (&judge{length: length}).ontoSphere(samples); !slices.Equal(samples.Vectors, want) {
			t.Errorf("length %v: got %v, want %v", length, samples.Vectors, want)
		}
	}
}
