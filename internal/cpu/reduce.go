package cpu

import (
	"math"
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/shapes"

	"github.com/hyperspherediff/hsdiff/internal/kernel"
)

// reduction is a way to combine many values into one.
type reduction struct {
	op, into kernel.Op
	identity float32
}

var (
	sum        = reduction{kernel.Add, kernel.AddInto, 0}
	reductions = map[compute.ReduceOpType]reduction{
		compute.ReduceOpSum: sum,
		compute.ReduceOpMax: {kernel.Max, kernel.MaxInto, float32(math.Inf(-1))},
		compute.ReduceOpMin: {kernel.Min, kernel.MinInto, float32(math.Inf(1))},
	}
)

// The order of every sum is set here, from the sizes of the reduced axes alone. So it depends neither on the number
// of threads nor, unless the batch axis is reduced, on the batch.
const (
	partialLanes = 16      // a long row is first reduced to this many values
	largeSize    = 1 << 15 // from this size on, a reduction over the leading axis is made in partitions
	maxPartition = 64
)

// reduce combines t's values along the given axes.
func (g *graph) reduce(r reduction, t *tensor, axes []int, shape shapes.Shape) *tensor {
	result := &tensor{shape: shape, node: t.node}
	var dims []int
	var reduced []bool
	for _, i := range t.order {
		gone := slices.Contains(axes, i)
		if t.dims()[i] > 1 {
			dims, reduced = append(dims, t.dims()[i]), append(reduced, gone)
		}
		if !gone {
			before := slices.DeleteFunc(slices.Clone(axes), func(j int) bool { return j > i })
			result.order = append(result.order, i-len(before))
		}
	}
	if len(dims) == 0 {
		return result
	}
	leading, last := slices.Contains(axes, t.order[0]), len(dims)-1
	for ; last > 0 && reduced[last] && reduced[last-1] && dims[last] < 8; last-- {
		dims[last-1] *= dims[last]
	}
	dims, reduced = dims[:last+1], reduced[:last+1]

	// Vectors run along the last axis, so that one is reduced apart, at the end.
	width, folds := dims[last], reduced[last]
	reduced[last] = false
	if slices.Contains(reduced, true) {
		result.node, leading = g.accumulate(r, result.node, dims, reduced, leading), false
	}
	if !folds {
		return result
	}
	if width%partialLanes == 0 && (width > 128 || width > partialLanes && result.node == t.node) {
		dims, reduced = []int{result.node.size / width, width / partialLanes, partialLanes}, []bool{false, true, false}
		if leading {
			dims, reduced = dims[1:], reduced[1:]
		}
		result.node, width = g.accumulate(r, result.node, dims, reduced, leading), partialLanes
	}
	result.node = g.fold(r, result.node, width)
	return result
}

// accumulate reduces some of the dims of x, value after value in row-major order.
func (g *graph) accumulate(r reduction, x *node, dims []int, reduced []bool, partition bool) *node {
	axes, size := make([]axis, len(dims)), 1
	for i, dim := range slices.Backward(dims) {
		if axes[i].size = dim; !reduced[i] {
			axes[i].stride, size = size, size*dim
		}
	}
	if partition && reduced[0] && x.size >= largeSize {
		if parts := largestDivisor(dims[0], min(maxPartition, x.size/size/16)); parts > 1 {
			partial := g.accumulate(r, x, slices.Concat([]int{parts, dims[0] / parts}, dims[1:]), slices.Concat([]bool{false}, reduced), false)
			return g.total(r, partial, parts)
		}
	}
	pieces := []piece{{kernel.Store, flat(size)}, {r.into, newLayout(0, axes...)}}
	return g.scatter(size, []*node{g.splat(r.identity, size), x}, pieces)
}

// total combines the equal parts that x consists of.
func (g *graph) total(r reduction, x *node, parts int) *node {
	size := x.size / parts
	if parts > 4 {
		return g.accumulate(r, x, []int{parts, size}, []bool{true, false}, false)
	}
	x = g.dense(x)
	result := g.view(x, flat(size))
	for i := 1; i < parts; i++ {
		result = g.apply(r.op, result, g.view(x, newLayout(i*size, axis{size, 1})))
	}
	return result
}

// fold reduces each run of width values to one.
func (g *graph) fold(r reduction, x *node, width int) *node {
	combine := map[kernel.Op]func([]float32) float32{kernel.Add: sumOf, kernel.Max: slices.Max[[]float32], kernel.Min: slices.Min[[]float32]}[r.op]
	return g.compute(x.size/width, job{name: "fold", rows: x.size / width, cycles: x.size, run: func(c *call) {
		for i := range c.args[1] {
			c.args[1][i] = combine(c.args[0][i*width:][:width])
		}
	}}, []*node{x}, int(r.op), width)
}

func sumOf(values []float32) float32 {
	var total float64
	for ; len(values) >= 4; values = values[4:] {
		total += float64((values[0] + values[1]) + (values[2] + values[3]))
	}
	for _, x := range values {
		total += float64(x)
	}
	return float32(total)
}
