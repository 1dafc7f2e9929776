package hsdiff

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hyperspherediff/hsdiff/internal/fewshot"
	"github.com/hyperspherediff/hsdiff/internal/gaussian"
	"github.com/hyperspherediff/hsdiff/sphere"
)

// fewShot moves the samples of the classes that have fewer rows than a vector has values.
type fewShot struct {
	*fewshot.Classes
	// axes holds the model's axis of each such class, and nil for the others.
	axes      [][]float64
	constants []constant
}

// newFewShot returns nil if no sample is to be moved. Samples of a given difficulty stay where they were asked to be.
func (a *augmenter) newFewShot(members [][]int) *fewShot {
	if a.data.IsImages() || a.opts.Difficulty != (Band{}) {
		return nil
	}
	few, wanted := &fewShot{axes: make([][]float64, len(members)), constants: a.model.record.Encoding.Constants}, make([]bool, len(members))
	for class, count := range a.counts {
		place := a.modelClass[class]
		if wanted[class] = count < a.target && max(count, a.model.record.Data.Counts[place]) < a.data.Dim; wanted[class] {
			few.axes[class] = a.model.cones.axis(place)
		}
	}
	if !slices.Contains(wanted, true) {
		return nil
	}
	few.Classes = fewshot.Fit(gaussian.Rows{
		Dim: a.data.Dim, Members: members, Read: func(dst []float64, row int) { encoding{}.direction(dst, a.data, row) },
	}, wanted)
	return few
}

func (f *fewShot) moves(class int) bool { return f != nil && f.axes[class] != nil }

// place keeps a sample's length, its constant coordinates, and the way that it turns from the model's axis.
func (f *fewShot) place(sample []float32, id sampleID) {
	offset, axis := converted[float64](sample), f.axes[id.class]
	length := sphere.Normalize(offset)
	floats.AddScaled(offset, -floats.Dot(offset, axis), axis)
	f.Place(offset, id.class, id.number)
	sphere.Normalize(offset)
	floats.Scale(length, offset)
	pinConstants(offset, f.constants, 1)
	convert(sample, offset)
}
