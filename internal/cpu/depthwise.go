package cpu

import (
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/shapes"

	"github.com/hyperspherediff/hsdiff/internal/kernel"
)

// depthwise convolves each channel with a small filter of its own, as a sum of shifted images times one weight a
// channel. It returns nil for any other grouping.
func (g *graph) depthwise(v convolution, groups int, shape shapes.Shape) *tensor {
	a := v.axes
	sizes := pick(v.filter.dims(), a.KernelSpatial)
	if v.input.dims()[a.InputChannels] != groups || shape.Dimensions[a.OutputChannels] != groups || product(sizes) > maxWindow {
		return nil
	}
	order := around(a.InputBatch, a.InputSpatial, a.InputChannels)
	padding := make([]compute.PadAxis, len(order))
	for i, at := range a.InputSpatial {
		padding[at] = padAxis(v.paddings, v.inputDilations, i)
	}
	padded := g.pad(&tensor{shape: v.input.shape, node: g.arranged(v.input, order), order: order}, g.splat(0, 1), padding)
	weights := g.dense(g.arranged(v.filter, around(a.KernelInputChannels, a.KernelSpatial, a.KernelOutputChannels)))

	total := g.splat(0, shape.Size())
	for tap := range product(sizes) {
		shifted := padded
		for i, step := range rowMajor(sizes) {
			start := tap / step.stride % step.size * entry(v.dilations, i, 1)
			shifted = g.slice(shifted, a.InputSpatial[i], start, shape.Dimensions[a.OutputSpatial[i]], entry(v.strides, i, 1))
		}
		weight := g.view(weights, newLayout(tap*groups, axis{shape.Size() / groups, 0}, axis{groups, 1}))
		total = g.apply(kernel.Add, total, g.apply(kernel.Mul, shifted.node, weight))
	}
	return &tensor{shape: shape, node: total, order: around(a.OutputBatch, a.OutputSpatial, a.OutputChannels)}
}
