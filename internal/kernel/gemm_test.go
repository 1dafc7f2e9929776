package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

func normal(seed uint64, n int) []float32 {
	rng, x := rand.New(rand.NewPCG(seed, 1)), Aligned(n)
	for i := range x {
		x[i] = float32(rng.NormFloat64())
	}
	return x
}

func requireClose(t rapid.TB, got, want []float32, tolerance float64) {
	t.Helper()
	for i := range want {
		if !(math.Abs(float64(got[i]-want[i])) <= tolerance) {
			t.Fatalf("value %d of %d is %g, want %g", i, len(want), got[i], want[i])
		}
	}
}

func eachISA(t *testing.T, test func(*testing.T, ISA)) {
	if len(supported) == 0 {
		t.Skip("this processor has no kernels")
	}
	for _, isa := range supported {
		t.Run(isa.String(), func(t *testing.T) { test(t, isa) })
	}
}

func TestGemmMatchesGonum(t *testing.T) {
	eachISA(t, func(t *testing.T, isa ISA) {
		rapid.Check(t, func(t *rapid.T) {
			m, n := rapid.IntRange(1, 200).Draw(t, "m"), rapid.IntRange(1, 200).Draw(t, "n")
			k := rapid.OneOf(rapid.IntRange(1, 70), rapid.IntRange(760, 900)).Draw(t, "k")
			transA, transB := rapid.Bool().Draw(t, "transA"), rapid.Bool().Draw(t, "transB")
			a, b := normal(1, m*k), normal(2, k*n)
			got, want := normal(3, m*n+Slack), normal(3, m*n+Slack) // the extra values must survive
			isa.gemm(2, transA, transB, m, n, k, a, b, got)
			portableGemm(transA, transB, m, n, k, a, b, want)
			requireClose(t, got, want, 1e-6*float64(k))
		})
	})
}

func TestGemmOfNothingIsZero(t *testing.T) {
	c := []float32{1, 2}
	if Gemm(false, false, 1, 2, 0, nil, nil, c); !slices.Equal(c, []float32{0, 0}) {
		t.Errorf("got %v", c)
	}
}

func TestGemmFromManyGoroutines(t *testing.T) {
	const n = 160
	a, b, want := normal(1, n*n), normal(2, n*n), make([]float32, n*n)
	Gemm(false, true, n, n, n, a, b, want)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for range 10 {
				got := make([]float32, n*n)
				if Gemm(false, true, n, n, n, a, b, got); !slices.Equal(got, want) {
					t.Error("a concurrent product differs")
				}
			}
		})
	}
	group.Wait()
}

func BenchmarkGemm(b *testing.B) {
	for _, isa := range supported {
		for _, p := range []Product{
			{M: 1024, N: 1024, K: 1024}, {M: 256, N: 512, K: 512}, {M: 256, N: 512, K: 512, TransB: true},
			{M: 512, N: 512, K: 256, TransA: true},
		} {
			b.Run(fmt.Sprint(isa, p), func(b *testing.B) {
				x, y, z := normal(1, p.M*p.K), normal(2, p.K*p.N), Aligned(p.M*p.N)
				for b.Loop() {
					isa.gemm(2, p.TransA, p.TransB, p.M, p.N, p.K, x, y, z)
				}
				b.ReportMetric(2*float64(p.M*p.N*p.K*b.N)/float64(b.Elapsed()), "GFLOP/s")
			})
		}
	}
}
