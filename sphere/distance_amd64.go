//go:build !purego

package sphere

import "golang.org/x/sys/cpu"

var hasBlocks = cpu.X86.HasAVX2 && cpu.X86.HasFMA

// squaredSumBlocks returns ‖x + a y‖² over n coordinates, a positive multiple of block.
//
//go:noescape
func squaredSumBlocks(x, y *float64, a float64, n int) float64
