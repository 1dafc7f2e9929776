package hsdiff

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/rowset"
	"github.com/hyperspherediff/hsdiff/internal/synthetic"
	"github.com/hyperspherediff/hsdiff/metrics"
)

// overlapping returns two Gaussian classes of 96 values, so near that the mean of a few rows misleads.
func overlapping(seed uint64, counts ...int) *dataset.Dataset {
	random := rand.New(rand.NewPCG(seed, 0))
	data := &dataset.Dataset{Layout: dataset.Layout{Dim: 96, Classes: []string{"common", "rare"}}}
	for class, count := range counts {
		for range count {
			for range data.Dim {
				data.Vectors = append(data.Vectors, float32(random.NormFloat64()))
			}
			data.Labels = append(data.Labels, int32(class))
			row := data.Vector(data.Len() - 1)
			row[class], row[2] = row[class]+3.5, row[2]+10
		}
	}
	return data
}

func mustAugment(t *testing.T, data *dataset.Dataset, opts AugmentOptions) *Augmentation {
	t.Helper()
	result, err := Augment(t.Context(), data, opts)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestAugmentBeatsClassWeightsOnARareClass(t *testing.T) {
	data := overlapping(1, 200, 4)
	result := mustAugment(t, data, AugmentOptions{Steps: 1, Holdout: overlapping(2, 300, 300)})
	if got := dataset.Join(data, result.Added).Counts(); !slices.Equal(got, []int{200, 200}) {
		t.Errorf("the classes have %v rows", got)
	}
	if trial := result.Trial; trial.Verdict != "gained" || trial.Rows != 600 || !(trial.Augmented.BalancedAccuracy > trial.Weighted.BalancedAccuracy+0.05) {
		t.Errorf("the trial gave %+v", trial)
	}
}

// The samples on trial must not change with the rows that test them, and those handed over must use these rows too.
func TestAugmentKeepsHeldOutRowsFromTheTrial(t *testing.T) {
	data := overlapping(1, 40, 4)
	first := mustAugment(t, data, AugmentOptions{Steps: 1})
	if first.Trial == nil || first.Trial.Classes != 2 {
		t.Fatalf("the trial is %+v, and should have a row of the rare class", first.Trial)
	}
	trained, heldOut, _ := first.Model.Split(data)
	rare := heldOut[len(heldOut)-1]
	drawn := func(rows []int) []float32 {
		a := &augmenter{ctx: t.Context(), data: data, features: data, counts: data.Counts(), target: 40, model: first.Model, modelClass: []int{0, 1}}
		h, err := a.fill("", rows)
		if err != nil {
			t.Fatal(err)
		}
		return h.rows[1].Vectors
	}
	onTrial := drawn(trained)
	if !slices.Equal(drawn(rowset.All(data.Len())), first.Added.Vectors) || slices.Equal(onTrial, first.Added.Vectors) {
		t.Error("the rows handed over are not those made from all real rows")
	}
	if data.Vector(rare)[5] += 9; !slices.Equal(drawn(trained), onTrial) {
		t.Error("a held-out row shaped the samples on trial")
	}
}

// Offsets are about 8 long, so 100 independent ones would put the means of two runs 8 √(2/100) = 1.1 apart. Pairs do
// not cancel in full, since some lose a member to the screen and lengths vary.
func TestAugmentedMeanOwesLittleToChance(t *testing.T) {
	data := overlapping(1, 10, 10)
	var model *Model
	var means [2][96]float64
	for seed := range means {
		opts := AugmentOptions{PerClass: 110, Model: model, Steps: 1 - seed, Seed: uint64(seed), Holdout: overlapping(2, 1, 1)}
		result := mustAugment(t, data, opts)
		model = result.Model
		for i, value := range result.Added.Vectors[:100*data.Dim] {
			means[seed][i%data.Dim] += float64(value) / 100
		}
	}
	if apart := floats.Distance(means[0][:], means[1][:], 2); !(apart < 0.75) {
		t.Errorf("the means are %.2f apart", apart)
	}
}

func TestAugmentWithAModelOfOtherData(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	model, err := Train(t.Context(), synthetic.Vectors(random, 8, 60, 60, 60), TrainOptions{Steps: 1})
	if err != nil {
		t.Fatal(err)
	}
	data := synthetic.Vectors(random, 8, 0, 30, 5)
	data.Classes = data.Classes[1:]
	for row := range data.Labels {
		data.Labels[row]--
	}
	result := mustAugment(t, data, AugmentOptions{Model: model, Difficulty: Band{0.8, 1}})
	if result.Added.Len() != 25 || result.Trial != nil || !strings.Contains(strings.Join(result.Notes, ""), "--holdout") {
		t.Fatalf("added %d rows, with the trial %+v and the notes %q", result.Added.Len(), result.Trial, result.Notes)
	}
	for row := range result.Added.Len() {
		sample := convert(make([]float64, data.Dim), result.Added.Vector(row))
		if difficulty, _ := (steering{toward: -1}).judge(model.cones, 2, sample, 0); result.Added.Class(row) != 1 || difficulty < 0.79 {
			t.Errorf("sample %d has class %d, and difficulty %v in the model's last class", row, result.Added.Class(row), difficulty)
		}
	}

	// With the labels swapped, every sample lies in the other class, and drawing must end.
	slices.Reverse(data.Classes)
	result = mustAugment(t, data, AugmentOptions{Model: model})
	if c := result.Classes[1]; c.Short != 25 || c.Copies+c.InOtherClass != spareDraws || !strings.Contains(result.Notes[0], "short") {
		t.Errorf("got %+v and the notes %q", c, result.Notes)
	}
}

func TestAugmentOutOfTime(t *testing.T) {
	result := mustAugment(t, overlapping(1, 9, 3), AugmentOptions{PerClass: 1000, Time: time.Second, Started: time.Now().Add(-time.Hour)})
	rare := result.Classes[1]
	if rare.Added == 0 || rare.Short == 0 || rare.Real+rare.Added+rare.Short != 1000 || !strings.Contains(result.Notes[0], "--time") {
		t.Errorf("got %+v and the notes %q", rare, result.Notes)
	}
}

func TestAugmentRefuses(t *testing.T) {
	data := overlapping(1, 9, 3)
	unlabelled, renamed := *data, *overlapping(2, 3, 3)
	unlabelled.Classes, unlabelled.Labels, renamed.Classes = nil, nil, []string{"common", "other"}
	for says, c := range map[string]struct {
		data *dataset.Dataset
		opts AugmentOptions
	}{
		"no labels":             {&unlabelled, AugmentOptions{}},
		"synthetic rows":        {dataset.Join(data, data), AugmentOptions{}},
		"a label of its own":    {data.Select([]int{0, 10}), AugmentOptions{}},
		"at most":               {data, AugmentOptions{PerClass: 1 << 40}},
		"also in the real data": {data, AugmentOptions{Holdout: data}},
		`the class "other"`:     {data, AugmentOptions{Holdout: &renamed}},
		"--holdout-labels":      {data, AugmentOptions{Holdout: &unlabelled}},
		"--difficulty":          {data, AugmentOptions{Difficulty: Band{0.5, 0.2}}},
	} {
		if _, err := Augment(t.Context(), c.data, c.opts); !errors.Is(err, ErrInput) || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want bad input that says %q", err, says)
		}
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Augment(ended, data, AugmentOptions{}); !errors.Is(err, context.Canceled) {
		t.Errorf("an ended context gave %v", err)
	}
}

func TestImagesMayGoAsDeepAsHeldOutOnes(t *testing.T) {
	// The extractor has drawn its own rows to their axes, and one held-out row lies in the other class.
	features := synthetic.Vectors(generator(1), 16, 200, 200)
	copy(features.Vector(0), features.Vector(399))
	a := &augmenter{
		ctx: t.Context(), data: synthetic.Images(generator(1), 8, 8, 1, 200, 200), features: features,
		counts: []int{200, 200}, target: 300, heldOut: []int{0, 1, 2, 200, 201},
	}
	screen, err := a.newScreen(rowset.ByClass(features, rowset.All(features.Len())))
	if err != nil {
		t.Fatal(err)
	}
	sample := features.Select([]int{1})
	for k, value := range features.Vector(399) {
		sample.Vectors[k] = 0.3*sample.Vectors[k] + 0.7*value
	}
	if faults, err := screen.Faults(t.Context(), sample); err != nil || faults[0] == metrics.Mislabelled {
		t.Errorf("a sample that is less deep than a held-out row is dropped: %v, %v", faults, err)
	}
}
