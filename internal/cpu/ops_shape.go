package cpu

import (
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapeinference"
	"github.com/gomlx/compute/shapes"

	"github.com/hyperspherediff/hsdiff/internal/kernel"
)

func (f *function) Identity(x value) (value, error) { return x, nil }

// The barriers hold back a compiler that rewrites arithmetic or overlaps transfers, and this one does neither.

func (f *function) OptimizationBarrier(operands ...value) ([]value, error) { return operands, nil }
func (f *function) SchedulingBarrier(x value, _ ...value) (value, error)   { return x, nil }

func (f *function) Reshape(x value, dims ...int) (value, error) {
	in, err := f.tensors(x)
	if err != nil {
		return nil, err
	}
	shape, err := shapeinference.Reshape(in[0].shape, dims)
	if err != nil {
		return nil, err
	}
	return f.graph.reshape(in[0], shape), nil
}

func (f *function) Transpose(x value, permutation ...int) (value, error) {
	return f.do(operation{compute.OpTypeTranspose, movable, func(g *graph, in []*tensor) *tensor {
		return shaped(shapeinference.Transpose(in[0].shape, permutation))(func(shapes.Shape) *tensor {
			return g.transpose(in[0], permutation)
		})
	}, func(s compute.Function, in []value) (value, error) { return s.Transpose(in[0], permutation...) }}, x)
}

func (f *function) BroadcastInDim(x value, shape shapes.Shape, axes []int) (value, error) {
	return f.do(operation{compute.OpTypeBroadcastInDim, movable, func(g *graph, in []*tensor) *tensor {
		return shaped(shape, shapeinference.BroadcastInDim(in[0].shape, shape, axes, nil))(func(shapes.Shape) *tensor {
			return g.broadcast(in[0], shape.Dimensions, axes, inOrder(shape.Rank()))
		})
	}, func(s compute.Function, in []value) (value, error) { return s.BroadcastInDim(in[0], shape, axes) }}, x)
}

func (f *function) Slice(x value, starts, limits, strides []int) (value, error) {
	return f.do(operation{compute.OpTypeSlice, movable, func(g *graph, in []*tensor) *tensor {
		return shaped(shapeinference.Slice(in[0].shape, starts, limits, strides))(func(shape shapes.Shape) *tensor {
			t := in[0]
			for i, count := range shape.Dimensions {
				t = g.slice(t, i, starts[i], count, entry(strides, i, 1))
			}
			return t
		})
	}, func(s compute.Function, in []value) (value, error) { return s.Slice(in[0], starts, limits, strides) }}, x)
}

func (f *function) Reverse(x value, axes ...int) (value, error) {
	return f.do(operation{compute.OpTypeReverse, movable, func(g *graph, in []*tensor) *tensor {
		t := in[0]
		for _, i := range axes {
			if i < 0 || i >= len(t.order) {
				return nil
			}
			t = g.slice(t, i, t.dims()[i]-1, t.dims()[i], -1)
		}
		return t
	}, func(s compute.Function, in []value) (value, error) { return s.Reverse(in[0], axes...) }}, x)
}

func (f *function) Concatenate(axis int, operands ...value) (value, error) {
	return f.do(operation{compute.OpTypeConcatenate, movable, func(g *graph, in []*tensor) *tensor {
		inShapes := make([]shapes.Shape, len(in))
		for i, t := range in {
			inShapes[i] = t.shape
		}
		return shaped(shapeinference.Concatenate(inShapes, axis))(func(shape shapes.Shape) *tensor {
			return g.concatenate(shape, axis, in)
		})
	}, func(s compute.Function, in []value) (value, error) { return s.Concatenate(axis, in...) }}, operands...)
}

func (f *function) Pad(x, fill value, padding ...compute.PadAxis) (value, error) {
	return f.do(operation{compute.OpTypePad, movable, func(g *graph, in []*tensor) *tensor {
		if !in[1].shape.Equal(shapes.Make(in[0].shape.DType)) {
			return nil
		}
		return shaped(shapeinference.Pad(in[0].shape, padding...))(func(shapes.Shape) *tensor {
			return g.pad(in[0], in[1].node, padding)
		})
	}, func(s compute.Function, in []value) (value, error) { return s.Pad(in[0], in[1], padding...) }}, x, fill)
}

func (f *function) Iota(shape shapes.Shape, along int) (value, error) {
	return f.do(operation{compute.OpTypeIota, nil, func(g *graph, _ []*tensor) *tensor {
		if shape.DType != dtypes.Float32 || along < 0 || along >= shape.Rank() || shape.Size() == 0 {
			return nil
		}
		counts := kernel.Aligned(shape.Dimensions[along])
		for i := range counts {
			counts[i] = float32(i)
		}
		line := newTensor(shapes.Make(dtypes.Float32, len(counts)), g.constant(counts))
		return g.broadcast(line, shape.Dimensions, []int{along}, inOrder(shape.Rank()))
	}, func(s compute.Function, _ []value) (value, error) { return s.Iota(shape, along) }})
}
