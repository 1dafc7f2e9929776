package hsdiff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hyperspherediff/hsdiff/diffusion"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
	"github.com/hyperspherediff/hsdiff/internal/network"
)

// The defaults among the variants.
const (
	processVMF      = "vmf"
	processHybrid   = "hybrid"
	defaultLoss     = "mse"
	defaultSchedule = "calibrated"
	flowSampler     = "flow"
)

// process is a kind of noise, with all that may go with it.
type process struct {
	noise   diffusion.Process
	lengths lengthRule
	minDim  int
	// The first of each list is the default.
	losses, schedules, samplers []string
	// chainSteps is what a stochastic sampler needs.
	chainSteps int
	// bounded says that rows are scored by the variational bound, not by the flow.
	bounded bool
}

var (
	allLosses = []string{defaultLoss, "cosine", "geodesic"}

	processes = map[string]process{
		processVMF:    vmfFamily(diffusion.VMF{}, classLength, 0),
		processHybrid: vmfFamily(diffusion.Hybrid{}, logLength, 0),
		"angular":     vmfFamily(diffusion.Angular{}, classLength, diffusion.MinAngularDim),
		"brownian": {
			noise: diffusion.Brownian{}, lengths: classLength, chainSteps: diffusion.BrownianSteps, bounded: true,
			losses: allLosses, schedules: []string{defaultSchedule, "constant"}, samplers: []string{"ancestral"},
		},
		"gaussian": {
			noise: diffusion.Gaussian{}, lengths: rawLength, chainSteps: diffusion.ChainSteps,
			losses: []string{defaultLoss}, schedules: []string{defaultSchedule}, samplers: []string{flowSampler, "ancestral"},
		},
	}

	losses = map[string]network.AngleLoss{defaultLoss: nil, "cosine": network.Cosine, "geodesic": network.Geodesic}

	// The default schedule is nil: it trains on noiseLaw, and the ablations on evenly spread times.
	schedules = map[string]diffusion.Schedule{defaultSchedule: nil, "cot": diffusion.Cot, "constant": diffusion.Constant}

	samplers = map[string]sampler{
		flowSampler: {start: plainSampler(diffusion.Flow), steps: diffusion.FlowSteps},
		"vmf":       {start: plainSampler(diffusion.ScoreChain), anySchedule: true},
		"angular":   {start: plainSampler(diffusion.RotationChain), anySchedule: true},
		"ancestral": {start: plainSampler(diffusion.Ancestral), anySchedule: true},
		"cone":      {start: startConeSampler, usesCone: true},
	}
)

func vmfFamily(noise diffusion.Process, lengths lengthRule, minDim int) process {
	return process{
		noise: noise, lengths: lengths, minDim: minDim, chainSteps: diffusion.ChainSteps,
		losses: allLosses, schedules: []string{defaultSchedule, "cot", "constant"}, samplers: []string{flowSampler, "vmf", "angular", "cone"},
	}
}

// sampler is a way to draw from a model.
type sampler struct {
	start func(*engine, SampleOptions) (batchSampler, error)
	// steps is the default number, or zero for the process's chainSteps.
	steps                 int
	anySchedule, usesCone bool
}

// batchSampler is a diffusion.Sampler that is also told each row's class.
type batchSampler func(job diffusion.Job, classes []int) ([][]float64, error)

func plainSampler(run diffusion.Sampler) func(*engine, SampleOptions) (batchSampler, error) {
	return func(*engine, SampleOptions) (batchSampler, error) {
		return func(job diffusion.Job, _ []int) ([][]float64, error) { return run(job) }, nil
	}
}

// checkVariant refuses unknown names, and a loss or schedule that makes no sense with the process. Any may be empty.
func checkVariant(name, loss, schedule string) error {
	if err := cmp.Or(checkChoice("--process", name, processes), checkChoice("--loss", loss, losses), checkChoice("--schedule", schedule, schedules)); err != nil {
		return err
	}
	p := processes[cmp.Or(name, processVMF)]
	if slices.Contains(p.losses, cmp.Or(loss, defaultLoss)) && slices.Contains(p.schedules, cmp.Or(schedule, defaultSchedule)) {
		return nil
	}
	var valid strings.Builder
	for _, name := range slices.Sorted(maps.Keys(processes)) {
		fmt.Fprintf(&valid, "\n  --process %-8s  --loss %s  --schedule %s",
			name, strings.Join(processes[name].losses, "|"), strings.Join(processes[name].schedules, "|"))
	}
	return badinput.Errorf("--process %s does not go with --loss %s and --schedule %s. These do:%s",
		name, cmp.Or(loss, defaultLoss), cmp.Or(schedule, defaultSchedule), valid.String())
}

func checkProcessDim(name string, dim int) error {
	if least := processes[name].minDim; dim < least {
		return badinput.Errorf("--process %s needs at least %d values in a row, and the data has %d: use --process vmf", name, least, dim)
	}
	return nil
}

// samplerNames lists the samplers that suit a model, the default first.
func (s settings) samplerNames() []string {
	return slices.DeleteFunc(slices.Clone(processes[s.Process].samplers), func(name string) bool {
		return s.Schedule != defaultSchedule && !samplers[name].anySchedule
	})
}

// sampler returns the named one, or the default for an empty name, with its steps filled in.
func (m *Model) sampler(name string) (sampler, error) {
	s := m.record.Settings
	if err := checkChoice("--sampler", name, samplers); err != nil {
		return sampler{}, err
	}
	valid, named := s.samplerNames(), name != ""
	if name = cmp.Or(name, valid[0]); !slices.Contains(valid, name) {
		return sampler{}, badinput.Errorf("--sampler %s does not suit a model trained with --process %s and --schedule %s: choose from %s",
			name, s.Process, s.Schedule, strings.Join(valid, ", "))
	}
	chosen := samplers[name]
	if m.isMixture() && !named {
		chosen.start = startMixtureSampler
	}
	chosen.steps = cmp.Or(m.flowSteps(chosen.steps), processes[s.Process].chainSteps)
	return chosen, nil
}
