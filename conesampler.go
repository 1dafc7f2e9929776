package hsdiff

import (
	"cmp"
	"math"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/hyperspherediff/hsdiff/diffusion"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
	"github.com/hyperspherediff/hsdiff/internal/network"
	"github.com/hyperspherediff/hsdiff/internal/seeded"
	"github.com/hyperspherediff/hsdiff/internal/train"
	"github.com/hyperspherediff/hsdiff/sphere"
)

const (
	minCoverage = 0.05
	// minRadius gives a class of equal rows a cone that float32 can tell from its axis.
	minRadius = 1e-6

	headSteps, headBatchSize, headLearningRate = 1000, 64, 0.03
)

// ConeOptions are the settings of the sampler "cone", the paper's Algorithm 3. The zero value works.
type ConeOptions struct {
	// Coverage is the share of a real class that its cone holds, from 0.05 to 1. The default is 0.99.
	// Below that, a batch takes up to log 0.01 / log(1 − Coverage) tries.
	Coverage float64
	// KappaMax caps the concentration of a step. The default is no cap.
	KappaMax float64
	// Beta is how sharply a step's concentration falls near the rim. The default is 4.
	Beta float64
	// Lambda weighs the radius against the axis in the loss of the heads. The default is 1.
	Lambda float64
}

func (o ConeOptions) validate(used bool) error {
	if !used && o != (ConeOptions{}) {
		return badinput.Errorf("--coverage, --kappa-max, --beta and --lambda belong to --sampler cone: give that, or leave them out")
	}
	return cmp.Or(checkRange("--coverage", o.Coverage, minCoverage, 1), checkRange("--kappa-max", o.KappaMax, 1e-3, 1e30),
		checkRange("--beta", o.Beta, 1e-3, 1e3), checkRange("--lambda", o.Lambda, 1e-3, 1e3))
}

func startConeSampler(e *engine, opts SampleOptions) (batchSampler, error) {
	coverage := cmp.Or(opts.Cone.Coverage, 0.99)
	heads, err := e.newConePredictor(coverage, cmp.Or(opts.Cone.Lambda, 1))
	if err != nil {
		return nil, err
	}
	truncation := diffusion.Truncation{Heads: heads, Coverage: coverage, KappaMax: opts.Cone.KappaMax, Beta: cmp.Or(opts.Cone.Beta, 4)}
	return func(job diffusion.Job, classes []int) ([][]float64, error) {
		heads.setClasses(e.cones, classes)
		return truncation.Sample(job)
	}, nil
}

// newConePredictor trains the heads. Their targets are statistics of the classes that the model holds, so this can
// wait until a coverage is asked for, and costs nothing to training or to the other samplers.
func (e *engine) newConePredictor(coverage, lambda float64) (*conePredictor, error) {
	heads, p := network.Heads{Lambda: lambda}, &conePredictor{inputs: network.NewHeadBatch(e.size, e.gaussian.CodeSize(), false)}
	for class := range e.classes() {
		median := max(e.cones.radius(class, 0.5), minRadius)
		p.described = append(p.described, network.HeadInput{Median: median, Code: e.gaussian.Code(e.gaussian.Mean(class))})
	}
	weights, err := e.trainHeads(heads, p.described, coverage)
	if err == nil {
		p.program, err = e.compile(heads.Predict, weights, p.inputs)
	}
	return p, err
}

// trainHeads shows the heads every class at every angle and noise level. The result depends on no sampling seed.
func (e *engine) trainHeads(heads network.Heads, described []network.HeadInput, coverage float64) (network.Weights, error) {
	batch := network.NewHeadBatch(headBatchSize, e.gaussian.CodeSize(), true)
	var state train.State
	err := train.Train(e.ctx, train.Task{
		Backend: e.backend, Loss: heads.Loss, Optimiser: train.Optimiser{Adam: headLearningRate},
		Budget: train.Budget{Steps: headSteps}, Started: time.Now(),
		Batch: func(step int) []network.Array {
			random := seeded.Stream(0, forHeads, step, 0)
			for row := range headBatchSize {
				class := random.IntN(len(described))
				in := described[class]
				in.Cosine, in.Signal = 2*random.Float64()-1, random.Float64()
				batch.Set(row, in)
				batch.SetRadius(row, e.cones.radius(class, coverage))
			}
			return batch
		},
	}, &state)
	return state.Best, err
}

// conePredictor shows the trained heads to the sampler.
type conePredictor struct {
	program   *network.Program
	inputs    network.HeadBatch
	described []network.HeadInput // each class
	classes   []int               // of each row
	axes      [][]float64         // of each row
}

func (p *conePredictor) setClasses(cones classCones, classes []int) {
	p.classes, p.axes = classes, p.axes[:0]
	for _, class := range classes {
		p.axes = append(p.axes, cones.axis(class))
	}
}

// Predict runs the heads once.
func (p *conePredictor) Predict(dst []diffusion.Cone, noisy []diffusion.Observation) error {
	for r, axis := range p.axes {
		if noisy[r].Point != nil {
			in, z := p.described[p.classes[r]], dst[r].Axis
			copy(z, noisy[r].Point)
			in.Signal = 1 / sphere.Normalize(z)
			in.Cosine = floats.Dot(z, axis)
			p.inputs.Set(r, in)
		}
	}
	out, err := p.program.Run(p.inputs)
	if err != nil {
		return err
	}
	for r, axis := range p.axes {
		if noisy[r].Point != nil {
			sphere.Normalize(floats.AddScaledTo(dst[r].Axis, axis, float64(out[0].Values[r]), dst[r].Axis))
			dst[r].Radius = min(float64(out[1].Values[r]), math.Pi)
		}
	}
	return nil
}
