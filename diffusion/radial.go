package diffusion

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
)

// The rules here integrate a function that is close to a standard normal curve, from its logs at their offsets,
// and return the log of the integral. Under an exact denoiser the density along a radius is that curve, in units of σ.
// A trained one shifts it by a few units.

// hermiteRule is Gauss-Hermite quadrature on nine nodes.
func hermiteRule() (offsets []float64, integrate func(logs []float64) float64) {
	const nodes = 9
	offsets, weights := make([]float64, nodes), make([]float64, nodes)
	quad.Hermite{}.FixedLocations(offsets, weights, math.Inf(-1), math.Inf(1))
	for k, node := range offsets {
		offsets[k], weights[k] = math.Sqrt2*node, math.Log(math.Sqrt2*weights[k])+node*node
	}
	return offsets, func(logs []float64) float64 { return floats.LogSumExp(floats.AddTo(logs, logs, weights)) }
}

// parabolaRule is exact for a normal curve of any height, and of any mean and width within the limits below.
// Those keep a profile of another shape from being extrapolated far.
func parabolaRule() (offsets []float64, integrate func(logs []float64) float64) {
	const gap, maxShift, minCurvature = 2.0, 8.0, 0.25
	return []float64{-gap, 0, gap}, func(logs []float64) float64 {
		slope, curvature := (logs[2]-logs[0])/(2*gap), max((2*logs[1]-logs[0]-logs[2])/(gap*gap), minCurvature)
		peak := min(max(slope/curvature, -maxShift), maxShift)
		return logs[1] + peak*(slope-curvature*peak/2) + math.Log(2*math.Pi/curvature)/2
	}
}
