package cpu

import (
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/shapes"

	"github.com/hyperspherediff/hsdiff/internal/kernel"
)

// convolution is a convolution along one or two axes.
type convolution struct {
	input, filter                      *tensor
	axes                               compute.ConvolveAxesConfig
	strides, inputDilations, dilations []int
	paddings                           [][2]int
}

// asImages returns t's values as a dense tensor of rank 4, with the axes in the given order. If t has only one spatial
// axis, a height of one is put in at the given place.
func (g *graph) asImages(t *tensor, order []int, height int) *tensor {
	dims := pick(t.dims(), order)
	if len(dims) == 3 {
		dims = slices.Insert(dims, height, 1)
	}
	return newTensor(shapes.Make(t.shape.DType, dims...), g.arranged(t, order))
}

// spatial returns the height's and the width's entry of a list that may be empty or hold only the width's.
func spatial(values []int, otherwise int) [2]int {
	padded := append([]int{otherwise, otherwise}, values...)
	return [2]int(padded[len(values):])
}

func around(first int, middle []int, last int) []int {
	return slices.Concat([]int{first}, middle, []int{last})
}

func (g *graph) convolve(v convolution, shape shapes.Shape) *tensor {
	a := v.axes
	padding := make([]compute.PadAxis, 4)
	for i := range a.InputSpatial {
		padding[3-len(a.InputSpatial)+i] = padAxis(v.paddings, v.inputDilations, i)
	}
	c := &kernel.Conv{Stride: spatial(v.strides, 1), Dilation: spatial(v.dilations, 1)}
	c.Out, c.Outputs = spatial(pick(shape.Dimensions, a.OutputSpatial), 1), shape.Dimensions[a.OutputChannels]

	if a.InputBatch < a.InputChannels {
		x := g.asImages(v.input, around(a.InputBatch, a.InputSpatial, a.InputChannels), 1)
		w := g.asImages(v.filter, slices.Concat(a.KernelSpatial, []int{a.KernelInputChannels, a.KernelOutputChannels}), 0)
		return &tensor{shape: shape, node: g.forward(c, x, w, padding), order: around(a.OutputBatch, a.OutputSpatial, a.OutputChannels)}
	}
	// With its channels before its batch, this is the gradient of a filter: the axes have swapped their roles.
	x := g.asImages(v.input, around(a.InputChannels, a.InputSpatial, a.InputBatch), 1)
	dy := g.asImages(v.filter, around(a.KernelInputChannels, a.KernelSpatial, a.KernelOutputChannels), 1)
	c.Filter, c.Out, c.Stride, c.Dilation = c.Out, [2]int(dy.dims()[1:]), c.Dilation, c.Stride
	order := slices.Concat(a.OutputSpatial, []int{a.OutputBatch, a.OutputChannels})
	return &tensor{shape: shape, node: g.filterGradient(c, x, dy, padding), order: order}
}

// prepare completes c for the images x, and pads them unless Winograd's method applies, which pads as it goes.
func (g *graph) prepare(c *kernel.Conv, x *tensor, padding []compute.PadAxis) (images *node, winograd bool) {
	winograd = c.Filter == [2]int{3, 3} && c.Stride == [2]int{1, 1} && c.Dilation == [2]int{1, 1}
	if winograd && padding[1].Interior == 0 && padding[2].Interior == 0 {
		c.Pad = [2]int{padding[1].Start, padding[2].Start}
	} else {
		x = g.pad(x, g.splat(0, 1), padding)
	}
	c.In, c.Inputs = [2]int(x.dims()[1:]), x.dims()[3]
	return x.node, winograd
}

func convDetails(c *kernel.Conv) []int {
	return slices.Concat(c.In[:], c.Out[:], c.Filter[:], c.Stride[:], c.Dilation[:], c.Pad[:], []int{c.Inputs, c.Outputs})
}

// convCycles estimates the time of a convolution, or of its filter's gradient.
func convCycles(c *kernel.Conv, images int, winograd bool) int {
	if winograd {
		return images * c.Tiles() * (36*c.Inputs*max(c.Outputs, 16)/multipliesPerCycle + 12*(c.Inputs+c.Outputs))
	}
	return images * c.Out[0] * c.Out[1] * c.FilterSize() / multipliesPerCycle
}

func (g *graph) forward(c *kernel.Conv, x, w *tensor, padding []compute.PadAxis) *node {
	isa, images := g.isa, x.dims()[0]
	if c.Dilation[1] > 1 { // the kernel needs a filter's row to cover adjacent pixels
		w, c.Dilation[1] = g.pad(w, g.splat(0, 1), []compute.PadAxis{{}, {Interior: c.Dilation[1] - 1}}), 1
	}
	c.Filter = [2]int(w.dims())
	input, winograd := g.prepare(c, x, padding)
	matrix := kernel.Product{M: images * c.Out[0] * c.Out[1], N: c.Outputs, K: c.FilterSize() / c.Outputs}
	if c.Filter == [2]int{1, 1} && c.In == c.Out && c.Stride == [2]int{1, 1} {
		return g.multiply(matrix, 1, input, w.node)
	}
	j := job{multiplies: true, rows: images, shared: []int{1}, cycles: convCycles(c, images, winograd)}
	var filter *node
	if winograd {
		filter = g.winogradFilter(c, w.node)
		j.name, j.grain = "winograd", ceilDiv(c.WinogradBlock(), c.Tiles())
		j.parts = max(images*c.Tiles()/kernel.BlockRows, c.Outputs/isa.PanelWidth())
		j.run = func(k *call) { isa.Winograd(c, k.rows, k.part, k.args[0], k.args[1], k.args[2], &k.scratch) }
	} else {
		filter = g.pack(matrix, 1, w.node)
		j.name, j.parts = "convolve", c.Out[0]
		j.run = func(k *call) { isa.Direct(c, k.rows, k.part, k.args[0], k.args[1], k.args[2], &k.scratch) }
	}
	return g.compute(matrix.M*matrix.N, j, []*node{input, filter}, convDetails(c)...)
}

func (g *graph) winogradFilter(c *kernel.Conv, w *node) *node {
	isa := g.isa
	size := isa.WinogradFilterSize(c)
	j := job{name: "winograd filter", rows: 1, parts: ceilDiv(c.Outputs, isa.PanelWidth()), cycles: size / 2, run: func(k *call) {
		isa.WinogradFilter(c, k.part, k.args[0], k.args[1], &k.scratch)
	}}
	return g.compute(size, j, []*node{w}, c.Inputs)
}

// filterGradient sums the gradient over partitions of the batch, each just large enough to repay its own result.
func (g *graph) filterGradient(c *kernel.Conv, x, dy *tensor, padding []compute.PadAxis) *node {
	isa, images := g.isa, x.dims()[0]
	input, winograd := g.prepare(c, x.with(g.recomputed(x.node, dy.node)), padding)
	tiles := images * c.Tiles()
	partitions := largestDivisor(images, max(tiles/max(64, 2*min(c.Inputs, c.Outputs)), min(2, tiles/64)))
	each := images / partitions
	j := job{name: "filter gradient", multiplies: true, rows: partitions, parts: c.Filter[0], cycles: convCycles(c, images, winograd)}
	if winograd {
		j.name, j.parts = "winograd gradient", c.WinogradGradientParts()
	}
	j.run = func(k *call) {
		for i := range k.rows {
			if winograd {
				isa.WinogradGradient(c, each, k.part, k.slab(0, i), k.slab(1, i), k.slab(2, i), &k.scratch)
			} else {
				isa.DirectGradient(c, each, k.part, k.slab(0, i), k.slab(1, i), k.slab(2, i), &k.scratch)
			}
		}
	}
	return g.total(sum, g.compute(partitions*c.FilterSize(), j, []*node{input, dy.node}, convDetails(c)...), partitions)
}

// recomputed returns a twin of a huge activation for the backward pass, which reads the activation's input anyway.
// Not keeping the first one halves the memory that training holds between the passes.
func (g *graph) recomputed(x, gradient *node) *node {
	if !x.applies(kernel.SiLU) || x.size < hugeSize {
		return x
	}
	twin := *x
	twin.gradient = g.dense(gradient)
	return g.add(&twin)
}
