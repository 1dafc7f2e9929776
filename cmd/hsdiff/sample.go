package main

import (
	"github.com/hyperspherediff/hsdiff"
	"github.com/hyperspherediff/hsdiff/dataset"
)

type sampleCommand struct {
	Model      string   `arg:"" help:"A model that train wrote."`
	Output     string   `short:"o" required:"" placeholder:"OUT" help:"Where to write: .npz, .npy, .csv, .parquet, .jsonl, .png (a grid) or a folder."`
	Total      positive `short:"n" placeholder:"TOTAL" help:"Samples in all, shared evenly among the classes."`
	PerClass   positive `placeholder:"N" help:"Samples of each class. The default is 10, or 100 if there are no classes."`
	Class      []string `placeholder:"A,B" help:"Draw only these classes. Write \\, for a comma in a name."`
	Sampler    string   `placeholder:"NAME" help:"The sampler: flow, vmf, angular, cone or ancestral. The default is flow, where it suits the model."`
	Steps      positive `placeholder:"N" help:"Network calls for each sample. The default is 16 for flow (48 with a mixture), 512 for a brownian model, and otherwise 128."`
	Guidance   float64  `placeholder:"W" help:"Above 0, makes samples more typical of their class and less varied."`
	KappaScale amount   `placeholder:"K" help:"Multiplies the concentration of the noise: above 1 for tighter samples, below for wider."`
	Seed       uint64   `placeholder:"N" help:"The seed of all randomness."`
	Force      bool     `help:"Replace the output if it exists."`

	Shard hsdiff.Shard `placeholder:"I/N" help:"Draw only part I of N, counted from 0, into a .npz file for merge."`

	identityFlags

	Difficulty hsdiff.Band `group:"Difficulty" placeholder:"LO:HI" help:"Draw from this part of each class: 0.8:1 is the hardest fifth, and 0:0.2 the easiest."`
	Toward     string      `group:"Difficulty" placeholder:"CLASS" help:"Draw samples of the other classes near their boundary with this one."`
	Plain      bool        `group:"Difficulty" help:"Tell the network no difficulty, as in the paper."`

	Coverage amount `group:"Sampler cone" placeholder:"0.99" help:"The share of a real class that its cone holds. No sample lies outside the cone."`
	KappaMax amount `group:"Sampler cone" placeholder:"K" help:"The greatest concentration of a step. The default is no limit."`
	Beta     amount `group:"Sampler cone" placeholder:"4" help:"How sharply a step's concentration falls near the rim."`
	Lambda   amount `group:"Sampler cone" placeholder:"1" help:"The weight of the radius against the axis in the loss of the heads."`
}

func (sampleCommand) Help() string {
	return `Example:

    hsdiff sample model.safetensors -o new.npz --per-class 100
    hsdiff sample model.safetensors -o hard.npz --difficulty 0.8:1
    hsdiff sample model.safetensors -o people.npz --new-classes 1000 --per-class 20`
}

func (c sampleCommand) Run(j job) error {
	if err := checkNotInput(c.Output, c.Model, c.Embeddings, c.Labels); err != nil {
		return err
	}
	model, err := hsdiff.Open(c.Model)
	if err != nil {
		return err
	}
	missed := 0
	opts := hsdiff.SampleOptions{
		Difficulty: c.Difficulty, Toward: c.Toward, Plain: c.Plain, Missed: func(count int) { missed += count },
		Total: int(c.Total), PerClass: int(c.PerClass), Classes: c.Class, Sampler: c.Sampler, Steps: int(c.Steps),
		Guidance: c.Guidance, Seed: c.Seed, Shard: c.Shard, Progress: j.counter("sampling", "samples"), KappaScale: float64(c.KappaScale),
		Cone: hsdiff.ConeOptions{Coverage: float64(c.Coverage), KappaMax: float64(c.KappaMax), Beta: float64(c.Beta), Lambda: float64(c.Lambda)},
	}
	if err := c.setIdentities(j, &opts, model.Info()); err != nil {
		return err
	}
	written, err := model.SampleTo(j.ctx, c.Output, opts, dataset.WriteOptions{Force: c.Force})
	if err != nil {
		return err
	}
	if missed > 0 {
		j.say("%d samples missed --difficulty or --toward in every try, and their nearest tries are kept: a longer run of train helps.", missed)
	}
	j.wrote(c.Output, written, "samples")
	return nil
}
