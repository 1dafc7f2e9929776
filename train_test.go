package hsdiff

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/cpu"
	"github.com/hyperspherediff/hsdiff/internal/device"
	"github.com/hyperspherediff/hsdiff/internal/rowset"
	"github.com/hyperspherediff/hsdiff/internal/synthetic"
)

func generator(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func mustTrain(t testing.TB, data *dataset.Dataset, opts TrainOptions) *Model {
	t.Helper()
	m, err := Train(t.Context(), data, opts)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func mustSample(t testing.TB, m *Model, opts SampleOptions) *dataset.Dataset {
	t.Helper()
	samples, err := m.Sample(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	if err := samples.Validate(); err != nil {
		t.Fatal(err)
	}
	return samples
}

func fileBytes(t testing.TB, m *Model) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := m.write(&file); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func wantInputError(t *testing.T, err error, text string) {
	t.Helper()
	if !errors.Is(err, ErrInput) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want bad input that says %q", err, text)
	}
}

func TestTheNetworkLearnsWhatNoGaussianFits(t *testing.T) {
	data := synthetic.Vectors(generator(1), 8, 600, 600)
	between := func(steps int) (share float64) { // of the samples that fall in the gap between a class's two clumps
		samples := mustSample(t, mustTrain(t, data, TrainOptions{Steps: steps, BatchSize: 64}), SampleOptions{PerClass: 200})
		for row := range samples.Len() {
			x := samples.Vector(row)
			if x[samples.Class(row)] < 0.5 {
				t.Fatalf("sample %d is far from class %d: %v", row, samples.Class(row), x)
			}
			if math.Abs(float64(x[7])) < 0.25 {
				share += 1.0 / 400
			}
		}
		return share
	}
	if gaussian, trained := between(1), between(400); gaussian < 0.2 || trained > 0.05 {
		t.Errorf("%.2f of the samples fall in the gap untrained, and %.2f trained; want over 0.2 and under 0.05", gaussian, trained)
	}
}

func TestImagesOfAnyShapeKeepTheirClass(t *testing.T) {
	for _, shape := range [][3]int{{8, 8, 1}, {9, 13, 3}, {34, 19, 1}, {128, 67, 3}} {
		data := synthetic.Images(generator(2), shape[0], shape[1], shape[2], 12, 12)
		opts := TrainOptions{Steps: 2, BatchSize: 4}
		samples := mustSample(t, mustTrain(t, data, opts), SampleOptions{PerClass: 2, Steps: 6})
		if samples.Height != shape[0] || samples.Width != shape[1] || samples.Channels != shape[2] || samples.Len() != 4 {
			t.Fatalf("%v: got %+v", shape, samples.Layout)
		}
		for row := range samples.Len() {
			var halves [2]float64
			for i, value := range samples.Image(row) {
				halves[2*i/samples.Dim] += 2 * float64(value) / float64(samples.Dim)
			}
			if class := samples.Class(row); halves[class] < 90 || halves[1-class] > 60 {
				t.Errorf("%v: the halves of an image of class %d have brightness %v", shape, class, halves)
			}
		}
	}
	if backend, _ := device.CPU(); backend != nil {
		if ours, ok := backend.(*cpu.Backend); ok && len(ours.Fallbacks()) > 0 {
			t.Errorf("the networks handed %v to the stock backend", ours.Fallbacks())
		}
	}
}

func TestLengthsFollowTheProcess(t *testing.T) {
	data := synthetic.Vectors(generator(3), 8, 300, 300)
	if m := mustTrain(t, data, TrainOptions{Steps: 1}); m.Info().Process != "vmf" {
		t.Errorf("unit vectors got the process %s", m.Info().Process)
	}
	random := generator(4)
	for row := range data.Len() {
		length := float32(math.Exp(float64(2+data.Class(row)) + 0.2*random.NormFloat64()))
		for i := range data.Dim {
			data.Vector(row)[i] *= length
		}
	}
	for process, wantSpread := range map[string]float64{"": 0.2, "vmf": 0} {
		m := mustTrain(t, data, TrainOptions{Steps: 1, Process: process})
		for class, name := range data.Classes {
			samples := mustSample(t, m, SampleOptions{Classes: []string{name}, Total: 300})
			var mean, square float64
			for row := range samples.Len() {
				log := math.Log(samples.Select([]int{row}).Lengths().Mean)
				mean, square = mean+log/300, square+log*log/300
			}
			if spread := math.Sqrt(max(square-mean*mean, 0)); !(math.Abs(mean-float64(2+class)) < 0.06 && math.Abs(spread-wantSpread) < 0.03) {
				t.Errorf("process %q, class %d: log lengths %.3f ± %.3f, want %d ± %v", process, class, mean, spread, 2+class, wantSpread)
			}
		}
	}
}

func TestLengthsStayNearThoseOfTheData(t *testing.T) {
	data, random := synthetic.Vectors(generator(3), 8, 200), generator(4)
	for row := range data.Len() {
		length := float32(math.Pow(10, 60*random.Float64()-30))
		for i := range data.Dim {
			data.Vector(row)[i] *= length
		}
	}
	got, seen := mustSample(t, mustTrain(t, data, TrainOptions{Steps: 1}), SampleOptions{Total: 300}).Lengths(), data.Lengths()
	if got.Min < seen.Min/2.01 || got.Max > 2.01*seen.Max || got.Max < seen.Max/100 {
		t.Errorf("samples have lengths %+v, and the data %+v", got, seen)
	}
}

func TestOneSeedGivesOneResultOnAnyNumberOfThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	backend, _ := device.CPU()
	if _, ours := backend.(*cpu.Backend); !ours {
		t.Skip("only our own CPU backend promises this")
	}
	for _, data := range []*dataset.Dataset{synthetic.Vectors(generator(5), 20, 50, 50), synthetic.Images(generator(5), 18, 18, 3, 30, 30)} {
		var file []byte
		var samples *dataset.Dataset
		for _, threads := range []int{1, 3} {
			runtime.GOMAXPROCS(threads)
			m := mustTrain(t, data, TrainOptions{Steps: 6, Seed: 7})
			drawn := mustSample(t, m, SampleOptions{PerClass: 3, Steps: 4})
			if file != nil && (!bytes.Equal(file, fileBytes(t, m)) || !sameRows(samples, drawn)) {
				t.Errorf("%s: one thread and three differ", data.Summary())
			}
			file, samples = fileBytes(t, m), drawn
		}
		if bytes.Equal(file, fileBytes(t, mustTrain(t, data, TrainOptions{Steps: 6, Seed: 8}))) {
			t.Errorf("%s: the seed changes nothing", data.Summary())
		}
	}
}

func sameRows(a, b *dataset.Dataset) bool {
	return slices.Equal(a.Vectors, b.Vectors) && slices.Equal(a.Pixels, b.Pixels) && slices.Equal(a.Labels, b.Labels)
}

func TestAwkwardClassesTrain(t *testing.T) {
	unlabelled := synthetic.Vectors(generator(6), 8, 50)
	unlabelled.Classes, unlabelled.Labels = nil, nil
	identical := synthetic.Vectors(generator(6), 8, 2, 2).Select([]int{0, 0, 0, 2, 2, 2})
	for name, data := range map[string]*dataset.Dataset{
		"classes of one row": synthetic.Vectors(generator(6), 8, 40, 1, 1),
		"only those":         synthetic.Vectors(generator(6), 8, 1, 1, 1),
		"1000 to 1":          synthetic.Vectors(generator(6), 8, 3000, 3),
		"10,000 classes":     synthetic.Vectors(generator(6), 16, slices.Repeat([]int{2}, 10_000)...),
		"two dimensions":     synthetic.Vectors(generator(6), 2, 30),
		"many dimensions":    synthetic.Vectors(generator(6), 1500, 20, 20),
		"two rows":           synthetic.Vectors(generator(6), 8, 2),
		"identical rows":     identical,
		"unlabelled":         unlabelled,
		"black images":       {Layout: dataset.Layout{Dim: 64, Height: 8, Width: 8, Channels: 1}, Pixels: make([]uint8, 640)},
	} {
		t.Run(name, func(t *testing.T) {
			m := mustTrain(t, data, TrainOptions{Steps: 3, BatchSize: 16})
			opts := SampleOptions{Total: 4, Classes: data.Classes[max(len(data.Classes)-1, 0):]}
			if samples := mustSample(t, m, opts); samples.Len() != 4 {
				t.Errorf("got %d samples", samples.Len())
			}
		})
	}
}

func TestDivergingKeepsAModelThatSamples(t *testing.T) {
	output := filepath.Join(t.TempDir(), "m.safetensors")
	_, err := Train(t.Context(), synthetic.Images(generator(7), 8, 8, 1, 20, 20), TrainOptions{Steps: 200, LearningRate: 1e30, Output: output})
	if !errors.Is(err, ErrDiverged) {
		t.Fatalf("got %v", err)
	}
	m, err := Open(output)
	if err != nil {
		t.Fatal(err)
	}
	samples := mustSample(t, m, SampleOptions{})
	for row := range samples.Len() {
		if slices.Max(samples.Image(row)) < 90 {
			t.Errorf("sample %d is black", row)
		}
	}
}

func TestResume(t *testing.T) {
	data := synthetic.Images(generator(8), 8, 8, 1, 30, 30)
	opts := TrainOptions{Steps: 60, BatchSize: 4, Seed: 3}
	unbroken := fileBytes(t, mustTrain(t, data, opts))

	opts.Output, opts.Resume = filepath.Join(t.TempDir(), "m.safetensors"), true
	for _, stopAt := range []int{7, 55} {
		ctx, cancel := context.WithCancel(t.Context())
		broken := opts
		broken.Progress = func(p TrainProgress) {
			if p.Step == stopAt {
				cancel()
			}
		}
		if m, err := Train(ctx, data, broken); !errors.Is(err, context.Canceled) || m.Info().Steps != stopAt {
			t.Fatalf("stopping at %d: %v", stopAt, err)
		}
		cancel()
	}

	relabelled := data.Select(rowset.All(data.Len()))
	relabelled.Labels[0] = 1
	for text, c := range map[string]struct {
		data   *dataset.Dataset
		change func(*TrainOptions)
	}{
		"other values":          {synthetic.Images(generator(9), 8, 8, 1, 30, 30), func(*TrainOptions) {}},
		"59 rows":               {data.Select(rowset.All(59)), func(*TrainOptions) {}},
		"9×8×1 images":          {synthetic.Images(generator(8), 9, 8, 1, 30, 30), func(*TrainOptions) {}},
		"labels differ":         {relabelled, func(*TrainOptions) {}},
		"--seed 3, not 4":       {data, func(o *TrainOptions) { o.Seed = 4 }},
		"--process hybrid, not": {data, func(o *TrainOptions) { o.Process = "vmf" }},
		"--batch-size 4, not 8": {data, func(o *TrainOptions) { o.BatchSize = 8 }},
		"55 steps already":      {data, func(o *TrainOptions) { o.Steps = 10 }},
		"unfinished run":        {data, func(o *TrainOptions) { o.Resume = false }},
	} {
		other := opts
		c.change(&other)
		_, err := Train(t.Context(), c.data, other)
		wantInputError(t, err, text)
	}

	for range 2 { // the second time there is nothing left to do
		mustTrain(t, data, opts)
		if file, _ := os.ReadFile(opts.Output); !bytes.Equal(file, unbroken) {
			t.Error("the resumed run differs from the unbroken one")
		}
	}
	if files, _ := os.ReadDir(filepath.Dir(opts.Output)); len(files) != 1 {
		t.Errorf("a finished run left %v", files)
	}

	before := mustTrain(t, data, opts).Info()
	opts.Steps = 200
	if after := mustTrain(t, data, opts).Info(); after.Steps != 200 || !(after.Kept.HeldOut < before.Kept.HeldOut) {
		t.Errorf("training further went from %+v to %+v", before.Kept, after.Kept)
	}
}

func TestBadDataIsRefused(t *testing.T) {
	for text, spoil := range map[string]func(*dataset.Dataset){
		"row 2 (from 0) holds NaN": func(d *dataset.Dataset) { d.Vector(2)[1] = float32(math.NaN()) },
		"row 3 (from 0) is all":    func(d *dataset.Dataset) { clear(d.Vector(3)) },
		"19 labels":                func(d *dataset.Dataset) { d.Labels = d.Labels[1:] },
		"has label 2":              func(d *dataset.Dataset) { d.Labels[0] = 2 },
		`"spare" has no rows`:      func(d *dataset.Dataset) { d.Classes = append(d.Classes, "spare") },
		"give --size":              func(d *dataset.Dataset) { *d = *synthetic.Images(generator(1), 4, 4, 1, 5) },
	} {
		data := synthetic.Vectors(generator(10), 4, 10, 10)
		spoil(data)
		_, err := Train(t.Context(), data, TrainOptions{Steps: 1})
		wantInputError(t, err, text)
	}
}

func TestThePaperPresetIsThatOfAppendixH(t *testing.T) {
	opts := TrainOptions{Preset: "paper"}.WithDefaults()
	data := synthetic.Images(generator(11), PaperImageSize, PaperImageSize, 3, 4, 4)
	m := newModel(data, opts)
	s := m.record.Settings
	if opts.Steps != 100_000 || s.BatchSize != 128 || s.Optimiser.Adam != 1e-4 || s.Optimiser.Muon != 0 || s.Shape.Context != 512 {
		t.Errorf("got %d steps with %+v", opts.Steps, s)
	}
	// The same U-Net, narrow enough for a test, must train and sample.
	m.record.Settings.Shape.Widths, m.record.Settings.Shape.Context, m.record.Settings.BatchSize = []int{4, 8, 8, 8}, 8, 4
	if err := m.train(t.Context(), data, TrainOptions{Steps: 2}, nil); err != nil {
		t.Fatal(err)
	}
	mustSample(t, m, SampleOptions{Total: 1, Steps: 2})
	for name, want := range map[string]bool{"down0": false, "down1": true, "middle": true} {
		if _, got := m.record.Training.Best[name+".block0.attention.out.weight"]; got != want {
			t.Errorf("attention in %s: %v", name, got)
		}
	}
}
