package gaussian

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestEigenDecomposesAsGonumDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for _, n := range []int{1, 2, 3, 10, 70} {
		for _, rows := range []int{1, n/2 + 1, 3 * n} {
			for _, grading := range []float64{0, 0.9, 1, 1.1} {
				x := mat.NewDense(n, rows, nil)
				x.Apply(func(i, _ int, _ float64) float64 { return random.NormFloat64() * math.Pow(grading, float64(i)) }, x)
				var moment mat.SymDense
				moment.SymOuterK(1, x)
				var want mat.EigenSym
				want.Factorize(&moment, true)
				values, vectors := eigen(mat.DenseCopyOf(&moment).RawMatrix().Data, n)

				basis := mat.NewDense(n, n, nil)
				basis.Apply(func(k, i int, _ float64) float64 { return float64(vectors[k*n+i]) }, basis)
				var rebuilt, gram mat.Dense
				rebuilt.Product(basis.T(), mat.NewDiagDense(n, values), basis)
				gram.Mul(basis, basis.T())
				if !mat.EqualApprox(&rebuilt, &moment, 1e-6*values[0]) || math.Abs(math.Pow(mat.Norm(&gram, 2), 2)-float64(n)) > 1e-4 {
					t.Errorf("n %d, %d rows, grading %v: the basis is not orthonormal, or does not rebuild the matrix", n, rows, grading)
				}
				for k, value := range values {
					if math.Abs(value-want.RawValues()[n-1-k]) > 1e-12*values[0] {
						t.Errorf("n %d, %d rows, grading %v: value %d is %v, want %v", n, rows, grading, k, value, want.RawValues()[n-1-k])
					}
				}
			}
		}
	}
}
