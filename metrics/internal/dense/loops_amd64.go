package dense

import "golang.org/x/sys/cpu"

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasFMA

//go:noescape
func dotsAVX2(sums *[3][4]float64, x *[4][]float64, y *[3][]float64, n int)

//go:noescape
func sweepAVX2(row, v, w, u, p *float64, n int, vi, wi, ui float64) float64

//go:noescape
func squaredDistanceAVX2(a, b *float32, n int) float64

// skipAVX2 returns the index of the first of n elements that NextWithin would stop at, or n.
//
//go:noescape
func skipAVX2(dots, halves, limits *float32, n int, half, limit float32) int
