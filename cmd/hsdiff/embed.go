package main

import (
	"cmp"
	"path/filepath"
	"reflect"

	"github.com/hyperspherediff/hsdiff"
	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/atomicfile"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
)

type embedCommand struct {
	Data          string `arg:"" help:"A file or folder of images."`
	Output        string `short:"o" required:"" placeholder:"OUT" help:"Where to write the vectors: .npz, .npy, .csv, .parquet or .jsonl."`
	SaveExtractor string `placeholder:"FILE" help:"Also write the trained CNN, a .safetensors file for --extractor."`
	Raw           bool   `help:"Keep the length of the features, rather than make unit vectors."`
	Seed          uint64 `placeholder:"N" help:"The seed of the CNN's training."`
	Force         bool   `help:"Replace the outputs if they exist."`
	extractorFlags
	dataFlags
}

func (embedCommand) Help() string {
	return `Vectors can be compared only if one extractor made them: save it, and give it with --extractor for other images.
--extractor also takes a model of images, and then gives the vectors that sample --embeddings renders.

Example:

    hsdiff embed photos -o photos.npz --save-extractor cnn.safetensors
    hsdiff embed faces -o faces.npz --extractor iresnet50.onnx --onnx-preset arcface`
}

// openAny also takes the extractor out of a model. It has forgotten which images it saw, which only eval needs to know.
func (c embedCommand) openAny() (*hsdiff.Extractor, error) {
	if !reflect.DeepEqual(c.extractorFlags, extractorFlags{Extractor: c.Extractor}) || !hsdiff.IsModel(c.Extractor) {
		return c.open()
	}
	model, err := hsdiff.Open(c.Extractor)
	if err != nil {
		return nil, err
	}
	if model.Extractor() == nil {
		return nil, badinput.Errorf("%s is a model of vectors, and has no extractor: give a model of images", c.Extractor)
	}
	return model.Extractor(), nil
}

func (c embedCommand) Run(j job) error {
	if err := c.checkOutputs(); err != nil {
		return err
	}
	extractor, err := c.openAny()
	if err != nil {
		return err
	}
	images, err := j.load(c.Data, withExtractor(c.options(), extractor))
	if err != nil {
		return err
	}
	if extractor == nil {
		opts := hsdiff.ExtractorOptions{Seed: c.Seed, Progress: j.counter("training the extractor", "steps")}
		if extractor, err = hsdiff.TrainExtractor(j.ctx, images, opts); err != nil {
			return err
		}
	}
	features, err := extractor.Embed(j.ctx, images, hsdiff.EmbedOptions{Raw: c.Raw, Progress: j.counter("embedding", "images")})
	if err != nil {
		return err
	}
	writer, err := dataset.Create(c.Output, features.Layout, features.Len(), dataset.WriteOptions{Force: c.Force})
	if err != nil {
		return err
	}
	defer writer.Abort()
	if err := writer.Write(features); err != nil {
		return err
	}
	if c.SaveExtractor != "" {
		if err := extractor.Save(c.SaveExtractor); err != nil {
			return err
		}
		j.say("Wrote %s: %s.", c.SaveExtractor, extractor.Name())
	}
	if err := writer.Close(); err != nil {
		return err
	}
	j.wrote(c.Output, hsdiff.Written{Rows: writer.Shown(), Note: writer.Note()}, "vectors from "+extractor.Name())
	return nil
}

// checkOutputs finds a wrong or unwritable output before the long work does.
func (c embedCommand) checkOutputs() error {
	if err := cmp.Or(checkNotInput(c.Output, c.Data, c.Labels, c.Extractor), checkNotInput(c.SaveExtractor, c.Data, c.Labels)); err != nil {
		return err
	}
	trial, err := dataset.Create(c.Output, dataset.Layout{Dim: 2}, 1, dataset.WriteOptions{Force: c.Force})
	if err != nil {
		return err
	}
	trial.Abort()
	switch {
	case c.SaveExtractor == "":
		return nil
	case c.Extractor != "":
		return badinput.Errorf("--save-extractor saves a CNN that this command trains, and with --extractor it trains none: give one of them")
	case filepath.Clean(c.SaveExtractor) == filepath.Clean(c.Output):
		return badinput.Errorf("-o and --save-extractor both name %s: give two names", c.Output)
	}
	file, err := atomicfile.CreateNew(c.SaveExtractor, c.Force)
	if err == nil {
		file.Abort()
	}
	return err
}
