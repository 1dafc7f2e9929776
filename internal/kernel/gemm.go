// Package kernel holds the float32 GEMM, convolution and vector primitives under the CPU backend and the metrics.
package kernel

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
)

// Gemm sets the m×n matrix c to op(a)·op(b), where op(a) is m×k and op(b) is k×n, on all cores.
// Matrices are dense and row-major; op transposes when its flag is set.
func Gemm(transA, transB bool, m, n, k int, a, b, c []float32) {
	ta, lda, tb, ldb := blas.NoTrans, k, blas.NoTrans, n
	if transA {
		ta, lda = blas.Trans, m
	}
	if transB {
		tb, ldb = blas.Trans, k
	}
	gonum.Implementation{}.Sgemm(ta, tb, m, n, k, 1, a, lda, b, ldb, 0, c, n)
}
