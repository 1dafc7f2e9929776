package dataset

import (
	"image"
	"image/png"
	"maps"
	"slices"

	"github.com/hyperspherediff/hsdiff/internal/grid"
)

const (
	gridColumns = 16
	gridClasses = 40
	// gridLines are shared out when the classes are fewer, so that each may take several.
	gridLines = 16
)

// gridSink keeps the first images of the first classes that come, and draws them as one picture.
type gridSink struct {
	outputFile
	layout   Layout
	pictures map[int][]image.Image
}

func createGrid(out output) (sink, error) {
	file, err := createOutputFile(out.path, out.force)
	return &gridSink{file, out.Layout, map[int][]image.Image{}}, err
}

func (s *gridSink) perClass() int { return gridColumns * max(1, gridLines/max(1, len(s.pictures))) }

func (s *gridSink) write(batch *Dataset) error {
	for row := range batch.Len() {
		class := batch.Class(row)
		kept, seen := s.pictures[class]
		if seen && len(kept) < s.perClass() || !seen && len(s.pictures) < gridClasses {
			s.pictures[class] = append(kept, picture{batch.imageShape(), slices.Clone(batch.Image(row))}.image())
		}
	}
	return nil
}

func (s *gridSink) visible(class int) []image.Image {
	return s.pictures[class][:min(len(s.pictures[class]), s.perClass())]
}

func (s *gridSink) shown() int {
	total := 0
	for class := range s.pictures {
		total += len(s.visible(class))
	}
	return total
}

func (s *gridSink) commit() error {
	var g grid.Grid
	for _, class := range slices.Sorted(maps.Keys(s.pictures)) {
		label := ""
		if len(s.layout.Classes) > 0 {
			label = s.layout.Classes[class]
		}
		for line := range slices.Chunk(s.visible(class), gridColumns) {
			g.Rows = append(g.Rows, grid.Row{Label: label, Groups: [][]image.Image{line}})
			label = ""
		}
	}
	if err := png.Encode(s, g.Draw()); err != nil {
		return err
	}
	return s.outputFile.commit()
}
