package cpu

import (
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
)

// The operations in this file always go to the stock backend.

func (f *function) stockUnary(op compute.OpType, stock stockUnary, x value) (value, error) {
	return f.do(operation{op: op, stock: func(s compute.Function, in []value) (value, error) { return stock(s, in[0]) }}, x)
}

func (f *function) stockBinary(op compute.OpType, stock stockBinary, a, b value) (value, error) {
	return f.do(operation{op: op, stock: func(s compute.Function, in []value) (value, error) { return stock(s, in[0], in[1]) }}, a, b)
}

func (f *function) Pow(a, b value) (value, error) {
	return f.stockBinary(compute.OpTypePow, compute.Function.Pow, a, b)
}

func (f *function) Rem(a, b value) (value, error) {
	return f.stockBinary(compute.OpTypeRem, compute.Function.Rem, a, b)
}

func (f *function) ReduceProduct(x value, axes ...int) (value, error) {
	return f.stockUnary(compute.OpTypeReduceProduct, func(s compute.Function, x value) (value, error) { return s.ReduceProduct(x, axes...) }, x)
}

func (f *function) Bitcast(x value, dtype dtypes.DType) (value, error) {
	return f.stockUnary(compute.OpTypeBitcast, func(s compute.Function, x value) (value, error) { return s.Bitcast(x, dtype) }, x)
}

func (f *function) ArgMinMax(x value, axis int, dtype dtypes.DType, isMin bool) (value, error) {
	return f.stockUnary(compute.OpTypeArgMinMax, func(s compute.Function, x value) (value, error) { return s.ArgMinMax(x, axis, dtype, isMin) }, x)
}

func (f *function) CumSum(x value, axis int, options compute.CumSumOptions) (value, error) {
	return f.stockUnary(compute.OpTypeCumSum, func(s compute.Function, x value) (value, error) { return s.CumSum(x, axis, options) }, x)
}

func (f *function) Gather(x, indices value, vectorAxis int, offsetAxes, collapsedAxes, indexMap, sizes []int, sorted bool) (value, error) {
	return f.stockBinary(compute.OpTypeGather, func(s compute.Function, x, indices value) (value, error) {
		return s.Gather(x, indices, vectorAxis, offsetAxes, collapsedAxes, indexMap, sizes, sorted)
	}, x, indices)
}

func (f *function) ScatterSum(x, indices, updates value, vectorAxis int, windowAxes, insertedAxes, indexMap []int, sorted, unique bool) (value, error) {
	return f.do(operation{op: compute.OpTypeScatterSum, stock: func(s compute.Function, in []value) (value, error) {
		return s.ScatterSum(in[0], in[1], in[2], vectorAxis, windowAxes, insertedAxes, indexMap, sorted, unique)
	}}, x, indices, updates)
}
