package dense

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"
)

func normal(rng *rand.Rand, rows, cols int) Matrix {
	m := New(rows, cols)
	for i := range m.Data {
		m.Data[i] = rng.NormFloat64()
	}
	return m
}

func (m Matrix) gonum() *mat.Dense { return mat.NewDense(m.Rows, m.Cols, m.Data) }

func source(t *rapid.T) *rand.Rand { return rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)) }

func TestProductAndNuclearNormMatchGonum(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rng := source(t)
		cols := 1 + rng.IntN([]int{9, 2 * stretch}[rng.IntN(2)])
		a, b := normal(rng, 1+rng.IntN(60), cols), normal(rng, 1+rng.IntN(60), cols)
		var want mat.Dense
		want.Mul(a.gonum(), b.gonum().T())
		if !mat.EqualApprox(Product(a, b).gonum(), &want, 1e-11) {
			t.Fatal("the products differ")
		}
		var svd mat.SVD
		svd.Factorize(&want, mat.SVDNone)
		if got, sum := NuclearNorm(a, b), floats.Sum(svd.Values(nil)); !(math.Abs(got-sum) <= 1e-7*sum) {
			t.Fatalf("nuclear norm %v, want %v", got, sum)
		}
	})
}

func TestRootFindsTheRank(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rng := source(t)
		a := normal(rng, 1+rng.IntN(70), 1+rng.IntN(70))
		gram := New(a.Rows, a.Rows)
		AddGram(gram, a)
		root := Root(gram)
		// Rounding may leave one or two rows of no weight.
		if rank := min(a.Rows, a.Cols); root.Rows < rank || root.Rows > rank+2 {
			t.Fatalf("%d rows for rank %d", root.Rows, rank)
		}
		columns := root.Transposed(root.Cols)
		if !floats.EqualApprox(Product(columns, columns).Data, Product(a, a).Data, 1e-10) {
			t.Fatal("fᵀf differs from the matrix")
		}
	})
}

func TestVectorLoops(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rng := source(t)
		n := 1 + rng.IntN(100)
		dots, halves, limits := make([]float32, n), make([]float32, n), make([]float32, n)
		squares := 0.0
		for j := range dots {
			dots[j], halves[j], limits[j] = float32(rng.IntN(9)), float32(rng.IntN(9)), float32(rng.IntN(9))
			squares += math.Pow(float64(dots[j]-halves[j]), 2)
		}
		if got := SquaredDistance(dots, halves); got != squares {
			t.Fatalf("squared distance %v, want %v", got, squares)
		}
		dots[rng.IntN(n)] = float32(math.NaN())
		from := rng.IntN(n + 1)
		want := from
		for want < n && 12+halves[want]-dots[want] > max(5, limits[want]) {
			want++
		}
		if got := NextWithin(from, dots, halves, limits, 12, 5); got != want {
			t.Fatalf("stopped at %d, want %d", got, want)
		}
	})
}
