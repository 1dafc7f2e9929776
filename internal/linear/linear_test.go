package linear

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/hyperspherediff/hsdiff/dataset"
)

func TestScores(t *testing.T) {
	truth, predicted := []int32{0, 0, 0, 0, 1, 1}, []int32{0, 0, 0, 1, 1, 2}
	// Recalls are 3/4 and 1/2, and F1 scores 6/7 and 1/2. Class 2 has no true row, so it has no score.
	if got := Score(truth, predicted); !(math.Abs(got.BalancedAccuracy-0.625)+math.Abs(got.MacroF1-19.0/28) < 1e-12) {
		t.Errorf("got %+v", got)
	}
	if got, want := ChanceDifference(truth, predicted, truth), math.Sqrt(1.0/16+1.0/4)/2; !(math.Abs(got-want) < 1e-12) {
		t.Errorf("the chance difference is %v, want %v", got, want)
	}
}

// For unit Gaussians 2 apart, Bayes's boundary is midway, or log(9) / 2 further if one class is 9 times the other.
func TestFitFindsBayesBoundary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	data := &dataset.Dataset{Layout: dataset.Layout{Dim: 2, Classes: []string{"common", "rare"}}}
	for row := range 10_000 {
		class := int32(row / 9000)
		data.Vectors = append(data.Vectors, float32(random.NormFloat64())+float32(2*class-1), 50+float32(random.NormFloat64()))
		data.Labels = append(data.Labels, class)
	}
	for balanced, boundary := range map[bool]float32{true: 0, false: float32(math.Log(9) / 2)} {
		c, err := Fit(t.Context(), data, balanced, 0)
		if err != nil {
			t.Fatal(err)
		}
		if got := c.Predict(&dataset.Dataset{Layout: data.Layout, Vectors: []float32{boundary - 0.1, 50, boundary + 0.1, 50}}); got[0] != 0 || got[1] != 1 {
			t.Errorf("balanced %v: either side of %v got the classes %v", balanced, boundary, got)
		}
	}
}
