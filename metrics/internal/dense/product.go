// Package dense holds the float64 linear algebra and the vector loops under the metrics.
//
// gonum has all of it, but its float64 products and its eigen-solver are too slow for the 2,048 dimensions of FID.
package dense

import "github.com/hyperspherediff/hsdiff/internal/parallel"

// Matrix is a row-major matrix with no padding.
type Matrix struct {
	Rows, Cols int
	Data       []float64
}

// New returns a matrix of zeros.
func New(rows, cols int) Matrix { return Matrix{rows, cols, make([]float64, rows*cols)} }

// Row returns row i, without copying.
func (m Matrix) Row(i int) []float64 { return m.Data[i*m.Cols : (i+1)*m.Cols] }

// Slice returns some rows of m, without copying.
func (m Matrix) Slice(from, to int) Matrix {
	return Matrix{to - from, m.Cols, m.Data[from*m.Cols : to*m.Cols]}
}

// Transposed returns a copy of the first cols columns of m, as rows.
func (m Matrix) Transposed(cols int) Matrix {
	t := New(cols, m.Rows)
	for i := range m.Rows {
		for j, value := range m.Row(i)[:cols] {
			t.Data[j*m.Rows+i] = value
		}
	}
	return t
}

// One task multiplies a by a panel of b's rows, in stretches short enough for the panel to stay in cache.
const (
	panelRows = 48
	stretch   = 512
)

// Product returns a·bᵀ.
func Product(a, b Matrix) Matrix {
	c := New(a.Rows, b.Rows)
	addProduct(c, a, b, false)
	return c
}

// AddGram adds a·aᵀ to the lower triangle of c. It leaves arbitrary values above the diagonal.
func AddGram(c, a Matrix) { addProduct(c, a, a, true) }

func addProduct(c, a, b Matrix, lower bool) {
	parallel.For(parallel.Workers(), (b.Rows+panelRows-1)/panelRows, func(_, panel int) {
		left, top := panel*panelRows, 0
		if lower {
			top = left
		}
		for from := 0; from < a.Cols; from += stretch {
			for i := top; i < a.Rows; i += 4 {
				for j := left; j < min(left+panelRows, b.Rows); j += 3 {
					addBlock(c, a, b, i, j, from, min(from+stretch, a.Cols))
				}
			}
		}
	})
}

// addBlock adds the products of four rows of a and three of b, over columns from to to. At an edge it repeats the last row.
func addBlock(c, a, b Matrix, i, j, from, to int) {
	var x [4][]float64
	var y [3][]float64
	for r := range x {
		x[r] = a.Row(min(i+r, a.Rows-1))[from:to]
	}
	for s := range y {
		y[s] = b.Row(min(j+s, b.Rows-1))[from:to]
	}
	var sums [3][4]float64
	dots(&sums, &x, &y)
	for r := range min(4, a.Rows-i) {
		row := c.Row(i + r)[j:]
		for s := range min(3, len(row)) {
			row[s] += sums[s][r]
		}
	}
}
