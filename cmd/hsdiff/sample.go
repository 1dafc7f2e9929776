package main

import (
	"github.com/hyperspherediff/hsdiff"
	"github.com/hyperspherediff/hsdiff/dataset"
)

type sampleCommand struct {
	Model    string   `arg:"" help:"A model that train wrote."`
	Output   string   `short:"o" required:"" placeholder:"OUT" help:"Where to write: .npz, .npy, .csv, .parquet, .jsonl, .png (a grid) or a folder."`
	Total    positive `short:"n" placeholder:"TOTAL" help:"Samples in all, shared evenly among the classes."`
	PerClass positive `placeholder:"N" help:"Samples of each class. The default is 10, or 100 if there are no classes."`
	Class    []string `placeholder:"A,B" help:"Draw only these classes. Write \\, for a comma in a name."`
	Sampler  string   `placeholder:"NAME" help:"The sampler: flow."`
	Steps    positive `placeholder:"N" help:"Network calls for each sample. The default is 16."`
	Guidance float64  `placeholder:"W" help:"Above 0, makes samples more typical of their class and less varied."`
	Seed     uint64   `placeholder:"N" help:"The seed of all randomness."`
	Force    bool     `help:"Replace the output if it exists."`
}

func (sampleCommand) Help() string {
	return `Example:

    hsdiff sample model.safetensors -o new.npz --per-class 100`
}

func (c sampleCommand) Run(j job) error {
	model, err := hsdiff.Open(c.Model)
	if err != nil {
		return err
	}
	opts := hsdiff.SampleOptions{
		Total: int(c.Total), PerClass: int(c.PerClass), Classes: c.Class, Sampler: c.Sampler, Steps: int(c.Steps),
		Guidance: c.Guidance, Seed: c.Seed, Progress: j.counter("sampling", "samples"),
	}
	count, err := model.Count(opts)
	if err != nil {
		return err
	}
	writer, err := dataset.Create(c.Output, model.Info().Layout, count, dataset.WriteOptions{Force: c.Force})
	if err != nil {
		return err
	}
	defer writer.Abort()
	if err := model.Stream(j.ctx, opts, writer.Write); err != nil {
		return err
	}
	return j.commit(writer, c.Output, "samples")
}

// commit finishes an output and says what it holds.
func (j job) commit(writer *dataset.Writer, path, rows string) error {
	if err := writer.Close(); err != nil {
		return err
	}
	j.say("Wrote %s: %d %s.", path, writer.Shown(), rows)
	if note := writer.Note(); note != "" {
		j.say("%s", note)
	}
	return nil
}
