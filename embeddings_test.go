package hsdiff

import (
	"bytes"
	"context"
	"errors"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/rowset"
	"github.com/hyperspherediff/hsdiff/internal/synthetic"
)

// halves returns 8×8 images whose top and bottom have the brightness that the first two values of their embedding say.
// The embeddings lie on a circle, of which each class has an arc.
func halves(seed uint64, classes, perClass int) (images, embeddings *dataset.Dataset) {
	random := generator(seed)
	images, embeddings = synthetic.Images(random, 8, 8, 1, slices.Repeat([]int{perClass}, classes)...), &dataset.Dataset{Layout: dataset.Layout{Dim: 3}}
	for row := range images.Len() {
		sin, cos := math.Sincos(2 * math.Pi * (float64(images.Class(row)) + 0.3*random.Float64()) / float64(classes))
		embeddings.Vectors = append(embeddings.Vectors, float32(3*cos), float32(3*sin), 3)
		for i := range images.Image(row) {
			images.Image(row)[i] = uint8(128 + 80*[]float64{cos, sin}[i/32] + 3*random.NormFloat64())
		}
	}
	return images, embeddings
}

// place returns where on that circle an image lies, in turns.
func place(images *dataset.Dataset, row int) float64 {
	var sums [2]float64
	for i, value := range images.Image(row) {
		sums[i/32] += float64(value) - 128
	}
	return math.Atan2(sums[1], sums[0]) / (2 * math.Pi)
}

func apart(a, b float64) float64 { return math.Abs(math.Remainder(a-b, 1)) }

func TestImagesShowTheirEmbeddings(t *testing.T) {
	images, embeddings := halves(1, 4, 30)
	fresh, given := halves(2, 7, 2) // most lie where no class does
	for _, process := range []string{"hybrid", "vmf", "gaussian"} {
		m := mustTrain(t, images, TrainOptions{Steps: 2, BatchSize: 4, Embeddings: embeddings, Process: process})
		m, err := Open(writeTemporary(t, fileBytes(t, m)))
		if err != nil {
			t.Fatal(err)
		}
		rendered := mustSample(t, m, SampleOptions{Embeddings: given, Steps: 4})
		for row := range given.Len() {
			if got, want := place(rendered, row), place(fresh, row); !(apart(got, want) < 0.04) || rendered.Labels != nil {
				t.Fatalf("%s: embedding %d is rendered at %.2f, want %.2f", process, row, got, want)
			}
		}
		ofClasses := mustSample(t, m, SampleOptions{PerClass: 3, Steps: 4, Difficulty: Band{0, 0.5}})
		for row := range ofClasses.Len() {
			if got := place(ofClasses, row); !(apart(got, (float64(ofClasses.Class(row))+0.15)/4) < 0.07 && ofClasses.Extras[0].Floats[row] <= 0.5) {
				t.Fatalf("%s: a sample of class %d lies at %.2f", process, ofClasses.Class(row), got)
			}
		}
		// Only the four gaps between the classes have room.
		invented := mustSample(t, m, SampleOptions{NewClasses: 2, PerClass: 2, Steps: 4, MaxCosine: 0.9})
		if a, b := place(invented, 0), place(invented, 1); !slices.Equal(invented.Classes, []string{"new-0", "new-1"}) || !(apart(a, b) < 0.15) {
			t.Errorf("%s: two images of %q lie at %.2f and %.2f", process, invented.Classes, a, b)
		}
	}
}

func TestGivenEmbeddingsKeepTheirLabels(t *testing.T) {
	images, embeddings := halves(1, 4, 10)
	m := mustTrain(t, images, TrainOptions{Steps: 1, BatchSize: 4, Embeddings: embeddings})
	unlabelled, labelled := embeddings.Select([]int{0, 10, 20}), embeddings.Select([]int{0, 10, 20})
	labelled.Classes, labelled.Labels = []string{"a", "unused", "b"}, []int32{2, 0, 2}
	for _, c := range []struct {
		opts   SampleOptions
		rows   []int
		labels []string
	}{
		{SampleOptions{Embeddings: labelled}, []int{0, 10, 20}, []string{"b", "a", "b"}},
		{SampleOptions{Embeddings: labelled, PerClass: 3}, []int{10, 10, 10, 0, 20, 0}, []string{"a", "a", "a", "b", "b", "b"}},
		{SampleOptions{Embeddings: unlabelled, Total: 4, Guidance: 0.1}, []int{0, 0, 10, 20}, []string{"0", "0", "1", "2"}},
	} {
		c.opts.Steps = 4
		samples := mustSample(t, m, c.opts)
		if samples.Len() != len(c.rows) {
			t.Fatalf("%d samples, want %d", samples.Len(), len(c.rows))
		}
		for i, row := range c.rows {
			if label := samples.Classes[samples.Class(i)]; label != c.labels[i] || !(apart(place(samples, i), place(images, row)) < 0.08) {
				t.Errorf("sample %d is a %q at %.2f, want a %q at %.2f", i, label, place(samples, i), c.labels[i], place(images, row))
			}
		}
	}
}

func TestAModelOfEmbeddingsAugments(t *testing.T) {
	images, embeddings := halves(1, 3, 20)
	m := mustTrain(t, images, TrainOptions{Steps: 1, BatchSize: 4, Embeddings: embeddings})
	result, err := Augment(t.Context(), images, AugmentOptions{Model: m, PerClass: 22})
	if err != nil || result.Added.Len() == 0 {
		t.Fatalf("no rows were added: %v", err)
	}
	for row := range result.Added.Len() {
		if got := place(result.Added, row); !(apart(got, (float64(result.Added.Class(row))+0.15)/3) < 0.1) {
			t.Errorf("an added row of class %d lies at %.2f", result.Added.Class(row), got)
		}
	}
}

func TestAModelOfEmbeddingsInterpolatesInNoClass(t *testing.T) {
	images, embeddings := halves(1, 2, 5)
	m := mustTrain(t, images, TrainOptions{Steps: 1, BatchSize: 2, Embeddings: embeddings})
	path := mustInterpolate(t, m, images.Select([]int{0}), images.Select([]int{9}), InterpolateOptions{Frames: 2, Steps: 2})
	if path.Classes != [2]string{} || !slices.Equal(path.Frames.Labels, []int32{0, 1}) {
		t.Errorf("the ends were inverted in %q and are labelled %v", path.Classes, path.Frames.Labels)
	}
}

func TestTrainingOnEmbeddingsResumesExactly(t *testing.T) {
	images, embeddings := halves(1, 3, 10)
	for _, opts := range []TrainOptions{{Condition: "embedding"}, {Embeddings: embeddings}} {
		opts.Steps, opts.BatchSize = 4, 4
		unbroken := fileBytes(t, mustTrain(t, images, opts))
		opts.Output, opts.Resume = filepath.Join(t.TempDir(), "m.safetensors"), true
		for _, stop := range []func(*TrainOptions, func()){
			func(o *TrainOptions, cancel func()) { o.EmbeddingProgress = func(float64) { cancel() } },
			func(o *TrainOptions, cancel func()) { o.Progress = func(TrainProgress) { cancel() } },
		} {
			ctx, cancel := context.WithCancel(t.Context())
			broken := opts
			stop(&broken, cancel)
			if m, err := Train(ctx, images, broken); !errors.Is(err, context.Canceled) || m == nil {
				t.Fatalf("after an interrupt: %v", err)
			}
			cancel()
		}
		_, others := halves(2, 3, 10)
		for _, other := range []TrainOptions{{Condition: "class"}, {Embeddings: others}} {
			other.Output, other.Resume, other.Steps = opts.Output, true, opts.Steps
			_, err := Train(t.Context(), images, other)
			wantInputError(t, err, "it was trained with")
		}
		if !bytes.Equal(fileBytes(t, mustTrain(t, images, opts)), unbroken) && onOurBackend() {
			t.Error("the resumed run differs from an unbroken one")
		}
	}
}

func TestSenselessEmbeddingsAreRefused(t *testing.T) {
	images, embeddings := halves(1, 2, 5)
	shuffled := embeddings.Select(rowset.All(10))
	shuffled.Classes, shuffled.Labels = images.Classes, []int32{0, 0, 1, 0, 0, 1, 1, 0, 1, 1}
	for text, opts := range map[string]TrainOptions{
		"is unknown":           {Condition: "colour"},
		"belongs to":           {Condition: "class", Embeddings: embeddings},
		"holds images":         {Embeddings: images},
		"has 2 rows":           {Embeddings: embeddings.Select([]int{0, 1})},
		"row 2 (from 0) of --": {Embeddings: shuffled},
	} {
		_, err := Train(t.Context(), images, opts)
		wantInputError(t, err, text)
	}
	_, err := Train(t.Context(), embeddings, TrainOptions{Condition: "embedding"})
	wantInputError(t, err, "their own embeddings")

	m := mustTrain(t, images, TrainOptions{Steps: 1, BatchSize: 2, Embeddings: embeddings})
	for text, opts := range map[string]SampleOptions{
		"one or the other":    {Embeddings: embeddings, NewClasses: 2},
		"cannot embed images": {Embeddings: images},
		"vectors of 8 values": {Embeddings: crowd(1, 1, 8)},
		"no rows":             {Embeddings: embeddings.Select(nil)},
	} {
		_, err := m.Sample(t.Context(), opts)
		wantInputError(t, err, text)
	}

	e := m.record.Embeddings
	for _, damage := range []func(*embeddingModel){
		func(e *embeddingModel) { e.regression.Slopes = e.regression.Slopes[1:] },
		func(e *embeddingModel) { e.regression.Origin = nil },
		func(e *embeddingModel) { e.Source.Layout.Classes = []string{"c0"} },
		func(e *embeddingModel) { e.Source.Layout.Dim = 0 },
		func(e *embeddingModel) { e.Given = false },
	} {
		damaged := *e
		damage(&damaged)
		m.record.Embeddings = &damaged
		var file bytes.Buffer
		if err := m.write(&file); err != nil {
			t.Fatal(err)
		}
		_, err := Open(writeTemporary(t, file.Bytes()))
		wantInputError(t, err, "is damaged")
	}
}
