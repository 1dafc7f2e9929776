// Package demo runs the main job from end to end on built-in images of clothes.
package demo

import (
	"cmp"
	"context"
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
	"github.com/hyperspherediff/hsdiff/internal/grid"
)

// The files that Run writes in its folder.
const (
	ModelFile = "model.safetensors"
	GridFile  = "samples.png"
)

const shownPerClass = 10

// Options are the choices of Run.
type Options struct {
	// Time is how long to train. The default is two minutes.
	Time time.Duration
	Seed uint64
	// Force replaces the files of an earlier run.
	Force         bool
	TrainProgress func(hsdiff.TrainProgress)
}

// Run trains a model on Data, and writes it to the folder with a picture of real and generated images.
func Run(ctx context.Context, folder string, opts Options) error {
	if err := atomicfile.CheckNew(filepath.Join(folder, GridFile), opts.Force); err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return badinput.Errorf("cannot write the demo: %w; give another folder with -o", err)
	}
	data, err := Data()
	if err != nil {
		return err
	}
	model, err := hsdiff.Train(ctx, data, hsdiff.TrainOptions{
		Time: cmp.Or(opts.Time, 2*time.Minute), Seed: opts.Seed,
		Output: filepath.Join(folder, ModelFile), Force: opts.Force, Progress: opts.TrainProgress,
	})
	if err != nil {
		return err
	}
	samples, err := model.Sample(ctx, hsdiff.SampleOptions{PerClass: shownPerClass, Seed: opts.Seed})
	if err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(folder, GridFile), func(w io.Writer) error { return png.Encode(w, sideBySide(data, samples)) })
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
