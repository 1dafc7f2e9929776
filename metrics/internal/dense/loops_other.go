//go:build !amd64

package dense

const hasAVX2 = false

func dotsAVX2(*[3][4]float64, *[4][]float64, *[3][]float64, int) { panic("no AVX2") }

func sweepAVX2(_, _, _, _, _ *float64, _ int, _, _, _ float64) float64 { panic("no AVX2") }

func squaredDistanceAVX2(_, _ *float32, _ int) float64 { panic("no AVX2") }

func skipAVX2(_, _, _ *float32, _ int, _, _ float32) int { panic("no AVX2") }
