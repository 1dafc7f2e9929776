package hsdiff

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/rowset"
)

const (
	// A coordinate is constant if its range is below this share of the mean range of all.
	constantRange = 1e-5
	// Fewer rows than this can agree by chance, and are enough to rule out nearly every coordinate.
	constantRows = 20
)

// constant is a coordinate that has one value in every row, as the dead units of an embedding have. The shrunk
// covariance gives it noise, which standardising the samples would blow up.
type constant struct {
	Index int     `json:"index"`
	Value float64 `json:"value"`
}

func findConstants(data *dataset.Dataset, rows []int) (constants []constant) {
	if len(rows) < constantRows {
		return nil
	}
	first := data.Vector(rows[0])
	reach := make([]float64, data.Dim)
	for _, row := range rowset.Evenly(rows, constantRows) {
		for k, value := range data.Vector(row) {
			reach[k] = max(reach[k], math.Abs(float64(value-first[k])))
		}
	}
	limit := constantRange * floats.Sum(reach) / float64(data.Dim)
	for k, value := range first {
		varies := func(row int) bool { return math.Abs(float64(data.Vector(row)[k]-value)) >= limit }
		if reach[k] < limit && !slices.ContainsFunc(rows, varies) {
			constants = append(constants, constant{k, float64(value)})
		}
	}
	return constants
}

// pinConstants sets those of a vector, in units of scale, and stretches its other coordinates to keep its length.
func pinConstants(vector []float64, constants []constant, scale float64) {
	if len(constants) == 0 {
		return
	}
	room := floats.Dot(vector, vector)
	for _, c := range constants {
		vector[c.Index], room = 0, room-(c.Value/scale)*(c.Value/scale)
	}
	if free := floats.Dot(vector, vector); free > 0 && room > 0 {
		floats.Scale(math.Sqrt(room/free), vector)
	}
	for _, c := range constants {
		vector[c.Index] = c.Value / scale
	}
}
