package hsdiff

import (
	"context"
	"fmt"
	"image"
	"image/png"
	"io"
	"path/filepath"
	"strings"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/atomicfile"
	"github.com/hyperspherediff/hsdiff/internal/grid"
)

// films are the formats that show frames in their order, by the ending of the name.
var films = map[string]func(io.Writer, []image.Image) error{
	".gif": grid.WriteGIF,
	".png": func(w io.Writer, frames []image.Image) error {
		return png.Encode(w, grid.Grid{Rows: []grid.Row{{Groups: [][]image.Image{frames}}}}.Draw())
	},
}

// InterpolateTo is Interpolate that also writes the frames: images as a strip (.png) or a film (.gif), and any rows in
// the other formats of dataset.Create.
func (m *Model) InterpolateTo(ctx context.Context, path string, from, to *dataset.Dataset, opts InterpolateOptions, write dataset.WriteOptions) (*Interpolation, Written, error) {
	w, err := m.newWalk(from, to, opts)
	if err != nil {
		return nil, Written{}, err
	}
	save, abort, err := createFrames(path, w.layout, w.opts.Frames, write)
	if err != nil {
		return nil, Written{}, err
	}
	defer abort()
	result, err := w.run(ctx)
	if err != nil {
		return nil, Written{}, err
	}
	written, err := save(result.Frames)
	return result, written, err
}

// createFrames starts the output before any work.
func createFrames(path string, layout dataset.Layout, count int, write dataset.WriteOptions) (save func(*dataset.Dataset) (Written, error), abort func(), err error) {
	encode := films[strings.ToLower(filepath.Ext(path))]
	if encode == nil || !layout.IsImages() {
		writer, err := dataset.Create(path, layout, count, write)
		return func(frames *dataset.Dataset) (Written, error) {
			if err := writer.Write(frames); err != nil {
				return Written{}, err
			}
			return closeOutput(writer)
		}, writer.Abort, err
	}
	file, err := atomicfile.CreateNew(path, write.Force)
	return func(frames *dataset.Dataset) (Written, error) {
		pictures := make([]image.Image, count)
		for i := range pictures {
			pictures[i] = grid.Picture(frames.Image(i), layout.Height, layout.Width, layout.Channels)
		}
		if err := encode(file, pictures); err != nil {
			return Written{}, fmt.Errorf("cannot write %s: %w", path, err)
		}
		return Written{Rows: count}, file.Commit()
	}, file.Abort, err
}
