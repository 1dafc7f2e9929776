package main

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hyperspherediff/hsdiff"
	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
)

// dataFlags say how to read a data set.
type dataFlags struct {
	Labels  string `group:"Data" placeholder:"FILE|COLUMN" help:"Where the labels are, or \"none\". The default is to look for them."`
	Vectors string `group:"Data" placeholder:"COLUMN|KEY" help:"Which array or columns hold the rows, if there is a choice."`
	SkipBad bool   `group:"Data" help:"Drop the rows that cannot be read, rather than stop."`
	Size    int    `group:"Data" placeholder:"PIXELS" help:"Resize and centre-crop images to this side."`
}

func (f dataFlags) options() dataset.Options {
	return dataset.Options{Labels: f.Labels, Vectors: f.Vectors, SkipBad: f.SkipBad, Size: f.Size}
}

// shapedLike brings images to the shape of those in the layout.
func shapedLike(opts dataset.Options, layout dataset.Layout) dataset.Options {
	opts.Height, opts.Width, opts.Channels = layout.Height, layout.Width, layout.Channels
	return opts
}

// rowsFor reads the rows that a model is asked about, of which there may be just one.
func (f dataFlags) rowsFor(layout dataset.Layout) dataset.Options {
	opts := shapedLike(f.options(), layout)
	opts.Dim = layout.Dim
	return opts
}

// load reads a data set and says how it was understood. An interrupt does not wait for it.
func (j job) load(path string, opts dataset.Options) (*dataset.Dataset, error) {
	if opts.Size != 0 && opts.Height != 0 && (opts.Size != opts.Height || opts.Size != opts.Width) {
		return nil, badinput.Errorf("--size %d is not that of the model's images, %d×%d: leave it out", opts.Size, opts.Width, opts.Height)
	}
	var data *dataset.Dataset
	loaded := make(chan error, 1)
	go func() {
		var err error
		data, err = dataset.Load(path, opts)
		loaded <- err
	}()
	select {
	case <-j.ctx.Done():
		return nil, j.ctx.Err()
	case err := <-loaded:
		if err != nil && isFile(path) && hsdiff.IsModel(path) {
			return nil, badinput.Errorf("%s is a model, and data is needed in its place: see --help for the order of the files", path)
		}
		if err != nil {
			return nil, err
		}
	}
	j.say("Read %s: %s (%v).", path, data.Summary(), data.Source)
	return data, nil
}

// loadLikeReal reads a second file by the real data's column names, or by as many of them as it has: samples are
// often saved in another format. A file of labels belongs to the real rows alone.
func (f dataFlags) loadLikeReal(j job, realPath, path, labels string, opts dataset.Options) (*dataset.Dataset, error) {
	column := f.Labels
	if isFile(column) || isFile(column[:max(0, strings.LastIndexByte(column, ':'))]) {
		column = ""
	}
	var errs []error
	for _, opts.Labels = range slices.Compact([]string{cmp.Or(labels, column), labels}) {
		for _, opts.Vectors = range slices.Compact([]string{f.Vectors, ""}) {
			data, err := j.load(path, opts)
			if err == nil {
				return data, nil
			}
			errs = append(errs, err)
		}
	}
	if filepath.Ext(path) == filepath.Ext(realPath) {
		return nil, errs[0]
	}
	return nil, errs[len(errs)-1]
}

func checkHoldout(path, labels string) error {
	if path == "" && labels != "" {
		return badinput.Errorf("there is no file to find --holdout-labels in: give --holdout, or leave it out")
	}
	return nil
}

// loadEmbeddings returns nil if no file is named.
func (j job) loadEmbeddings(path string, opts dataset.Options) (*dataset.Dataset, error) {
	switch {
	case path != "":
		return j.load(path, opts)
	case opts.Labels != "" || opts.Vectors != "":
		return nil, badinput.Errorf("there is no file to find those labels or vectors in: give --embeddings, or leave them out")
	}
	return nil, nil
}

// withoutSkipped keeps embeddings in step with the images, by dropping those of the images that were skipped.
func withoutSkipped(embeddings, images *dataset.Dataset) (*dataset.Dataset, error) {
	if embeddings == nil {
		return nil, nil
	}
	bad, skipped := embeddings.Source.SkippedRows, images.Source.SkippedRows
	total := embeddings.Len() + len(bad)
	if total != images.Len()+len(skipped) { // they may be of the good images alone
		skipped = nil
	}
	var kept []int
	place := 0
	for row := range total {
		_, isBad := slices.BinarySearch(bad, row)
		_, isSkipped := slices.BinarySearch(skipped, row)
		switch {
		case isBad && !isSkipped:
			return nil, badinput.Errorf("row %d (from 0) of --embeddings is bad, and its image needs one: mend it, or take both out", row)
		case isBad:
			continue
		case !isSkipped:
			kept = append(kept, place)
		}
		place++
	}
	if len(kept) == embeddings.Len() {
		return embeddings, nil
	}
	return embeddings.Select(kept), nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}
