package metrics

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/hyperspherediff/hsdiff/dataset"
)

func compare(t *testing.T, reals, generated, holdout *dataset.Dataset) *Result {
	t.Helper()
	result, err := Compare(t.Context(), reals, generated, Options{Holdout: holdout})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 1)) }

// A world is a law of unit vectors: classes of uneven width, with a spectrum that decays.
type world struct{ dim, classes int }

func (w world) draw(rng *rand.Rand, rows int) *dataset.Dataset {
	set := &dataset.Dataset{Layout: dataset.Layout{Dim: w.dim}, Vectors: make([]float32, rows*w.dim)}
	for class := range w.classes {
		set.Classes = append(set.Classes, strconv.Itoa(class))
	}
	for i := range rows {
		class := rng.IntN(w.classes)
		set.Labels = append(set.Labels, int32(class))
		centre, width := seeded(-1-class), (0.5+0.1*float64(class%4))*math.Exp(0.2*rng.NormFloat64())
		for j := range w.dim {
			set.Vector(i)[j] = float32((centre.NormFloat64() + width*rng.NormFloat64()) / math.Sqrt(float64(j+3)))
		}
		setLength(set.Vector(i), 1)
	}
	return set
}

func lengthOf(x []float32) float64 {
	squares := 0.0
	for _, value := range x {
		squares += float64(value * value)
	}
	return math.Sqrt(squares)
}

func setLength(x []float32, length float64) {
	scale := float32(length / lengthOf(x))
	for j := range x {
		x[j] *= scale
	}
}

func clone(set *dataset.Dataset) *dataset.Dataset { return where(set, func(int) bool { return true }) }

func where(set *dataset.Dataset, keep func(row int) bool) *dataset.Dataset {
	var rows []int
	for row := range set.Len() {
		if keep(row) {
			rows = append(rows, row)
		}
	}
	return set.Select(rows)
}
