package hsdiff

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/synthetic"
)

func mustInterpolate(t *testing.T, m *Model, from, to *dataset.Dataset, opts InterpolateOptions) *Interpolation {
	t.Helper()
	path, err := m.Interpolate(t.Context(), from, to, opts)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// values returns a row of vectors or of images.
func values(data *dataset.Dataset, row int) (all []float64) {
	if !data.IsImages() {
		return convert(make([]float64, data.Dim), data.Vector(row))
	}
	for _, pixel := range data.Image(row) {
		all = append(all, float64(pixel))
	}
	return all
}

func TestAnInterpolationsEndsAreItsInputs(t *testing.T) {
	vectors := func(seed uint64) *dataset.Dataset { return synthetic.Vectors(generator(seed), 12, 100, 100) }
	images := func(seed uint64) *dataset.Dataset { return synthetic.Images(generator(seed), 8, 8, 1, 20, 20) }
	for _, c := range []struct {
		name, process string
		data          func(seed uint64) *dataset.Dataset
		stretch       float32 // of the second end
	}{
		{"vectors", "vmf", vectors, 3}, {"vectors", "hybrid", vectors, 1}, {"vectors", "gaussian", vectors, 1.1},
		{"images", "hybrid", images, 1}, {"images", "vmf", images, 1},
		{"sharp", "vmf", func(seed uint64) *dataset.Dataset { return townRows(seed, 600) }, 1},
	} {
		t.Run(c.name+"/"+c.process, func(t *testing.T) {
			t.Parallel()
			m, unseen := mustTrain(t, c.data(1), TrainOptions{Process: c.process, Steps: 10, BatchSize: 32}), c.data(2)
			from, to := unseen.Select([]int{0}), unseen.Select([]int{unseen.Len() - 1})
			for i := range to.Vectors {
				to.Vectors[i] *= c.stretch
			}
			path := mustInterpolate(t, m, from, to, InterpolateOptions{Frames: 4})
			for end, input := range []*dataset.Dataset{from, to} {
				got, want := values(path.Frames, 3*end), values(input, 0)
				if miss := floats.Distance(got, want, 2) / floats.Norm(want, 2); !(miss < 0.02) || !(path.Cosines[end] >= 0.999) {
					t.Errorf("end %d is off by %.4f of its length, at cosine %.5f", end, miss, path.Cosines[end])
				}
			}
			if !slices.Equal(path.Frames.Labels, []int32{0, 0, 1, 1}) || path.Classes != [2]string(unseen.Classes) {
				t.Errorf("the frames have labels %v, and the ends %q", path.Frames.Labels, path.Classes)
			}
		})
	}
}

// Every point of the plain great circle between two towns is far from both.
func TestFramesKeepToWhereRowsAre(t *testing.T) {
	t.Parallel()
	data := townRows(1, 600)
	m, from, to := mustTrain(t, data, briefly), data.Select([]int{0}), data.Select([]int{1})
	if share := inTown(mustInterpolate(t, m, from, to, InterpolateOptions{Frames: 20}).Frames); !(share >= 0.8) {
		t.Errorf("%.2f of the frames are in a town", share)
	}
	// The cosines are measured, so a solver that is far too coarse shows in them.
	if cosines := mustInterpolate(t, m, from, to, InterpolateOptions{Steps: 1}).Cosines; !(slices.Min(cosines[:]) < 0.999) {
		t.Errorf("with one step the ends return at %v", cosines)
	}
}

func TestAnEndMayHaveNoKnownClass(t *testing.T) {
	data := synthetic.Vectors(generator(1), 8, 40, 40)
	m, from, to := mustTrain(t, data, TrainOptions{Steps: 1}), data.Select([]int{0}), data.Select([]int{79})
	to.Classes = []string{"c0", "stranger"}
	path := mustInterpolate(t, m, from, to, InterpolateOptions{Frames: 2, Steps: 32})
	if path.Classes != [2]string{"c0", ""} || path.Frames.Labels != nil || !(slices.Min(path.Cosines[:]) >= 0.999) {
		t.Errorf("the classes are %q, the labels %v and the cosines %v", path.Classes, path.Frames.Labels, path.Cosines)
	}
	_, err := m.Interpolate(t.Context(), data, to, InterpolateOptions{})
	wantInputError(t, err, "first end: it has 80 rows")
	_, err = mustTrain(t, data, TrainOptions{Steps: 1, Process: "brownian"}).Interpolate(t.Context(), from, to, InterpolateOptions{})
	wantInputError(t, err, "no flow to invert")
}

func TestBetweenFollowsTheGreatCircle(t *testing.T) {
	got, want := between([]float64{2, 0}, []float64{0, 5}, 1.0/3), []float64{3 * math.Cos(math.Pi/6), 1.5}
	if !floats.EqualApprox(got, want, 1e-12) {
		t.Errorf("a third of the way is %v, want %v", got, want)
	}
}
