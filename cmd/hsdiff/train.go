package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hyperspherediff/hsdiff"
	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
)

type trainCommand struct {
	Data   string `arg:"" help:"A file or folder of vectors or images."`
	Output string `short:"o" required:"" placeholder:"MODEL" help:"The model to write, a .safetensors file."`
	Resume bool   `help:"Go on with the unfinished run of this model, or train the finished model further."`
	Force  bool   `help:"Replace the model if it exists."`
	NoMPI  bool   `name:"no-mpi" help:"Under mpirun or srun, train a model of this process's own, and not one with the other ranks."`
	trainFlags
	Embeddings       string `group:"Training" placeholder:"FILE" help:"Your own embedding of each image, in the same order. The default is the extractor's features."`
	EmbeddingVectors string `group:"Training" placeholder:"COLUMN|KEY" help:"--vectors for that file."`
	NoMixture        bool   `group:"Training" help:"Put no vMF mixture under the network, even for sharp data of up to 7 values."`
	extractorFlags
	dataFlags
}

// trainFlags are the settings of a training run.
type trainFlags struct {
	Time         span     `group:"Training" placeholder:"10m" help:"End within this time, loading included. The default is 10m."`
	Steps        positive `group:"Training" placeholder:"N" help:"Train up to this step in place of --time, for a result that repeats exactly."`
	Seed         uint64   `group:"Training" placeholder:"N" help:"The seed of all randomness."`
	Process      string   `group:"Training" placeholder:"NAME" help:"The noise: vmf, hybrid, angular, brownian or gaussian. The default is hybrid, or vmf if all rows have one length."`
	Loss         string   `group:"Training" placeholder:"NAME" help:"The loss: mse (the default), cosine or geodesic."`
	Schedule     string   `group:"Training" placeholder:"NAME" help:"The noise levels: calibrated (the default), or the ablations cot and constant."`
	Condition    string   `group:"Training" placeholder:"NAME" help:"What the network is told of an image: class (the default), or embedding, for sample's --new-classes and --embeddings."`
	Preset       string   `group:"Training" placeholder:"NAME" help:"The size of the network: small, medium or large, of which the default follows --time; or paper, for the settings of App. H."`
	BatchSize    positive `group:"Training" placeholder:"N" help:"Rows in each step."`
	LearningRate float64  `group:"Training" placeholder:"RATE" help:"The peak learning rate."`
}

func (f trainFlags) options(j job) hsdiff.TrainOptions {
	return hsdiff.TrainOptions{
		Time: time.Duration(f.Time), Started: j.started, Steps: int(f.Steps), Seed: f.Seed,
		Process: f.Process, Loss: f.Loss, Schedule: f.Schedule, Condition: f.Condition,
		Preset: f.Preset, BatchSize: int(f.BatchSize), LearningRate: f.LearningRate,
		Progress: j.trainProgress, ExtractorProgress: j.percentage("measuring difficulty"),
	}
}

// reading returns how to read the data to train on.
func (f trainFlags) reading(data dataFlags) dataset.Options {
	opts := data.options()
	if f.Preset == "paper" && opts.Size == 0 {
		opts.Height, opts.Width = hsdiff.PaperImageSize, hsdiff.PaperImageSize
	}
	return opts
}

func (trainCommand) Help() string {
	return `A tenth of the rows are held out, and the model keeps the weights that did best on those. Ctrl-C saves a usable model.

Example:

    hsdiff train faces.npz -o model.safetensors --time 5m`
}

func (c trainCommand) Run(j job) error {
	if c.Output == "" { // which the library would take to mean that no file is wanted
		return badinput.Errorf("the model has no name: give one with -o, such as model.safetensors")
	}
	opts := c.trainFlags.options(j)
	opts.Output, opts.Resume, opts.Force, opts.Cluster = c.Output, c.Resume, c.Force, j.cluster
	opts.EmbeddingProgress, opts.NoMixture = j.percentage("learning embeddings"), c.NoMixture
	if err := opts.Validate(); err != nil {
		return err
	}
	var err error
	if opts.Extractor, err = c.open(); err != nil {
		return err
	}
	if opts.Embeddings, err = j.loadEmbeddings(c.Embeddings, dataset.Options{Vectors: c.EmbeddingVectors, SkipBad: c.SkipBad}); err != nil {
		return err
	}
	data, err := j.load(c.Data, c.reading(c.dataFlags))
	if err != nil {
		return err
	}
	if opts.Embeddings, err = withoutSkipped(opts.Embeddings, data); err != nil {
		return err
	}
	model, err := hsdiff.Train(j.ctx, data, opts)
	if model != nil {
		j.say("Wrote %s: %s.", c.Output, describeTraining(model.Info()))
		if errors.Is(err, context.Canceled) {
			j.say("The model is usable. Run the command again with --resume to finish it.")
		}
	}
	return err
}

func (j job) trainProgress(p hsdiff.TrainProgress) {
	j.progress("training", p.Step, "steps", p.Done, fmt.Sprintf("held-out loss %.4f", p.HeldOutLoss))
}
