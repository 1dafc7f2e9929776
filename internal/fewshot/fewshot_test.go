package fewshot

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/hyperspherediff/hsdiff/internal/gaussian"
)

// Classes come in close pairs, far from the other pairs, and the second of each has three rows.
func TestShrunkMeansAreNearerTheTruth(t *testing.T) {
	const dim, classes = 200, 2 * groupSize
	random := rand.New(rand.NewPCG(1, 2))
	around := func(centre []float64, spread float64) []float64 {
		row := make([]float64, dim)
		for i := range row {
			row[i] = centre[i] + spread*random.NormFloat64()
		}
		return row
	}
	var truth, table [][]float64
	members, wanted := make([][]int, classes), make([]bool, classes)
	for class := range classes {
		if wanted[class] = class%2 == 1; wanted[class] {
			truth = append(truth, around(truth[class-1], 0.5))
		} else {
			truth = append(truth, around(make([]float64, dim), 3))
		}
		for range []int{100, 3}[class%2] {
			members[class], table = append(members[class], len(table)), append(table, around(truth[class], 1))
		}
	}
	c := Fit(gaussian.Rows{Dim: dim, Members: members, Read: func(dst []float64, row int) { copy(dst, table[row]) }}, wanted)
	var plain, shrunk float64
	for class := 1; class < classes; class += 2 {
		centre := make([]float64, dim) // of samples that the generator adds nothing to
		for number := range 3 {
			sample := make([]float64, dim)
			c.Place(sample, class, number)
			floats.AddScaled(centre, 1.0/3, sample)
		}
		plain += math.Pow(floats.Distance(c.means[class], truth[class], 2), 2)
		shrunk += math.Pow(floats.Distance(centre, truth[class], 2), 2)
	}
	// Told the pairs and their spread, Bayes's rule would leave 0.25 / (0.25 + 1/3) = 0.43 of the error.
	if !(shrunk < 0.65*plain) {
		t.Errorf("shrinking left %.2f of the squared error", shrunk/plain)
	}
}
