package kernel

import (
	"sync"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/hyperspherediff/hsdiff/internal/parallel"
)

var (
	supported = Supported()
	scratches = sync.Pool{New: func() any { return new(Scratch) }}
	packings  = sync.Pool{New: func() any { return new(Scratch) }}
)

// Gemm sets the m×n matrix c to op(a)·op(b), where op(a) is m×k and op(b) is k×n, on all cores.
// Matrices are dense and row-major; op transposes when its flag is set. It is safe for concurrent use.
func Gemm(transA, transB bool, m, n, k int, a, b, c []float32) {
	gemmOn(parallel.Workers(), transA, transB, m, n, k, a, b, c)
}

// GemmSerial is Gemm for callers that already keep every core busy.
func GemmSerial(transA, transB bool, m, n, k int, a, b, c []float32) {
	gemmOn(1, transA, transB, m, n, k, a, b, c)
}

func gemmOn(workers int, transA, transB bool, m, n, k int, a, b, c []float32) {
	switch {
	case m == 0 || n == 0 || k == 0:
		clear(c[:m*n])
	case len(supported) == 0:
		portableGemm(transA, transB, m, n, k, a, b, c)
	default:
		supported[0].gemm(workers, transA, transB, m, n, k, a, b, c)
	}
}

func (isa ISA) gemm(workers int, transA, transB bool, m, n, k int, a, b, c []float32) {
	const leastWork = 1 << 20 // multiplications that repay handing a task to another core
	p := Product{M: m, N: n, K: k, TransA: transA, TransB: transB, Packed: true}
	parts := max(1, min(4*(workers-1), max(m, 16)*n*k/leastWork, max(m/48, workers)))
	packing := packings.Get().(*Scratch)
	defer packings.Put(packing)
	packed := packing.floats(isa.PackedSize(k, n))
	parallel.For(workers, parts, func(_, i int) { isa.Pack(p, Part{i, parts}, b, packed) })
	parallel.For(workers, parts, func(_, i int) {
		s := scratches.Get().(*Scratch)
		defer scratches.Put(s)
		isa.Multiply(p, Part{i, parts}, a, packed, c, s)
	})
}

func portableGemm(transA, transB bool, m, n, k int, a, b, c []float32) {
	ta, lda, tb, ldb := blas.NoTrans, k, blas.NoTrans, n
	if transA {
		ta, lda = blas.Trans, m
	}
	if transB {
		tb, ldb = blas.Trans, k
	}
	gonum.Implementation{}.Sgemm(ta, tb, m, n, k, 1, a, lda, b, ldb, 0, c, n)
}
