package dense

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/gonum"
)

const epsilon = 0x1p-52

// Root returns a matrix f with fᵀf = s and one row for each unit of the rank of s, by Cholesky's method with pivoting.
// s is positive semi-definite; only its lower triangle is read.
func Root(s Matrix) Matrix {
	n := s.Rows
	factor := New(n, n)
	left := make([]float64, n) // the diagonal of s that the factor does not explain yet
	for i := range left {
		left[i] = s.Row(i)[i]
	}
	taken := make([]bool, n)
	negligible := float64(n) * epsilon * floats.Max(left) // as in LAPACK's dpstrf
	rank := 0
	for ; rank < n; rank++ {
		pivot := floats.MaxIdx(left)
		if left[pivot] <= negligible {
			break
		}
		root, pivotRow := math.Sqrt(left[pivot]), factor.Row(pivot)
		pivotRow[rank], left[pivot], taken[pivot] = root, 0, true
		for i := range n {
			if taken[i] {
				continue
			}
			row := factor.Row(i)
			row[rank] = (s.Row(max(i, pivot))[min(i, pivot)] - floats.Dot(row[:rank], pivotRow[:rank])) / root
			left[i] -= row[rank] * row[rank]
		}
	}
	return factor.Transposed(rank)
}

// NuclearNorm returns the sum of the singular values of a·bᵀ.
func NuclearNorm(a, b Matrix) float64 {
	if a.Rows > b.Rows {
		a, b = b, a
	}
	if a.Rows == 0 {
		return 0
	}
	gram := New(a.Rows, a.Rows)
	AddGram(gram, Product(a, b))
	squares, offDiagonal := tridiagonalise(gram)
	if !(gonum.Implementation{}).Dsterf(len(squares), squares, offDiagonal) {
		return math.NaN()
	}
	// The square root would turn the rounding error of each zero eigenvalue into 1e-8.
	negligible, sum := 2*epsilon*floats.Max(squares), 0.0
	for _, square := range squares {
		if square > negligible {
			sum += math.Sqrt(square)
		}
	}
	return sum
}

// tridiagonalise reduces the lower triangle of s, which it destroys, by Householder reflections from the last row up
// (Golub and Van Loan, Algorithm 8.3.1). Memory sets its speed, so one sweep over s both applies the last
// reflection, s −= v·wᵀ + w·vᵀ, and multiplies s by the next one's vector u.
func tridiagonalise(s Matrix) (diagonal, offDiagonal []float64) {
	n := s.Rows
	diagonal, offDiagonal = make([]float64, n), make([]float64, n-1)
	work := New(4, n)
	v, w, u, p := work.Row(0), work.Row(1), work.Row(2), work.Row(3)
	for m := n - 1; ; m-- {
		for j, value := range s.Row(m)[:m+1] {
			u[j] = value - v[m]*w[j] - w[m]*v[j]
		}
		diagonal[m] = u[m]
		if m == 0 {
			return diagonal, offDiagonal
		}
		var tau float64
		offDiagonal[m-1], tau = gonum.Implementation{}.Dlarfg(m, u[m-1], u[:m-1], 1)
		u[m-1] = 1
		for i := range m {
			row := s.Row(i)
			row[i] -= 2 * v[i] * w[i]
			p[i] = row[i]*u[i] + sweep(row[:i], v, w, u, p, v[i], w[i], u[i])
		}
		floats.Scale(tau, p[:m])
		floats.AddScaled(p[:m], -tau/2*floats.Dot(p[:m], u[:m]), u[:m])
		v, w, u, p = u, p, v, w
	}
}
