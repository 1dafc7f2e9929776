package cpu

import (
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/shapes"

	"github.com/hyperspherediff/hsdiff/internal/kernel"
)

// tensor is a node with a shape. Its axes lie in the node in the given order, outermost first. Operations keep the
// order that they find where they can, so a network in NCHW runs in NHWC from its first convolution to its last.
// Booleans are four bytes, all ones or all zeros.
type tensor struct {
	shape shapes.Shape
	node  *node
	order []int
	// product is the matrix product that made the tensor, if any.
	product *dot
}

func newTensor(shape shapes.Shape, n *node) *tensor {
	return &tensor{shape: shape, node: n, order: inOrder(shape.Rank())}
}

// with returns a tensor laid out like t that holds other values.
func (t *tensor) with(n *node) *tensor { return &tensor{shape: t.shape, node: n, order: t.order} }

func (t *tensor) dims() []int { return t.shape.Dimensions }

// placed returns the stride of each axis of a dense array that is stored in the given order.
func placed(dims, order []int) []axis {
	axes := make([]axis, len(dims))
	for i, a := range rowMajor(pick(dims, order)) {
		axes[order[i]] = a
	}
	return axes
}

// access says how to step through memory along each axis of a tensor.
type access struct {
	base   *node
	offset int
	axes   [][]axis
}

func (g *graph) open(t *tensor) access {
	base, l := t.node.source()
	groups, ok := l.split(pick(t.dims(), t.order))
	if !ok {
		return g.open(t.with(g.dense(t.node)))
	}
	a := access{base, l.offset, make([][]axis, len(groups))}
	for i, group := range groups {
		a.axes[t.order[i]] = group
	}
	return a
}

func (g *graph) close(a access, shape shapes.Shape, order []int) *tensor {
	return &tensor{shape: shape, order: order, node: g.view(a.base, newLayout(a.offset, slices.Concat(pick(a.axes, order)...)...))}
}

// storedAs reports whether t's node holds its values with the axes in the given order.
func (t *tensor) storedAs(order []int) bool {
	long := func(order []int) []int {
		return slices.DeleteFunc(slices.Clone(order), func(i int) bool { return t.dims()[i] == 1 })
	}
	return slices.Equal(t.order, order) || slices.Equal(long(t.order), long(order))
}

// arranged returns t's values with the axes in the given order.
func (g *graph) arranged(t *tensor, order []int) *node {
	if t.storedAs(order) {
		return t.node
	}
	return g.close(g.open(t), t.shape, order).node
}

func (g *graph) reshape(t *tensor, shape shapes.Shape) *tensor {
	if slices.Equal(t.dims(), shape.Dimensions) {
		return t
	}
	return newTensor(shape, g.arranged(t, inOrder(len(t.order))))
}

func (g *graph) transpose(t *tensor, permutation []int) *tensor {
	if t.product != nil && t.product.swapsSides(permutation) {
		return g.dot(t.product.swapped())
	}
	moved := &tensor{shape: shapes.Make(t.shape.DType, pick(t.dims(), permutation)...), node: t.node}
	for _, i := range t.order {
		moved.order = append(moved.order, slices.Index(permutation, i))
	}
	return moved
}

// broadcast makes axis i of t axis to[i] of dims, and stores the result in the given order.
func (g *graph) broadcast(t *tensor, dims, to, order []int) *tensor {
	from := g.open(t)
	a := access{from.base, from.offset, make([][]axis, len(dims))}
	for i, size := range dims {
		a.axes[i] = []axis{{size, 0}}
	}
	for i, group := range from.axes {
		if len(group) > 0 {
			a.axes[to[i]] = group
		}
	}
	return g.close(a, shapes.Make(t.shape.DType, dims...), order)
}

// commonOrder returns the order of the largest operand of the given rank, as the one that would cost most to change.
func commonOrder(rank int, operands []*tensor) []int {
	order, largest := inOrder(rank), 0
	for _, t := range operands {
		if base, _ := t.node.source(); len(t.order) == rank && min(base.size, t.node.size) > largest {
			order, largest = t.order, min(base.size, t.node.size)
		}
	}
	return order
}

// combine broadcasts the operands to the shape, in one order, and applies f to their values.
func (g *graph) combine(shape shapes.Shape, f func(x []*node) *node, operands ...*tensor) *tensor {
	order, values := commonOrder(shape.Rank(), operands), make([]*node, len(operands))
	for i, t := range operands {
		if slices.Equal(t.dims(), shape.Dimensions) {
			values[i] = g.arranged(t, order)
		} else {
			values[i] = g.broadcast(t, shape.Dimensions, inOrder(len(t.order)), order).node
		}
	}
	return &tensor{shape: shape, node: f(values), order: order}
}

// slice takes count indices along one axis, from start on, step apart. The step may be negative.
func (g *graph) slice(t *tensor, i, start, count, step int) *tensor {
	if count == t.dims()[i] && (step == 1 || count == 1) {
		return t
	}
	a := g.open(t)
	if len(a.axes[i]) > 1 {
		a = g.open(t.with(g.dense(t.node)))
	}
	stride := a.axes[i][0].stride
	a.offset, a.axes[i] = a.offset+start*stride, []axis{{count, step * stride}}
	shape := t.shape.Clone()
	shape.Dimensions[i] = count
	return g.close(a, shape, t.order)
}

func (g *graph) concatenate(shape shapes.Shape, along int, operands []*tensor) *tensor {
	order := commonOrder(shape.Rank(), operands)
	axes, start := placed(shape.Dimensions, order), 0
	inputs, pieces := make([]*node, len(operands)), make([]piece, len(operands))
	for i, t := range operands {
		axes[along].size = t.dims()[along]
		inputs[i], pieces[i] = g.arranged(t, order), piece{kernel.Store, newLayout(start*axes[along].stride, pick(axes, order)...)}
		start += t.dims()[along]
	}
	return &tensor{shape: shape, node: g.scatter(shape.Size(), inputs, pieces), order: order}
}

// pad surrounds and interleaves t with the single value of fill. Negative padding crops.
func (g *graph) pad(t *tensor, fill *node, padding []compute.PadAxis) *tensor {
	shape, starts, steps := t.shape.Clone(), make([]int, len(padding)), make([]int, len(padding))
	empty := false
	for i, p := range padding {
		size, step := t.dims()[i], p.Interior+1
		shape.Dimensions[i] = p.Start + (size-1)*step + 1 + p.End
		first, last := ceilDiv(max(0, -p.Start), step), size-ceilDiv(max(0, -p.End), step)
		if empty = empty || first >= last; !empty {
			t, starts[i], steps[i] = g.slice(t, i, first, last-first, 1), p.Start+first*step, step
		}
	}
	base, l := fill.source()
	padded := &tensor{shape: shape, order: t.order, node: g.view(base, newLayout(l.offset, axis{shape.Size(), 0}))}
	if empty {
		return padded
	}
	if slices.Equal(t.dims(), shape.Dimensions) {
		return t
	}
	axes, offset := placed(shape.Dimensions, t.order), 0
	for i := range padding {
		offset += starts[i] * axes[i].stride
		axes[i] = axis{t.dims()[i], steps[i] * axes[i].stride}
	}
	pieces := []piece{{kernel.Store, flat(shape.Size())}, {kernel.Store, newLayout(offset, pick(axes, t.order)...)}}
	return padded.with(g.scatter(shape.Size(), []*node{padded.node, t.node}, pieces))
}
