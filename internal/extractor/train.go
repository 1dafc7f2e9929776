package extractor

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
	"github.com/hyperspherediff/hsdiff/internal/device"
	"github.com/hyperspherediff/hsdiff/internal/network"
	"github.com/hyperspherediff/hsdiff/internal/train"
)

// recipe keeps the cached extractors of other releases apart. Raise it with any change to what training gives.
const recipe = 3

const (
	batchSize = 64
	// The margin, in radians, grows from zero over this share of the steps: at full size it stalls an untrained network.
	margin, marginRamp = 0.3, 0.3
	// Training makes this many passes over the data, within these numbers of steps.
	epochs, minSteps, maxSteps = 20, 150, 2500
)

var optimiser = train.Optimiser{Adam: 4e-3, Muon: 0.02}

// Options are the settings of Train.
type Options struct {
	Seed uint64
	// Steps replaces the number that Steps gives.
	Steps    int
	NoCache  bool
	Progress func(step, steps int)
}

// Steps returns how many steps the CNN trains for by default.
func Steps(data *dataset.Dataset) int {
	rows := data.Len()
	if len(data.Classes) < 2 {
		rows = min(rows, maxExemplars)
	}
	return min(max(epochs*rows/batchSize, minSteps), maxSteps)
}

// Train returns the CNN for the images and their labels, from the cache if it is there.
func Train(ctx context.Context, data *dataset.Dataset, opts Options) (*Extractor, error) {
	if err := checkImages(data); err != nil {
		return nil, err
	}
	if opts.Steps < 0 {
		return nil, badinput.Errorf("an extractor cannot train for %d steps: give 1 or more", opts.Steps)
	}
	opts.Steps = cmp.Or(opts.Steps, Steps(data))
	fit := func() (*Extractor, error) {
		e, err := newLesson(data, opts.Seed).teach(ctx, opts, 0)
		if err != nil {
			return nil, err
		}
		return e, nil
	}
	if opts.NoCache {
		return fit()
	}
	return cached(cacheKey(data, opts), fit)
}

// TrainWithin trains the CNN on the given rows for opts.Steps, or for as many as fit within the limit if that is set.
// If the context ends, it returns the CNN as far as it got, along with the error.
func TrainWithin(ctx context.Context, data *dataset.Dataset, rows []int, opts Options, limit time.Duration) (*Extractor, error) {
	return lessonOf(data, slices.Clone(rows), opts.Seed).teach(ctx, opts, limit)
}

func (l lesson) teach(ctx context.Context, opts Options, limit time.Duration) (*Extractor, error) {
	d, err := device.Current()
	if err != nil {
		return nil, err
	}
	r := &record{Input: l.input(), Side: max(l.data.Height, l.data.Width), Exemplars: l.exemplars, Seed: opts.Seed, Seen: l.seen()}
	batches, done := l.batches(), 0.0
	task := train.Task{
		Backend: optimiser.Backend(d.Exact, d.Fast), Optimiser: optimiser, Seed: opts.Seed, Budget: train.Budget{Steps: opts.Steps, Time: limit}, Started: time.Now(),
		Loss: func(s network.Scope, in []*network.Node) []*network.Node {
			return []*network.Node{arcFace(s, cnn(s, r.Input.prepare(in[0])), in[1], in[2], len(l.members))}
		},
		Batch: func(step int) []network.Array {
			images, labels := batches(step)
			grown := min(done/marginRamp, 1)
			return []network.Array{images, labels, {Values: []float32{float32(grown * margin)}}}
		},
		Progress: func(state *train.State, share, _ float64) {
			if done = share; opts.Progress != nil {
				opts.Progress(state.Step, int(math.Round(float64(state.Step)/share)))
			}
		},
	}
	var state train.State
	if err = train.Train(ctx, task, &state); state.Best == nil {
		return nil, err
	}
	r.Steps = state.Step
	delete(state.Best, axesName)
	return r.extractor(state.Best), err
}
