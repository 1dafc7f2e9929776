package cpu

import (
	"slices"
	"strconv"
	"sync"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"

	"github.com/hyperspherediff/hsdiff/internal/kernel"
)

const stockPrefix = "stock "

// operation is one of GoMLX's operations, with two ways to do it.
type operation struct {
	op compute.OpType
	// types lists those that native accepts. The other types, and empty tensors, are left to stock.
	types []dtypes.DType
	// native may decline by returning nil. Errors are left for the stock backend to word.
	native func(g *graph, in []*tensor) *tensor
	stock  func(s compute.Function, in []value) (value, error)
}

var (
	floats = []dtypes.DType{dtypes.Float32}
	bools  = []dtypes.DType{dtypes.Bool}
	// movable types take four bytes in a node.
	movable = []dtypes.DType{dtypes.Float32, dtypes.Bool, dtypes.Int32, dtypes.Uint32}
)

func (f *function) do(o operation, operands ...value) (value, error) {
	in, err := f.tensors(operands...)
	if err != nil {
		return nil, err
	}
	foreign := func(t *tensor) bool { return t.node.size == 0 || !slices.Contains(o.types, t.shape.DType) }
	if o.native != nil && !slices.ContainsFunc(in, foreign) {
		if t := o.native(f.graph, in); t != nil {
			return t, nil
		}
	}
	return f.delegate(o, in)
}

// shaped runs build if shape inference has succeeded with a shape that is not empty.
func shaped(shape shapes.Shape, err error) func(build func(shapes.Shape) *tensor) *tensor {
	return func(build func(shapes.Shape) *tensor) *tensor {
		if err != nil || shape.Size() == 0 {
			return nil
		}
		return build(shape)
	}
}

// delegate makes a computation of the one operation on the stock backend, and a job that calls it.
func (f *function) delegate(o operation, in []*tensor) (value, error) {
	backend, err := f.builder.backend.stock()
	if err != nil {
		return nil, err
	}
	g, b := f.graph, backend.Builder(o.op.String())
	parameters, inputs, inputShapes := make([]value, len(in)), make([]*node, len(in)), make([]shapes.Shape, len(in))
	for i, t := range in {
		if parameters[i], err = b.Main().Parameter("x"+strconv.Itoa(i), t.shape, nil); err != nil {
			return nil, err
		}
		inputs[i], inputShapes[i] = g.toBytes(t), t.shape
	}
	result, err := o.stock(b.Main(), parameters)
	if err != nil {
		return nil, err
	}
	shape, err := b.OpShape(result)
	if err != nil {
		return nil, err
	}
	if shape.Size() == 0 {
		return newTensor(shape, g.constant(kernel.Aligned(0))), nil
	}
	if err := b.Main().Return([]value{result}, nil); err != nil {
		return nil, err
	}
	compiled := sync.OnceValues(b.Compile)
	j := job{name: stockPrefix + o.op.String(), rows: 1, cycles: taskCycles + shape.Size(), run: func(c *call) {
		e, err := compiled()
		if err == nil {
			err = runStock(backend, e, c.args, append(inputShapes[:len(in):len(in)], shape))
		}
		if err != nil {
			c.err = err
		}
	}}
	return g.fromBytes(shape, g.compute(words(shape), j, inputs, len(g.nodes))), nil
}

// runStock copies all of args but the last to the stock backend, and the result back into the last.
func runStock(backend compute.Backend, e compute.Executable, args [][]float32, argShapes []shapes.Shape) (err error) {
	last := len(args) - 1
	inputs := make([]compute.Buffer, last)
	for i := range inputs {
		if inputs[i], err = backend.BufferFromFlatData(0, typed(args[i], argShapes[i]), argShapes[i]); err != nil {
			return err
		}
	}
	outputs, err := e.Execute(inputs, slices.Repeat([]bool{true}, last), 0)
	if err != nil {
		return err
	}
	if err := outputs[0].ToFlatData(typed(args[last], argShapes[last])); err != nil {
		return err
	}
	return outputs[0].Finalize()
}
