package hsdiff

import (
	"math"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/diffusion"
	"github.com/hyperspherediff/hsdiff/internal/cpu"
	"github.com/hyperspherediff/hsdiff/internal/device"
	"github.com/hyperspherediff/hsdiff/internal/synthetic"
	"github.com/hyperspherediff/hsdiff/sphere"
)

// gapShare returns the share of 8-d synthetic.Vectors that fall between their class's two clumps, or off their class.
func gapShare(rows *dataset.Dataset) (share float64) {
	for row := range rows.Len() {
		if x := rows.Vector(row); math.Abs(float64(x[7])) < 0.25 || x[rows.Class(row)] < 0.5 {
			share += 1 / float64(rows.Len())
		}
	}
	return share
}

// A class Gaussian puts about 40% of its samples in the gap.
func TestVariantsLearnWhatNoGaussianFits(t *testing.T) {
	for _, opts := range []TrainOptions{
		{Loss: "cosine"}, {Process: "hybrid", Loss: "geodesic"}, {Process: "brownian"}, {Process: "gaussian"},
	} {
		t.Run(opts.Process+"/"+opts.Loss, func(t *testing.T) {
			t.Parallel()
			opts.Steps, opts.BatchSize = 400, 64
			m := mustTrain(t, synthetic.Vectors(generator(1), 8, 600, 600), opts)
			for _, sampler := range m.Info().Samplers {
				if share := gapShare(mustSample(t, m, SampleOptions{PerClass: 50, Sampler: sampler, Steps: 48})); share > 0.12 {
					t.Errorf("%s puts %.2f of its samples in the gap", sampler, share)
				}
			}
		})
	}
}

func TestAngularNoiseSetsTheTaskThatVMFNoiseDoes(t *testing.T) {
	data := spreadClasses(9, 64, 300, 0.1, 0.1)
	loss := func(process string) float64 {
		return mustTrain(t, data, TrainOptions{Steps: 1, Process: process}).Info().Curve[0].HeldOut
	}
	if angular, plain := loss("angular"), loss("vmf"); angular == plain || !(math.Abs(angular/plain-1) < 0.02) {
		t.Errorf("the held-out loss is %.4f with angular noise and %.4f with vMF noise", angular, plain)
	}
}

func TestEveryCombinationRunsOrIsRefused(t *testing.T) {
	data := synthetic.Images(generator(2), 8, 8, 1, 12, 12)
	ran := 0
	for name := range processes {
		for _, opts := range []TrainOptions{{}, {Loss: "cosine", Schedule: "cot"}, {Loss: "geodesic", Schedule: "constant"}} {
			opts.Process, opts.Steps, opts.BatchSize = name, 1, 4
			if err := opts.Validate(); err != nil {
				wantInputError(t, err, "--process gaussian  --loss mse  --schedule calibrated")
				continue
			}
			path := filepath.Join(t.TempDir(), "model.safetensors")
			if err := mustTrain(t, data, opts).Save(path); err != nil {
				t.Fatal(err)
			}
			m, err := Open(path)
			if err != nil {
				t.Fatal(err)
			}
			for sampler := range samplers {
				opts := SampleOptions{PerClass: 1, Sampler: sampler, Steps: 3, Guidance: 1}
				if !slices.Contains(m.Info().Samplers, sampler) {
					_, err := m.Sample(t.Context(), opts)
					wantInputError(t, err, "choose from "+m.Info().Samplers[0])
					continue
				}
				mustSample(t, m, opts)
				ran++
			}
		}
	}
	if want := 3*(4+2+2) + 2 + 2; ran != want {
		t.Errorf("%d combinations ran, want %d", ran, want)
	}
	if backend, _ := device.CPU(); backend != nil {
		if ours, ok := backend.(*cpu.Backend); ok && len(ours.Fallbacks()) > 0 {
			t.Errorf("the networks handed %v to the stock backend", ours.Fallbacks())
		}
	}
}

func TestALossChangesTheWeightsButNotTheMeasure(t *testing.T) {
	data := synthetic.Vectors(generator(3), 8, 100, 100)
	var untrained, trained []float64
	for _, loss := range allLosses {
		curve := mustTrain(t, data, TrainOptions{Steps: 10, BatchSize: 32, Loss: loss}).Info().Curve
		untrained, trained = append(untrained, curve[0].HeldOut), append(trained, curve[1].HeldOut)
	}
	slices.Sort(trained)
	if !(slices.Max(untrained)-slices.Min(untrained) < 1e-6) || len(slices.Compact(trained)) != len(allLosses) {
		t.Errorf("held-out losses: %v untrained, which should agree, and %v trained, which should differ", untrained, trained)
	}
}

func TestGaussianSamplesKeepTheScaleOfRawRows(t *testing.T) {
	data, random := &dataset.Dataset{Layout: dataset.Layout{Dim: 2}}, generator(4)
	for range 2000 {
		data.Vectors = append(data.Vectors, float32(300+40*random.NormFloat64()), float32(-5+10*random.NormFloat64()))
	}
	m := mustTrain(t, data, TrainOptions{Steps: 1, Process: "gaussian"})
	for _, sampler := range m.Info().Samplers {
		samples := mustSample(t, m, SampleOptions{Total: 500, Sampler: sampler})
		for k, want := range [][2]float64{{300, 40}, {-5, 10}} {
			var column []float64
			for row := range samples.Len() {
				column = append(column, float64(samples.Vector(row)[k]))
			}
			if mean, spread := stat.MeanStdDev(column, nil); !(math.Abs(mean-want[0]) < 0.15*want[1] && math.Abs(spread/want[1]-1) < 0.1) {
				t.Errorf("%s: column %d is %.1f ± %.1f, want %v", sampler, k, mean, spread, want)
			}
		}
	}
}

// spreadClasses returns unit vectors around the coordinate axes, each class with the given spread of a coordinate.
func spreadClasses(seed uint64, dim, rows int, spreads ...float64) *dataset.Dataset {
	random := generator(seed)
	data := synthetic.Vectors(random, dim, slices.Repeat([]int{rows}, len(spreads))...)
	x := make([]float64, dim)
	for row, class := range data.Labels {
		sphere.RandNormal(x, random)
		x[class] += 1 / spreads[class]
		sphere.Normalize(x)
		convert(data.Vector(row), x)
	}
	return data
}

func TestTheHeadsLearnTheConesAndNoSampleLeavesThem(t *testing.T) {
	m := mustTrain(t, spreadClasses(5, 12, 500, 0.02, 0.1, 0.2), TrainOptions{Steps: 1})
	for _, coverage := range []float64{0.99, 0.4} {
		e, err := m.newEngine(t.Context(), 3)
		if err != nil {
			t.Fatal(err)
		}
		defer e.close()
		heads, err := e.newConePredictor(coverage, 1)
		if err != nil {
			t.Fatal(err)
		}
		heads.setClasses(m.cones, []int{0, 1, 2})
		cones, noisy := make([]diffusion.Cone, 3), make([]diffusion.Observation, 3)
		for class := range cones {
			cones[class].Axis = make([]float64, 12)
			noisy[class] = diffusion.VMF{}.Corrupt(make([]float64, 12), m.cones.axis(class), 0.2, generator(6))
		}
		if err := heads.Predict(cones, noisy); err != nil {
			t.Fatal(err)
		}
		for class, got := range cones {
			want := m.cones.radius(class, coverage)
			if tilt := sphere.Angle(got.Axis, m.cones.axis(class)); !(tilt < 0.002 && math.Abs(got.Radius/want-1) < 0.01) {
				t.Errorf("coverage %v, class %d: the axis is %.4f off, and the radius is %.4f for %.4f", coverage, class, tilt, got.Radius, want)
			}
		}

		samples := mustSample(t, m, SampleOptions{PerClass: 40, Sampler: "cone", Steps: 16, Cone: ConeOptions{Coverage: coverage}})
		for row, class := range samples.Labels {
			angle := sphere.Angle(convert(make([]float64, 12), samples.Vector(row)), m.cones.axis(int(class)))
			if radius := m.cones.radius(int(class), coverage); !(angle < 1.01*radius) {
				t.Errorf("coverage %v: a sample of class %d lies at %.4f, outside the radius %.4f", coverage, class, angle, radius)
			}
		}
	}
}

func TestAStochasticSampleDoesNotDependOnItsBatch(t *testing.T) {
	m := mustTrain(t, synthetic.Vectors(generator(7), 8, 50, 50), TrainOptions{Steps: 5, Process: "hybrid"})
	for _, opts := range []SampleOptions{{Sampler: "vmf"}, {Sampler: "cone", Cone: ConeOptions{Coverage: 0.5}}} {
		opts.PerClass, opts.Steps = 9, 8
		all := mustSample(t, m, opts)
		opts.PerClass, opts.Classes = 2, []string{"c1"}
		if !sameRows(mustSample(t, m, opts), all.Select([]int{9, 10})) {
			t.Errorf("%s: samples differ when they are drawn alone", opts.Sampler)
		}
	}
}

func TestDamagedVariantsAndConesAreRefused(t *testing.T) {
	good := mustTrain(t, synthetic.Vectors(generator(8), 8, 30, 30), TrainOptions{Steps: 1})
	for _, c := range []struct {
		text   string
		damage func(*Model)
	}{
		{"do not go with", func(m *Model) { m.record.Settings.Loss = "" }},
		{"do not go with", func(m *Model) { m.record.Settings.Schedule = "linear" }},
		{"lengths do not fit", func(m *Model) { m.record.Settings.Process = "gaussian" }},
		{"lengths do not fit", func(m *Model) { m.record.Encoding.Unit = -1 }},
		{"cones do not fit", func(m *Model) { m.cones.Radii = m.cones.Radii[1:] }},
		{"cone is out of range", func(m *Model) { m.cones.Radii[0] = 3 }},
		{"cone is out of range", func(m *Model) { m.cones.LeastP[1] = 0 }},
		{"cone is out of range", func(m *Model) { clear(m.cones.Axes) }},
	} {
		m, err := Open(writeTemporary(t, fileBytes(t, good)))
		if err != nil {
			t.Fatal(err)
		}
		c.damage(m)
		_, err = Open(writeTemporary(t, fileBytes(t, m)))
		wantInputError(t, err, c.text)
	}
}
