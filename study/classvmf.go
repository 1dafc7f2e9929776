package study

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/rowset"
	"github.com/hyperspherediff/hsdiff/internal/seeded"
	"github.com/hyperspherediff/hsdiff/sphere"
	"github.com/hyperspherediff/hsdiff/vmf"
)

// A classFit is what one vMF law needs to know of a class.
type classFit struct {
	axis   []float64
	length float64
	// cosines sums count cosines, each of a row to the axis of the others. In-sample ones would make small classes too tight.
	cosines, count float64
}

// sampleClassVMF fits one vMF law to the directions of each class's rows, and draws from it at the class's mean length.
// Images are measured from their mean grey.
func sampleClassVMF(data *dataset.Dataset, rows []int, perClass int, seed uint64) *dataset.Dataset {
	grey := meanGrey(data, rows)
	var fits []classFit
	var cosines, count float64
	for _, members := range rowset.ByClass(data, rows) {
		fit := fitClass(data, members, grey)
		fits, cosines, count = append(fits, fit), cosines+fit.cosines, count+fit.count
	}
	pooled := cosines / max(count, 1) // counts as one more row of each class, so that a class of one row has a spread

	samples, row := &dataset.Dataset{Layout: data.Layout}, make([]float64, data.Dim)
	for class, fit := range fits {
		const tightest = 1 - 1e-6
		kappa := vmf.Concentration(data.Dim, min(max((fit.cosines+pooled)/(fit.count+1), 0), tightest))
		for i := range perClass {
			for _, value := range vmf.Rand(row, fit.axis, kappa, seeded.Stream(seed, forClassVMF, class, i)) {
				if value *= fit.length; data.IsImages() {
					samples.Pixels = append(samples.Pixels, uint8(math.Round(min(max(value+grey, 0), 255))))
				} else {
					samples.Vectors = append(samples.Vectors, float32(value))
				}
			}
			if data.Labels != nil {
				samples.Labels = append(samples.Labels, int32(class))
			}
		}
	}
	return samples
}

func meanGrey(data *dataset.Dataset, rows []int) float64 {
	if !data.IsImages() {
		return 0
	}
	sum := 0
	for _, row := range rows {
		for _, value := range data.Image(row) {
			sum += int(value)
		}
	}
	return float64(sum) / float64(len(rows)*data.Dim)
}

func fitClass(data *dataset.Dataset, members []int, grey float64) classFit {
	x := make([]float64, data.Dim)
	direction := func(row int) (length float64) {
		if data.IsImages() {
			for i, value := range data.Image(row) {
				x[i] = float64(value) - grey
			}
		} else {
			for i, value := range data.Vector(row) {
				x[i] = float64(value)
			}
		}
		return sphere.Normalize(x)
	}
	fit := classFit{axis: make([]float64, data.Dim)}
	for _, row := range members {
		fit.length += direction(row) / float64(len(members))
		floats.Add(fit.axis, x)
	}
	squares := floats.Dot(fit.axis, fit.axis)
	for _, row := range members {
		direction(row)
		// With S the sum of all directions, the others' is S − x.
		const cancelled = 1e-9
		along := floats.Dot(x, fit.axis)
		if others := squares - 2*along + 1; others > cancelled {
			fit.cosines, fit.count = fit.cosines+(along-1)/math.Sqrt(others), fit.count+1
		}
	}
	sphere.Normalize(fit.axis)
	return fit
}
