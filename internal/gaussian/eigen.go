package gaussian

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/gonum"
	"gonum.org/v1/gonum/mat"
)

const (
	roundoff    = 0x1p-53
	leastNormal = 0x1p-1022
)

var lapack gonum.Implementation

// eigen returns the eigenvalues of a positive semi-definite matrix, greatest first, and its eigenvectors as rows.
// It destroys the matrix. The method and the result are those of mat.EigenSym, which keeps the vectors as columns
// and so misses the cache at every value that it rotates.
func eigen(matrix []float64, n int) (values []float64, vectors []float32) {
	t := tridiagonal{diagonal: make([]float64, n), beside: make([]float64, n-1), sweepsLeft: 30 * n}
	scales, work := make([]float64, n-1), make([]float64, 1)
	lapack.Dsytrd(blas.Upper, n, matrix, n, t.diagonal, t.beside, scales, work, -1) // asks how much room it needs
	work = make([]float64, max(int(work[0]), n))
	lapack.Dsytrd(blas.Upper, n, matrix, n, t.diagonal, t.beside, scales, work, len(work))
	lapack.Dorgtr(blas.Upper, n, matrix, n, scales, work, len(work))
	t.vectors = mat.DenseCopyOf(mat.NewDense(n, n, matrix).T())
	t.diagonalise()

	order := make([]int, n)
	for k := range order {
		order[k] = k
	}
	for k := range order {
		least := k + floats.MinIdx(t.diagonal[k:])
		t.diagonal[k], t.diagonal[least], order[k], order[least] = t.diagonal[least], t.diagonal[k], order[least], order[k]
	}
	for k := n - 1; k >= 0; k-- {
		values = append(values, max(t.diagonal[k], 0))
		for _, value := range t.vectors.RawRowView(order[k]) {
			vectors = append(vectors, float32(value))
		}
	}
	return values, vectors
}

// tridiagonal is a symmetric matrix in the basis given by the rows of vectors.
type tridiagonal struct {
	diagonal, beside []float64
	vectors          *mat.Dense
	sweepsLeft       int
}

// link returns the entry that joins two neighbouring rows.
func (t *tridiagonal) link(i, j int) *float64 { return &t.beside[min(i, j)] }

// blockEnd returns the last row, from one toward a limit, that is joined to it by more than rounding error.
func (t *tridiagonal) blockEnd(from, limit, way int) int {
	for ; from != limit; from += way {
		link := t.link(from, from+way)
		if *link**link <= roundoff*roundoff*math.Abs(t.diagonal[from]*t.diagonal[from+way])+leastNormal {
			*link = 0
			break
		}
	}
	return from
}

// diagonalise takes the eigenvalues of each block from its smaller end, which keeps the small ones accurate.
func (t *tridiagonal) diagonalise() {
	for next := 0; next < len(t.diagonal); {
		near, last, way := next, t.blockEnd(next, len(t.diagonal)-1, 1), 1
		next = last + 1
		if math.Abs(t.diagonal[last]) < math.Abs(t.diagonal[near]) {
			near, last, way = last, near, -1
		}
		for (last-near)*way > 0 {
			switch far := t.blockEnd(near, last, way); far {
			case near:
				near += way
			case near + way:
				i := min(near, far)
				var cos, sin float64
				t.diagonal[i], t.diagonal[i+1], cos, sin = lapack.Dlaev2(t.diagonal[i], t.beside[i], t.diagonal[i+1])
				t.rotate(i, i+1, cos, sin)
				near += 2 * way
			default:
				t.sweep(near, far, way)
			}
		}
	}
}

// sweep is one implicit QR step with Wilkinson's shift (Golub and Van Loan, Algorithm 8.3.2), from far to near.
func (t *tridiagonal) sweep(near, far, way int) {
	if t.sweepsLeft--; t.sweepsLeft < 0 {
		panic("gaussian: the eigenvalues of a finite covariance did not converge")
	}
	d, first := t.diagonal, t.link(near, near+way)
	gap := (d[near+way] - d[near]) / (2 * *first)
	lead := d[far] - d[near] + *first/(gap+math.Copysign(math.Hypot(gap, 1), gap))
	cos, sin, moved := 1.0, 1.0, 0.0
	for i := far; i != near; i -= way {
		link := *t.link(i, i-way)
		kept := cos * link
		var length float64
		if cos, sin, length = lapack.Dlartg(lead, sin*link); i != far {
			*t.link(i, i+way) = length
		}
		rest := d[i] - moved
		mixed := (d[i-way]-rest)*sin + 2*cos*kept
		moved, lead = sin*mixed, cos*mixed-kept
		d[i] = rest + moved
		t.rotate(i, i-way, cos, sin)
	}
	d[near] -= moved
	*first = lead
}

func (t *tridiagonal) rotate(i, j int, cos, sin float64) {
	a, b := t.vectors.RawRowView(i), t.vectors.RawRowView(j)
	b = b[:len(a)]
	for k, x := range a {
		y := b[k]
		a[k], b[k] = cos*x+sin*y, cos*y-sin*x
	}
}
