// Package demo runs the main job from end to end on built-in images of clothes.
package demo

import (
	"cmp"
	"context"
	"errors"
	"image"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/hyperspherediff/hsdiff"
	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/atomicfile"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
	"github.com/hyperspherediff/hsdiff/internal/extractor"
	"github.com/hyperspherediff/hsdiff/internal/grid"
)

// The files that Run writes in its folder.
const (
	ModelFile  = "model.safetensors"
	GridFile   = "samples.png"
	ReportFile = "report.html"
)

const (
	shownPerClass    = 10
	animatedPerClass = 3
	// trainingShare of the time goes to training. The rest of the work is sized by the steps that this allowed.
	trainingShare = 0.9
)

// Options are the choices of Run.
type Options struct {
	// Time is about how long Run takes. The default is two minutes.
	Time time.Duration
	Seed uint64
	// Force replaces the files of an earlier run.
	Force bool
	// TrainProgress and then Progress, if set, are told how far the work is.
	TrainProgress func(hsdiff.TrainProgress)
	Progress      func(stage, units string, done, total int)
}

// Run trains a model on Data and judges its samples. It writes the model, a picture of real and generated images,
// and the report to the folder.
func Run(ctx context.Context, folder string, opts Options) (*hsdiff.Evaluation, error) {
	started := time.Now()
	// Train would refuse the last two as well, but would advise --resume, which the demo lacks.
	for _, name := range []string{ReportFile, GridFile, ModelFile, ModelFile + ".checkpoint"} {
		if err := atomicfile.CheckNew(filepath.Join(folder, name), opts.Force); err != nil {
			return nil, err
		}
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, badinput.Errorf("cannot write the demo: %w; give another folder with -o", err)
	}
	data, err := Data()
	if err != nil {
		return nil, err
	}
	model, err := hsdiff.Train(ctx, data, hsdiff.TrainOptions{
		Time: time.Duration(trainingShare * float64(cmp.Or(opts.Time, 2*time.Minute))), Started: started, Seed: opts.Seed,
		Output: filepath.Join(folder, ModelFile), Force: opts.Force, Progress: opts.TrainProgress,
	})
	if err != nil {
		return nil, err
	}
	samples, evaluation, err := judge(ctx, data, model, opts)
	if err != nil {
		return nil, err
	}
	page := hsdiff.ReportOptions{Title: "hsdiff on Fashion-MNIST", Real: "Fashion-MNIST", Generated: ModelFile}
	if page.Frames, err = model.Trajectory(ctx, hsdiff.SampleOptions{PerClass: animatedPerClass, Seed: opts.Seed}); err != nil {
		return nil, err
	}
	for _, check := range model.Info().Curve {
		page.Curve = append(page.Curve, hsdiff.LossPoint{Step: check.Step, Train: check.Training, HeldOut: check.HeldOut})
	}
	return evaluation, errors.Join(
		atomicfile.Write(filepath.Join(folder, GridFile), func(w io.Writer) error { return png.Encode(w, sideBySide(data, samples)) }),
		atomicfile.Write(filepath.Join(folder, ReportFile), func(w io.Writer) error { return evaluation.WriteReport(w, page) }),
	)
}

// judge draws samples and scores them, with less work after a shorter run.
func judge(ctx context.Context, data *dataset.Dataset, model *hsdiff.Model, opts Options) (*dataset.Dataset, *hsdiff.Evaluation, error) {
	steps := model.Info().Steps
	samples, err := model.Sample(ctx, hsdiff.SampleOptions{
		PerClass: min(max(steps/50, shownPerClass), 100), Seed: opts.Seed, Progress: opts.counter("sampling", "samples"),
	})
	if err != nil {
		return nil, nil, err
	}
	trained, _, err := model.Split(data)
	if err != nil {
		return nil, nil, err
	}
	extractor, err := hsdiff.TrainExtractor(ctx, data.Select(trained), hsdiff.ExtractorOptions{
		Steps: min(max(steps/10, 30), extractor.Steps(data)), Seed: opts.Seed, NoCache: true,
		Progress: opts.counter("training the extractor", "steps"),
	})
	if err != nil {
		return nil, nil, err
	}
	evaluation, err := hsdiff.Evaluate(ctx, data, samples, hsdiff.EvaluateOptions{Model: model, Extractor: extractor, Progress: opts.Progress})
	return samples, evaluation, err
}

func (o Options) counter(stage, units string) func(done, total int) {
	if o.Progress == nil {
		return nil
	}
	return func(done, total int) { o.Progress(stage, units, done, total) }
}

// sideBySide draws the first images of each class of both sets.
func sideBySide(training, generated *dataset.Dataset) image.Image {
	picture := grid.Grid{Titles: []string{"real", "generated"}}
	for _, class := range training.Classes {
		picture.Rows = append(picture.Rows, grid.Row{Label: class, Groups: make([][]image.Image, 2)})
	}
	for side, data := range []*dataset.Dataset{training, generated} {
		for row := range data.Len() {
			if group := &picture.Rows[data.Class(row)].Groups[side]; len(*group) < shownPerClass {
				*group = append(*group, grid.Picture(data.Image(row), data.Height, data.Width, data.Channels))
			}
		}
	}
	return picture.Draw()
}
