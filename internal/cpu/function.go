package cpu

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/notimplemented"
	"github.com/gomlx/compute/shapes"

	"github.com/hyperspherediff/hsdiff/internal/kernel"
)

// value is a *tensor, as GoMLX passes it around.
type value = compute.Value

type builder struct {
	notimplemented.Builder
	backend *Backend
	name    string
	main    *function
}

func (b *builder) Name() string                          { return b.name }
func (b *builder) Main() compute.Function                { return b.main }
func (b *builder) OpShape(x value) (shapes.Shape, error) { return b.main.Shape(x) }

func (b *builder) NewFunction(string) (compute.Function, error) {
	return nil, b.ErrFn(compute.OpTypeCall)
}

// function turns GoMLX's operations into nodes.
type function struct {
	notimplemented.Function
	builder    *builder
	graph      *graph // nil once compiled
	executable *executable
	returned   bool
}

func (f *function) Builder() compute.Builder { return f.builder }

func (f *function) Shape(x value) (shapes.Shape, error) {
	t, ok := x.(*tensor)
	if !ok {
		return shapes.Invalid(), fmt.Errorf("%T is not a value of the CPU backend", x)
	}
	return t.shape, nil
}

// tensors checks that the function can still grow, and that the values are its own.
func (f *function) tensors(values ...value) ([]*tensor, error) {
	if f.returned {
		return nil, fmt.Errorf("computation %q has already returned", f.builder.name)
	}
	tensors := make([]*tensor, len(values))
	for i, x := range values {
		t, ok := x.(*tensor)
		if !ok || entry(f.graph.nodes, t.node.id, nil) != t.node {
			return nil, fmt.Errorf("an operand does not belong to computation %q", f.builder.name)
		}
		tensors[i] = t
	}
	return tensors, nil
}

func (f *function) Parameter(name string, shape shapes.Shape, _ *compute.ShardingSpec) (value, error) {
	if _, err := f.tensors(); err != nil {
		return nil, err
	}
	if shape.IsDynamic() {
		return nil, fmt.Errorf("parameter %q has a dynamic shape: %w", name, compute.ErrNotImplemented)
	}
	e, n := f.executable, f.graph.add(&node{kind: parameter, size: words(shape)})
	e.names, e.inputShapes, e.parameters = append(e.names, name), append(e.inputShapes, shape), append(e.parameters, n)
	return f.graph.fromBytes(shape, n), nil
}

func (f *function) Constant(flat any, dims ...int) (value, error) {
	dtype, _, err := dtypes.FromAnySlice(flat)
	if err != nil {
		return nil, err
	}
	filled, err := f.builder.backend.BufferFromFlatData(0, flat, shapes.Make(dtype, dims...))
	if err != nil {
		return nil, err
	}
	return f.ConstantFromBuffer(filled, true)
}

func (f *function) ConstantFromBuffer(from compute.Buffer, donate bool) (value, error) {
	if _, err := f.tensors(); err != nil {
		return nil, err
	}
	b, ok := from.(*buffer)
	if !ok || b.values == nil {
		return nil, errors.New("a constant needs a live buffer of this backend")
	}
	data := b.values
	if donate {
		b.values = nil
	} else {
		data = kernel.Aligned(len(data))
		copy(data, b.values)
	}
	return f.graph.fromBytes(b.shape, f.graph.constant(data)), nil
}

func (f *function) Return(outputs []value, _ []*compute.ShardingSpec) error {
	tensors, err := f.tensors(outputs...)
	if err != nil {
		return err
	}
	e := f.executable
	for _, t := range tensors {
		e.outputs, e.outputShapes = append(e.outputs, f.graph.toBytes(t)), append(e.outputShapes, t.shape)
	}
	f.returned = true
	return nil
}

// fromBytes returns the tensor whose values n holds as a buffer would.
func (g *graph) fromBytes(shape shapes.Shape, n *node) *tensor {
	if shape.DType == dtypes.Bool && n.size > 0 {
		n = g.compute(shape.Size(), job{name: "widen", rows: 1, cycles: shape.Size(), run: func(c *call) {
			for i, set := range asBools(c.args[0])[:len(c.args[1])] {
				c.args[1][i] = [2]float32{0, allBits}[bit(set)]
			}
		}}, []*node{n}, shape.Size())
	}
	return newTensor(shape, n)
}

// toBytes undoes fromBytes.
func (g *graph) toBytes(t *tensor) *node {
	n := g.dense(g.arranged(t, inOrder(len(t.order))))
	if t.shape.DType != dtypes.Bool || n.size == 0 {
		return n
	}
	return g.compute(words(t.shape), job{name: "narrow", rows: 1, cycles: n.size, run: func(c *call) {
		for i, mask := range c.args[0] {
			asBools(c.args[1])[i] = mask != 0
		}
	}}, []*node{n})
}

func asBools(values []float32) []bool {
	return unsafe.Slice((*bool)(unsafe.Pointer(&values[0])), 4*len(values))
}
