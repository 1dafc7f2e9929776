package hsdiff

import (
	"math"
	"slices"
	"testing"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/cpu"
	"github.com/hyperspherediff/hsdiff/internal/device"
	"github.com/hyperspherediff/hsdiff/internal/network"
	"github.com/hyperspherediff/hsdiff/internal/synthetic"
)

func onOurBackend() bool {
	backend, _ := device.CPU()
	_, ours := backend.(*cpu.Backend)
	return ours
}

func TestASampleDoesNotDependOnItsBatch(t *testing.T) {
	if !onOurBackend() {
		t.Skip("only our own CPU backend promises this")
	}
	for _, data := range []*dataset.Dataset{synthetic.Vectors(generator(1), 20, 50, 50), synthetic.Images(generator(1), 10, 10, 1, 30, 30)} {
		m := mustTrain(t, data, TrainOptions{Steps: 1})
		for name, weight := range m.record.Training.Best { // so that no layer is zero
			m.record.Training.Best[name] = network.Spec{Name: name, Dims: weight.Dims, Spread: 0.03}.Initial(1)
		}
		many := mustSample(t, m, SampleOptions{PerClass: 35, Steps: 3, Seed: 5})
		one := mustSample(t, m, SampleOptions{Total: 1, Classes: []string{"c1"}, Steps: 3, Seed: 5})
		if !sameRows(many.Select([]int{35}), one) || sameRows(many.Select([]int{36}), one) {
			t.Errorf("%s: the first sample of a class should equal itself alone, and no other", data.Summary())
		}
		plain := SampleOptions{PerClass: 35, Steps: 3, Seed: 5, Plain: true}
		frames, err := m.Trajectory(t.Context(), plain)
		if err != nil || len(frames) != 4 || !sameRows(frames[3], mustSample(t, m, plain)) || sameRows(frames[0], frames[3]) {
			t.Errorf("%s: a trajectory of 3 steps should have 4 frames and end in the samples: %v", data.Summary(), err)
		}
	}
}

func TestSamplesAreSharedAmongTheClasses(t *testing.T) {
	m := mustTrain(t, synthetic.Vectors(generator(2), 6, 20, 20, 20), TrainOptions{Steps: 1})
	for _, c := range []struct {
		opts SampleOptions
		want []int
	}{
		{SampleOptions{}, []int{10, 10, 10}},
		{SampleOptions{Total: 2}, []int{1, 1, 0}},
		{SampleOptions{Total: 601}, []int{201, 200, 200}},
		{SampleOptions{Total: 5, Classes: []string{"c2", "c0", "c2"}}, []int{2, 0, 3}},
	} {
		c.opts.Steps = 1
		if got := mustSample(t, m, c.opts).Counts(); !slices.Equal(got, c.want) {
			t.Errorf("%+v: got %v, want %v", c.opts, got, c.want)
		}
	}
	for text, opts := range map[string]SampleOptions{
		`no class "c9"`: {Classes: []string{"c9"}},
		"not both":      {Total: 1, PerClass: 1},
		"--guidance":    {Guidance: math.NaN()},
		"choose from":   {Sampler: "euler"},
	} {
		_, err := m.Sample(t.Context(), opts)
		wantInputError(t, err, text)
	}
}

func TestGuidanceMovesSamplesAwayFromTheOtherClass(t *testing.T) {
	data, random := synthetic.Vectors(generator(3), 4, 400, 400), generator(4)
	for i := range data.Vectors {
		data.Vectors[i] += float32(0.6 * random.NormFloat64()) // so that the classes overlap
	}
	m := mustTrain(t, data, TrainOptions{Steps: 100, BatchSize: 64})
	confused := func(guidance float64) (count int) {
		samples := mustSample(t, m, SampleOptions{Total: 400, Classes: []string{"c0"}, Guidance: guidance})
		for row := range samples.Len() {
			if x := samples.Vector(row); x[1] > x[0] {
				count++
			}
		}
		return count
	}
	if plain, guided := confused(0), confused(2); plain < 25 || guided > plain/3 {
		t.Errorf("%d of 400 samples lie nearer the other class, and %d with guidance", plain, guided)
	}
}
