package cpu

import (
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapeinference"
	"github.com/gomlx/compute/shapes"

	"github.com/hyperspherediff/hsdiff/internal/kernel"
)

type stockReduce = func(compute.Function, value, ...int) (value, error)

// reduce does a reduction over the given axes, or over all if there are none. Booleans are reduced as 0 and 1.
func (f *function) reduce(types []dtypes.DType, op compute.OpType, stock stockReduce, how compute.ReduceOpType, x value, axes []int) (value, error) {
	return f.do(operation{op, types, func(g *graph, in []*tensor) *tensor {
		t, over := in[0], slices.Compact(slices.Sorted(slices.Values(axes)))
		if len(over) == 0 {
			over = inOrder(len(t.order))
		}
		return shaped(shapeinference.Reduce(t.shape, over))(func(shape shapes.Shape) *tensor {
			if shape.DType != dtypes.Bool {
				return g.reduce(reductions[how], t, over, shape)
			}
			t = g.reduce(reductions[how], t.with(g.applyScalar(kernel.And, t.node, 1)), over, shape)
			return t.with(g.applyScalar(kernel.NotEqual, t.node, 0))
		})
	}, func(s compute.Function, in []value) (value, error) { return stock(s, in[0], axes...) }}, x)
}

func (f *function) ReduceSum(x value, axes ...int) (value, error) {
	return f.reduce(floats, compute.OpTypeReduceSum, compute.Function.ReduceSum, compute.ReduceOpSum, x, axes)
}

func (f *function) ReduceMax(x value, axes ...int) (value, error) {
	return f.reduce(floats, compute.OpTypeReduceMax, compute.Function.ReduceMax, compute.ReduceOpMax, x, axes)
}

func (f *function) ReduceMin(x value, axes ...int) (value, error) {
	return f.reduce(floats, compute.OpTypeReduceMin, compute.Function.ReduceMin, compute.ReduceOpMin, x, axes)
}

func (f *function) ReduceLogicalAnd(x value, axes ...int) (value, error) {
	return f.reduce(bools, compute.OpTypeReduceLogicalAnd, compute.Function.ReduceLogicalAnd, compute.ReduceOpMin, x, axes)
}

func (f *function) ReduceLogicalOr(x value, axes ...int) (value, error) {
	return f.reduce(bools, compute.OpTypeReduceLogicalOr, compute.Function.ReduceLogicalOr, compute.ReduceOpMax, x, axes)
}

func (f *function) ReduceWindow(x value, how compute.ReduceOpType, sizes, strides, inputDilations, dilations []int, paddings [][2]int) (value, error) {
	return f.do(operation{compute.OpTypeReduceWindow, floats, func(g *graph, in []*tensor) *tensor {
		r, ok := reductions[how]
		if !ok || slices.ContainsFunc(sizes, func(size int) bool { return size > maxWindow }) {
			return nil
		}
		return shaped(shapeinference.ReduceWindow(in[0].shape, sizes, strides, inputDilations, dilations, paddings))(func(shape shapes.Shape) *tensor {
			return g.pool(r, in[0], newWindows(shape.Rank(), sizes, strides, inputDilations, dilations, paddings), shape.Dimensions)
		})
	}, func(s compute.Function, in []value) (value, error) {
		return s.ReduceWindow(in[0], how, sizes, strides, inputDilations, dilations, paddings)
	}}, x)
}

func (f *function) SelectAndScatterMax(x, source value, sizes, strides []int, paddings [][2]int) (value, error) {
	return f.do(operation{compute.OpTypeSelectAndScatterMax, floats, func(g *graph, in []*tensor) *tensor {
		return shaped(shapeinference.SelectAndScatter(in[0].shape, in[1].shape, sizes, strides, paddings))(func(shape shapes.Shape) *tensor {
			if product(sizes) > maxWindow {
				return nil
			}
			return g.unpool(reductions[compute.ReduceOpMax], in[0], in[1], newWindows(shape.Rank(), sizes, strides, nil, nil, paddings))
		})
	}, func(s compute.Function, in []value) (value, error) {
		return s.SelectAndScatterMax(in[0], in[1], sizes, strides, paddings)
	}}, x, source)
}

func (f *function) DotGeneral(a value, aInner, aBatch []int, b value, bInner, bBatch []int, config compute.DotGeneralConfig) (value, error) {
	return f.do(operation{compute.OpTypeDotGeneral, floats, func(g *graph, in []*tensor) *tensor {
		return shaped(shapeinference.DotGeneral(in[0].shape, aInner, aBatch, in[1].shape, bInner, bBatch, config))(func(shape shapes.Shape) *tensor {
			wider := config.AccumulatorDType != dtypes.InvalidDType && config.AccumulatorDType != dtypes.Float32
			if wider || shape.DType != dtypes.Float32 {
				return nil
			}
			return g.dot(dot{newFactor(in[0], aInner, aBatch), newFactor(in[1], bInner, bBatch)})
		})
	}, func(s compute.Function, in []value) (value, error) {
		return s.DotGeneral(in[0], aInner, aBatch, in[1], bInner, bBatch, config)
	}}, a, b)
}

func (f *function) ConvGeneral(x, filter value, axes compute.ConvolveAxesConfig, strides []int, paddings [][2]int,
	inputDilations, dilations []int, channelGroups, batchGroups int,
) (value, error) {
	return f.do(operation{compute.OpTypeConvGeneral, floats, func(g *graph, in []*tensor) *tensor {
		return shaped(shapeinference.ConvGeneral(in[0].shape, in[1].shape, axes, strides, paddings, inputDilations, dilations, channelGroups, batchGroups))(func(shape shapes.Shape) *tensor {
			v := convolution{in[0], in[1], axes, strides, inputDilations, dilations, paddings}
			switch {
			case batchGroups > 1 || len(axes.InputSpatial) > 2:
				return nil
			case channelGroups <= 1:
				return g.convolve(v, shape)
			}
			return g.depthwise(v, channelGroups, shape)
		})
	}, func(s compute.Function, in []value) (value, error) {
		return s.ConvGeneral(in[0], in[1], axes, strides, paddings, inputDilations, dilations, channelGroups, batchGroups)
	}}, x, filter)
}
