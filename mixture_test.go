package hsdiff

import (
	"bytes"
	"math"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/synthetic"
	"github.com/hyperspherediff/hsdiff/internal/train"
	"github.com/hyperspherediff/hsdiff/sphere"
	"github.com/hyperspherediff/hsdiff/vmf"
)

const townKappa = 1e5

// towns are three places for each of two classes.
var towns = [][]float64{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {-1, 0, 0}, {0.6, 0.8, 0}, {0, -0.6, 0.8}}

// townRows lie about 0.003 radians around the towns, a hundredth of the spread of their class.
func townRows(seed uint64, count int) *dataset.Dataset {
	data, random := &dataset.Dataset{Layout: dataset.Layout{Dim: 3, Classes: []string{"a", "b"}}}, generator(seed)
	for row := range count {
		town := row % len(towns)
		data.Vectors = append(data.Vectors, convert(make([]float32, 3), vmf.Rand(nil, towns[town], townKappa, random))...)
		data.Labels = append(data.Labels, int32(town/3))
	}
	return data
}

// inTown returns the share of the rows that lie within the 99% cone of a town of their class.
func inTown(data *dataset.Dataset) (share float64) {
	radius := vmf.ConeRadius(3, townKappa, 0.99)
	for row := range data.Len() {
		x := convert(make([]float64, 3), data.Vector(row))
		if slices.ContainsFunc(towns[3*data.Class(row):][:3], func(town []float64) bool { return sphere.Angle(x, town) < radius }) {
			share += 1 / float64(data.Len())
		}
	}
	return share
}

var briefly = TrainOptions{Steps: 3, BatchSize: 256}

// withNetwork returns the model as it would be if its few steps had been a gain.
func withNetwork(m *Model) *Model {
	view := *m
	view.record.Training.Kept.HeldOut = 0
	return &view
}

func TestSharpRowsGetAMixtureThatEverySamplerFollows(t *testing.T) {
	t.Parallel()
	m := mustTrain(t, townRows(1, 900), briefly)
	if !m.isMixture() || m.Info().Components == 0 || m.Info().Kept.Step != 0 {
		t.Fatalf("the model is not a mixture: %+v", m.Info())
	}
	for _, opts := range []SampleOptions{{}, {Sampler: "flow"}, {Guidance: 1}, {Sampler: "vmf"}, {Sampler: "angular"}, {Sampler: "cone", Cone: ConeOptions{Coverage: 1}}} {
		opts.Total = 100
		if share := inTown(mustSample(t, m, opts)); !(share > 0.9) {
			t.Errorf("with %+v, %.2f of the samples are in a town of their class", opts, share)
		}
	}
	if share := inTown(mustSample(t, withNetwork(m), SampleOptions{Total: 100})); !(share > 0.9) {
		t.Errorf("through the network, %.2f of the samples are in a town of their class", share)
	}
	if nll, want := mustScore(t, m, townRows(2, 600)).NLL, vmf.Entropy(3, townKappa)+math.Log(3); !(math.Abs(nll-want) < 0.25) {
		t.Errorf("the NLL is %.3f, want %.3f", nll, want)
	}
	_, err := m.Sample(t.Context(), SampleOptions{NewClasses: 2})
	wantInputError(t, err, "--no-mixture")
}

// The closed form stands in for the flow's density, so the two must agree, in the towns and far from them.
func TestAMixturesDensityIsThatOfItsFlow(t *testing.T) {
	t.Parallel()
	m, rows := mustTrain(t, townRows(1, 900), TrainOptions{Steps: 1, LearningRate: 1e-12}), townRows(2, 5)
	rows.Vectors, rows.Labels, rows.Classes = append(rows.Vectors, 0.48, -0.6, -0.64), nil, nil
	closed, flow := mustScore(t, m, rows).LogDensity, mustScore(t, withNetwork(m), rows).LogDensity
	for row := range closed {
		if !(math.Abs(closed[row]-flow[row]) < 0.1) {
			t.Errorf("row %d has log density %.3f, and %.3f under the flow", row, closed[row], flow[row])
		}
	}
}

func TestOnlySharpDirectionsGetAMixture(t *testing.T) {
	for name, m := range map[string]*Model{
		"smooth rows":     newModel(synthetic.Vectors(generator(1), 3, 900), TrainOptions{}),
		"NoMixture":       newModel(townRows(1, 900), TrainOptions{NoMixture: true}),
		"another process": newModel(townRows(1, 900), TrainOptions{Process: "gaussian"}),
		"few rows":        newModel(townRows(1, 60), TrainOptions{}),
		"no time":         newModel(townRows(1, 900), TrainOptions{Time: time.Nanosecond}),
	} {
		if m.mixture != nil {
			t.Errorf("%s: the model has a mixture", name)
		}
	}
}

func TestAMixtureIsSavedResumedAndTheSameOnAnyThreads(t *testing.T) {
	data, opts := townRows(1, 900), briefly
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	alone := mustTrain(t, data, opts)
	runtime.GOMAXPROCS(3)
	opts.Output = filepath.Join(t.TempDir(), "model.safetensors")
	if m := mustTrain(t, data, opts); onOurBackend() && !bytes.Equal(fileBytes(t, m), fileBytes(t, alone)) {
		t.Error("one thread and three give different models")
	}
	opts.Steps, opts.Resume = 5, true
	if resumed := mustTrain(t, data, opts); resumed.Info().Steps != 5 || mustScore(t, resumed, data).NLL != mustScore(t, alone, data).NLL {
		t.Errorf("the resumed model is another: %+v", resumed.Info())
	}
	opts.NoMixture = true
	_, err := Train(t.Context(), data, opts)
	wantInputError(t, err, "without --no-mixture")
}

func TestATimedRunGivesUpOnANetworkThatAddsNothing(t *testing.T) {
	m := newModel(townRows(1, 900), TrainOptions{})
	for _, c := range []struct {
		step int
		loss float64
		want bool
	}{{patience - 1, 1, false}, {patience, 0.999, true}, {patience, 0.99, false}} {
		m.record.Training = train.State{Step: c.step, Curve: []Check{{HeldOut: 1}}, Kept: Check{HeldOut: c.loss}, Run: &train.Run{}}
		if m.futile() != c.want {
			t.Errorf("at step %d with loss %v, futile is %v", c.step, c.loss, !c.want)
		}
	}
}
