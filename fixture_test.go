package hsdiff

import (
	"context"
	"errors"
	"flag"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/network"
	"github.com/hyperspherediff/hsdiff/internal/synthetic"
)

// fixtureFolder holds files of format version 1, which every later release must open, sample alike and resume.
// If a test here fails, mend the code and leave the files as they are.
const fixtureFolder = "testdata/format1"

var writeFixture = flag.Bool("write-fixture", false, "make "+fixtureFolder+", which must not exist")

// The checkpoint is that of a run stopped at the first step, out of the second.
const fixtureStop, fixtureSteps = 300, 600

var fixtureModels = []string{
	"vectors.safetensors", "images.safetensors", "renderer.safetensors", "mixture.safetensors", "unfinished.safetensors.checkpoint",
}

// fixtureSampling names every choice whose default a later release may change.
var fixtureSampling = SampleOptions{PerClass: 3, Sampler: "flow", Steps: 8, Guidance: 0.5, Seed: 1}

func fixture(name string) string { return filepath.Join(fixtureFolder, name) }

func TestWriteFixture(t *testing.T) {
	if !*writeFixture {
		t.Skip("give -write-fixture, once for each version of the format")
	}
	network.Must(0, errors.Join(os.MkdirAll(filepath.Dir(fixtureFolder), 0o777), os.Mkdir(fixtureFolder, 0o777)))
	small := presets["small"]
	defer func() { presets["small"] = small }()
	presets["small"] = func(layout dataset.Layout) settings {
		s := small(layout)
		s.Shape.Widths, s.Shape.Blocks, s.Shape.Context, s.Optimiser.Adam = []int{16}, 1, 8, 0.01
		if layout.IsImages() {
			s.Shape.Widths = []int{8, 16}
		}
		return s
	}

	vectors := synthetic.Vectors(generator(1), 8, 100, 60, 40)
	for i := range vectors.Vectors {
		vectors.Vectors[i] *= 1 + float32(i/vectors.Dim%7)/10 // so that the model learns lengths too
	}
	network.Must(0, dataset.Save(fixture("vectors.npz"), vectors, dataset.WriteOptions{}))
	opts := TrainOptions{Steps: fixtureSteps, BatchSize: 64}
	network.Must(0, mustTrain(t, vectors, opts).Save(fixture(fixtureModels[0])))
	images := synthetic.Images(generator(1), 8, 8, 3, 30, 30)
	network.Must(0, mustTrain(t, images, TrainOptions{Steps: fixtureSteps, BatchSize: 8}).Save(fixture(fixtureModels[1])))
	onnx := filepath.Join(t.TempDir(), "bands.onnx")
	network.Must(0, synthetic.SaveONNX(onnx, 8))
	renderer := TrainOptions{Steps: fixtureSteps, BatchSize: 8, Condition: "embedding", Extractor: network.Must(OpenExtractor(onnx, ONNXOptions{}))}
	network.Must(0, mustTrain(t, images, renderer).Save(fixture(fixtureModels[2])))
	network.Must(0, withNetwork(mustTrain(t, townRows(1, 600), briefly)).Save(fixture(fixtureModels[3])))

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	opts.Output = fixture("unfinished.safetensors")
	opts.Progress = func(p TrainProgress) {
		if p.Step == fixtureStop {
			stop()
		}
	}
	if _, err := Train(ctx, vectors, opts); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	network.Must(0, os.Remove(opts.Output))

	for _, name := range fixtureModels {
		network.Must(network.Must(Open(fixture(name))).SampleTo(t.Context(), fixture(name+".samples.npz"), fixtureSampling, dataset.WriteOptions{}))
	}
}

func TestFormat1SamplesAlike(t *testing.T) {
	for _, name := range fixtureModels {
		m, err := Open(fixture(name))
		if err != nil {
			t.Fatal(err)
		}
		if m.Info().Kept.Step == 0 {
			t.Errorf("%s is the class Gaussian, which tests no weight", name)
		}
		got, want := mustSample(t, m, fixtureSampling), network.Must(dataset.Load(fixture(name+".samples.npz"), dataset.Options{}))
		// Processors round differently, and a pixel's last step can move its difficulty.
		if !slices.Equal(got.Classes, want.Classes) || !slices.Equal(got.Labels, want.Labels) ||
			!within(got.Vectors, want.Vectors, 1e-3) || !within(got.Pixels, want.Pixels, 1) ||
			!within(got.Extras[0].Floats, want.Extras[0].Floats, 0.05) {
			t.Errorf("%s gave\n%v\nand once gave\n%v", name, got, want)
		}
	}
}

func within[T float32 | uint8](a, b []T, tolerance float64) bool {
	return slices.EqualFunc(a, b, func(x, y T) bool { return math.Abs(float64(x)-float64(y)) <= tolerance })
}

func TestFormat1Resumes(t *testing.T) {
	folder := t.TempDir()
	network.Must(0, os.CopyFS(folder, os.DirFS(fixtureFolder)))
	data := network.Must(dataset.Load(fixture("vectors.npz"), dataset.Options{}))
	resume := func(name string, from, to int) Info {
		var steps []int
		info := mustTrain(t, data, TrainOptions{
			Steps: to, Output: filepath.Join(folder, name), Resume: true, Progress: func(p TrainProgress) { steps = append(steps, p.Step) },
		}).Info()
		if len(steps) != to-from || steps[0] != from+1 {
			t.Errorf("%s should go from step %d to %d, and ran %v", name, from, to, steps)
		}
		return info
	}
	// The finished model is the same run, unbroken. A later release may draw other noise.
	got, want := resume("unfinished.safetensors", fixtureStop, fixtureSteps).Kept, network.Must(Open(fixture(fixtureModels[0]))).Info().Kept
	if !(math.Abs(got.HeldOut/want.HeldOut-1) < 0.02) {
		t.Errorf("the resumed run ended at %+v, and the unbroken one at %+v", got, want)
	}
	resume(fixtureModels[0], fixtureSteps, fixtureSteps+5)
}
