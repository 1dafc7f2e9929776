package hsdiff

import (
	"bytes"
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/rowset"
	"github.com/hyperspherediff/hsdiff/internal/synthetic"
	"github.com/hyperspherediff/hsdiff/sphere"
)

func TestARunInterruptedInItsExtractorResumesExactly(t *testing.T) {
	data := synthetic.Images(generator(1), 8, 8, 1, 80, 80)
	opts := TrainOptions{Steps: 40, BatchSize: 2}
	whole := mustTrain(t, data, opts)

	ctx, interrupt := context.WithCancel(t.Context())
	opts.Output, opts.ExtractorProgress = filepath.Join(t.TempDir(), "model.safetensors"), func(float64) { interrupt() }
	early, err := Train(ctx, data, opts)
	if !errors.Is(err, context.Canceled) || early == nil || !early.record.Features.Rushed {
		t.Fatalf("got %v, want an interrupt and a hurried model", err)
	}
	mustSample(t, early, SampleOptions{Total: 1, Steps: 1})

	opts.Resume = true
	if !bytes.Equal(fileBytes(t, mustTrain(t, data, opts)), fileBytes(t, whole)) && onOurBackend() {
		t.Error("the resumed run differs from an unbroken one")
	}
}

func TestAModelHoldsItsONNXExtractor(t *testing.T) {
	if os.Getenv("HSDIFF_DATA") == "" {
		t.Skip("HSDIFF_DATA is not set")
	}
	content, err := os.ReadFile(filepath.Join(os.Getenv("HSDIFF_DATA"), "onnx", "mnist-12.onnx"))
	path := filepath.Join(t.TempDir(), "digits.onnx")
	if err = errors.Join(err, os.WriteFile(path, content, 0o600)); err != nil {
		t.Fatal(err)
	}
	given, err := OpenExtractor(path, ONNXOptions{Output: "Pooling160_Output_0_reshape0"})
	if err != nil {
		t.Fatal(err)
	}
	data := synthetic.Images(generator(2), 8, 8, 1, 15, 15)
	opts := TrainOptions{Steps: 1, BatchSize: 2, Extractor: given, Output: filepath.Join(t.TempDir(), "model.safetensors")}
	mustTrain(t, data, opts)

	opts.Steps, opts.Resume = 2, true
	mustTrain(t, data, opts)
	if opts.Extractor, err = OpenExtractor(path, ONNXOptions{}); err != nil {
		t.Fatal(err)
	}
	_, err = Train(t.Context(), data, opts)
	wantInputError(t, err, "another --extractor")

	want, wantErr := given.Embed(t.Context(), data, EmbedOptions{})
	removeErr := os.Remove(path)
	m, err := Open(opts.Output)
	if err = errors.Join(err, wantErr, removeErr); err != nil {
		t.Fatal(err)
	}
	if got, err := m.Extractor().Embed(t.Context(), data, EmbedOptions{}); err != nil || !sameRows(got, want) {
		t.Errorf("the stored extractor gives other features: %v", err)
	}
}

func TestDifficultyIsCalibratedOnWhatAGivenExtractorNeverSaw(t *testing.T) {
	// Noise can only be learnt by heart, which puts the rows that were seen far nearer their axes than any others.
	noise := func(seed uint64, counts ...int) *dataset.Dataset {
		data, random := synthetic.Images(generator(seed), 8, 8, 1, counts...), generator(seed)
		for i := range data.Pixels {
			data.Pixels[i] = uint8(random.IntN(256))
		}
		return data
	}
	data, fresh := noise(1, 150, 150, 20), noise(2, 50, 50)
	given, err := TrainExtractor(t.Context(), data.Select(rowset.All(300)), ExtractorOptions{NoCache: true, Steps: 80})
	if err != nil {
		t.Fatal(err)
	}
	features, err := given.Embed(t.Context(), fresh, EmbedOptions{})
	if err != nil {
		t.Fatal(err)
	}
	cones := mustTrain(t, data, TrainOptions{Steps: 27, BatchSize: 1, Extractor: given}).featureCones()
	mean, row := 0.0, make([]float64, features.Dim)
	for i := range fresh.Len() {
		for k, value := range features.Vector(i) {
			row[k] = float64(value)
		}
		mean += (1 - cones.pValue(fresh.Class(i), sphere.Angle(row, cones.axis(fresh.Class(i))))) / float64(fresh.Len())
	}
	t.Log(mean)
	if math.Abs(mean-0.5) > 0.15 {
		t.Errorf("new real images have a mean difficulty of %.2f, want about 0.5", mean)
	}
}
