//go:build !amd64 || purego

package sphere

const hasBlocks = false

func squaredSumBlocks(_, _ *float64, _ float64, _ int) float64 {
	panic("sphere: no vector code for this processor")
}
