package metrics

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hyperspherediff/hsdiff/dataset"
)

// withCatchAll returns two tight classes around the first two axes, and a third that lies anywhere.
func withCatchAll(seed uint64, perClass int) *dataset.Dataset {
	random := rand.New(rand.NewPCG(seed, 0))
	data := &dataset.Dataset{Layout: dataset.Layout{Dim: 12, Classes: []string{"a", "b", "other"}}}
	for row := range 3 * perClass {
		for range data.Dim {
			data.Vectors = append(data.Vectors, float32(0.2*random.NormFloat64()))
		}
		if data.Labels = append(data.Labels, int32(row%3)); row%3 < 2 {
			data.Vector(row)[row%3]++
		}
	}
	return data
}

func TestScreen(t *testing.T) {
	reals := withCatchAll(1, 300)
	screen, err := NewScreen(t.Context(), reals, nil)
	if err != nil {
		t.Fatal(err)
	}
	shares := func(samples *dataset.Dataset, fault Fault) (byClass [3]float64) {
		faults, err := screen.Faults(t.Context(), samples)
		if err != nil {
			t.Fatal(err)
		}
		for row := range faults {
			byClass[samples.Class(row)] += indicator(faults[row] == fault) / float64(samples.Counts()[samples.Class(row)])
		}
		return byClass
	}
	fresh := withCatchAll(2, 300)
	if passed := shares(fresh, ""); !(slices.Min(passed[:]) > 0.95) {
		t.Errorf("of new real rows, %v passed", passed)
	}
	for row, class := range fresh.Labels {
		fresh.Labels[row] = []int32{1, 0, 0}[class]
	}
	if caught := shares(fresh, Mislabelled); !(caught[1] > 0.95) {
		t.Errorf("of the rows of another class, %v were caught", caught[1])
	}
	copies := reals.Select([]int{0, 1, 2, 3, 4, 5})
	for i := range copies.Vectors {
		copies.Vectors[i] += float32(0.03 * math.Sin(float64(i)))
	}
	if caught := shares(copies, Copied); caught != [3]float64{1, 1, 1} {
		t.Errorf("of near-copies, %v were caught", caught)
	}
}
