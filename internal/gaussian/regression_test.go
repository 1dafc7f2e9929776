package gaussian

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// linearPairs returns rows that are 3 plus twice the first values of their embedding, plus noise of deviation 0.5.
func linearPairs(seed uint64, count, dim, embeddingDim int) Pairs {
	return Pairs{count, dim, embeddingDim, func(dst []float64, i int) []float32 {
		random, embedding := rand.New(rand.NewPCG(seed, uint64(i))), make([]float32, embeddingDim)
		for k := range embedding {
			embedding[k] = float32(1 + random.NormFloat64())
		}
		for k := range dst {
			dst[k] = 3 + 2*float64(embedding[k]) + 0.5*random.NormFloat64()
		}
		return embedding
	}}
}

func TestRegressionFindsALinearMap(t *testing.T) {
	pairs := linearPairs(1, 3000, 5, 8)
	r, got := FitRegression(pairs), make([]float64, 5)
	r.Predict(got, r.Code([]float32{2, 0, 1, 1, 1, 5, 1, 1}))
	slope := 2 / (1 + ridge)
	if want := []float64{5 + slope, 5 - slope, 5, 5, 5}; !floats.EqualApprox(got, want, 0.1) {
		t.Errorf("predicted %v, want %v", got, want)
	}
	around, lastError := (&Model{Dim: 4}).Around(r, pairs, 4)
	within := 0.25 + (2-slope)*(2-slope)
	if !(math.Abs(around.Variance()-within) < 0.02 && math.Abs(lastError-within) < 0.03 && math.Abs(float64(around.Total[0])-4.25) < 0.6) {
		t.Errorf("variances %v and %v, want %v; in all %v, want about 4.25", around.Variance(), lastError, within, around.Total[0])
	}
}

// With a value of the code for every four rows, the rows that were fitted lie a third nearer than new ones.
func TestResidualsAreThoseOfNewRows(t *testing.T) {
	pairs, fresh := linearPairs(1, 160, 30, 40), linearPairs(2, 500, 30, 40)
	r, row, mean, want := FitRegression(pairs), make([]float64, 30), make([]float64, 30), 0.0
	for i := range fresh.Count {
		r.Predict(mean, r.Code(fresh.Read(row, i)))
		want += math.Pow(floats.Distance(row, mean, 2), 2) / float64(30*fresh.Count)
	}
	if around, _ := (&Model{Dim: 30}).Around(r, pairs, 30); !(math.Abs(around.Variance()/want-1) < 0.1) {
		t.Errorf("the variance is %v, and that of new rows %v", around.Variance(), want)
	}
}
