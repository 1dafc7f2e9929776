// Package study reruns the comparisons of Dosi et al. (2025) on any data: it trains and samples every arm of a study
// with the same network, budget, split and extractor, over several seeds, and says which differences exceed the noise.
package study

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hyperspherediff/hsdiff"
	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
)

const (
	defaultTime    = time.Minute
	defaultSeeds   = 3
	defaultSamples = 1000

	maxSeeds               = 1000
	minSamples, maxSamples = 10, 1_000_000
)

// Options are the settings of Run. Only Folder is needed.
type Options struct {
	// Folder keeps the models and scores, which later calls reuse, and receives NAME.json and NAME.html.
	Folder string
	// Force discards the studies in Folder first.
	Force bool
	// Train holds the settings of every training run. Its budget is per run, by default one minute or the paper
	// preset's steps, and its Seed is the first seed. Process, Loss and Schedule apply where a study does not vary them.
	// Started, Output, Resume, Force, Cluster and Progress are ignored.
	Train hsdiff.TrainOptions
	// Seeds is the number of times that everything is repeated, by default 3.
	Seeds int
	// Samples is drawn for each arm and seed, rounded up to a multiple of the classes. The default is 1,000.
	Samples int
	// Extractor turns images into features. The default is to train one for each seed, on the rows that it trains on.
	Extractor *hsdiff.Extractor
	// Progress, if set, is called as each run begins and as its tasks advance.
	Progress func(Progress)
}

// Progress is the position of a study.
type Progress struct {
	// Run counts from 1 to Runs, which is one for each seed of each arm.
	Run, Runs int
	Arm       string
	Seed      uint64
	// Task is empty as the run begins. Otherwise it has done Count Units, which are the share Done of its work.
	Task, Units string
	Count       int
	Done        float64
}

// Validate reports what Run would refuse in the name and the options, so that a caller can know before loading data.
func (o Options) Validate(name string) error {
	switch {
	case !slices.Contains(Names(), name):
		return badinput.Errorf("--study %q is unknown: choose from %s", name, strings.Join(Names(), ", "))
	case o.Folder == "":
		return badinput.Errorf("a study needs a folder for its models and results")
	case o.Seeds < 0 || o.Seeds > maxSeeds:
		return badinput.Errorf("--seeds %d is out of range: give 1 to %d", o.Seeds, maxSeeds)
	case o.Samples != 0 && (o.Samples < minSamples || o.Samples > maxSamples):
		return badinput.Errorf("--samples %d is out of range: give %d to %d", o.Samples, minSamples, maxSamples)
	case o.Train.Process == gaussian || o.Train.Process == brownian:
		return badinput.Errorf("--process %s has its own arm in the noise study: to choose the process that the studies vary, give vmf, hybrid or angular",
			o.Train.Process)
	}
	return cmp.Or(o.withDefaults().Train.Validate(), checkFolder(o.Folder))
}

func (o Options) withDefaults() Options {
	o.Seeds, o.Samples = cmp.Or(o.Seeds, defaultSeeds), cmp.Or(o.Samples, defaultSamples)
	t := &o.Train
	t.Started, t.Output, t.Resume, t.Force, t.Cluster, t.Progress = time.Time{}, "", false, false, hsdiff.Cluster{}, nil
	t.Loss, t.Schedule = cmp.Or(t.Loss, mse), cmp.Or(t.Schedule, calibrated)
	if t.Steps = t.WithDefaults().Steps; t.Steps == 0 { // a preset may bring its own budget
		t.Time = cmp.Or(t.Time, defaultTime)
	}
	return o
}

// Run carries out the study of one of the Names, or what Folder still lacks of it. An arm that cannot run on the
// data, or whose training diverges, is reported in the result, and the others go on.
func Run(ctx context.Context, data *dataset.Dataset, name string, opts Options) (*Result, error) {
	if err := cmp.Or(opts.Validate(name), data.Validate()); err != nil {
		return nil, err
	}
	if opts.Extractor != nil && !data.IsImages() {
		return nil, badinput.Errorf("vectors are scored as they are: leave out --extractor")
	}
	if opts.Train.Condition == "embedding" && !data.IsImages() {
		return nil, badinput.Errorf("vectors are their own embeddings: leave out --condition")
	}
	l := &lab{ctx: ctx, data: data, Options: opts.withDefaults()}
	unlock, err := l.openFolder()
	if err != nil {
		return nil, err
	}
	defer unlock()

	base := variant{l.Train.Process, l.Train.Loss, l.Train.Schedule}
	if base.Process == "" {
		untrained, err := l.model(untrained, l.Train.Seed)
		if err != nil {
			return nil, err
		}
		base.Process = untrained.Info().Process
	}
	plan := designs[slices.Index(Names(), name)].plan(base)
	runs, err := l.runAll(plan.arms)
	if err != nil {
		return nil, fmt.Errorf("the %s study in %s: %w", name, l.Folder, err)
	}
	result := l.summarise(name, plan, runs)
	return result, l.saveResult(result)
}
