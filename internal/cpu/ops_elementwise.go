package cpu

import (
	"math"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapeinference"
	"github.com/gomlx/compute/shapes"

	"github.com/hyperspherediff/hsdiff/internal/kernel"
)

var (
	allBits = math.Float32frombits(0xffffffff)
	signBit = math.Float32frombits(0x80000000)
	notSign = math.Float32frombits(0x7fffffff)
)

type (
	stockUnary  = func(compute.Function, value) (value, error)
	stockBinary = func(compute.Function, value, value) (value, error)
	// formula is an elementwise function of one node.
	formula = func(g *graph, x *node) *node
)

// unaryTo does an operation whose result has the given type.
func (f *function) unaryTo(dtype dtypes.DType, op compute.OpType, stock stockUnary, types []dtypes.DType, of formula, x value) (value, error) {
	return f.do(operation{op, types, func(g *graph, in []*tensor) *tensor {
		t := in[0].with(of(g, in[0].node))
		t.shape.DType = dtype
		return t
	}, func(s compute.Function, in []value) (value, error) { return stock(s, in[0]) }}, x)
}

func (f *function) unary(op compute.OpType, stock stockUnary, of formula, x value) (value, error) {
	return f.unaryTo(dtypes.Float32, op, stock, floats, of, x)
}

func (f *function) binaryOn(types []dtypes.DType, op compute.OpType, stock stockBinary, vector kernel.Op, a, b value) (value, error) {
	infer := shapeinference.BinaryOp
	if vector >= kernel.Equal {
		infer = shapeinference.ComparisonOp
	}
	return f.do(operation{op, types, func(g *graph, in []*tensor) *tensor {
		return shaped(infer(op, in[0].shape, in[1].shape))(func(shape shapes.Shape) *tensor {
			return g.combine(shape, func(x []*node) *node { return g.apply(vector, x...) }, in...)
		})
	}, func(s compute.Function, in []value) (value, error) { return stock(s, in[0], in[1]) }}, a, b)
}

func (f *function) binary(op compute.OpType, stock stockBinary, vector kernel.Op, a, b value) (value, error) {
	return f.binaryOn(floats, op, stock, vector, a, b)
}

func vector(op kernel.Op) formula { return func(g *graph, x *node) *node { return g.apply(op, x) } }

func against(op kernel.Op, y float32) formula {
	return func(g *graph, x *node) *node { return g.applyScalar(op, x, y) }
}

// scalar computes a function that the vector machine lacks, value by value. Networks apply these to small tensors.
func scalar(name string, of func(float64) float64) formula {
	return func(g *graph, x *node) *node {
		return g.compute(x.size, job{name: name, rows: x.size, cycles: cyclesPerScalar * x.size, run: func(c *call) {
			for i, v := range c.args[0] {
				c.args[1][i] = float32(of(float64(v)))
			}
		}}, []*node{x})
	}
}

// choose takes the bits of yes where mask is set, and else those of no.
func (g *graph) choose(mask, yes, no *node) *node {
	return g.apply(kernel.Xor, g.apply(kernel.And, g.apply(kernel.Xor, yes, no), mask), no)
}

func rsqrt(g *graph, x *node) *node {
	return g.apply(kernel.Div, g.splat(1, x.size), g.apply(kernel.Sqrt, x))
}

func sign(g *graph, x *node) *node {
	one := g.applyScalar(kernel.Or, g.applyScalar(kernel.And, x, signBit), 1)
	return g.choose(g.applyScalar(kernel.Greater, g.applyScalar(kernel.And, x, notSign), 0), one, x)
}

func isFinite(g *graph, x *node) *node {
	return g.applyScalar(kernel.Less, g.applyScalar(kernel.And, x, notSign), float32(math.Inf(1)))
}

func isNaN(g *graph, x *node) *node { return g.apply(kernel.NotEqual, x, x) }

func (f *function) Where(condition, yes, no value) (value, error) {
	return f.do(operation{compute.OpTypeWhere, movable, func(g *graph, in []*tensor) *tensor {
		return shaped(shapeinference.Where(in[0].shape, in[1].shape, in[2].shape))(func(shape shapes.Shape) *tensor {
			return g.combine(shape, func(x []*node) *node { return g.choose(x[0], x[1], x[2]) }, in...)
		})
	}, func(s compute.Function, in []value) (value, error) { return s.Where(in[0], in[1], in[2]) }}, condition, yes, no)
}

func (f *function) Clamp(least, x, most value) (value, error) {
	x, err := f.Max(x, least)
	if err != nil {
		return nil, err
	}
	return f.Min(x, most)
}

func (f *function) ConvertDType(x value, dtype dtypes.DType) (value, error) {
	stock := func(s compute.Function, x value) (value, error) { return s.ConvertDType(x, dtype) }
	switch shape, err := f.Shape(x); {
	case err != nil || shape.DType == dtype:
		return x, err
	case dtype == dtypes.Float32:
		return f.unaryTo(dtype, compute.OpTypeConvertDType, stock, bools, against(kernel.And, 1), x)
	case dtype == dtypes.Bool:
		return f.unaryTo(dtype, compute.OpTypeConvertDType, stock, floats, against(kernel.NotEqual, 0), x)
	}
	return f.stockUnary(compute.OpTypeConvertDType, stock, x)
}

func (f *function) Abs(x value) (value, error) {
	return f.unary(compute.OpTypeAbs, compute.Function.Abs, against(kernel.And, notSign), x)
}

func (f *function) Neg(x value) (value, error) {
	return f.unary(compute.OpTypeNeg, compute.Function.Neg, against(kernel.Xor, signBit), x)
}

func (f *function) Sign(x value) (value, error) {
	return f.unary(compute.OpTypeSign, compute.Function.Sign, sign, x)
}

func (f *function) Rsqrt(x value) (value, error) {
	return f.unary(compute.OpTypeRsqrt, compute.Function.Rsqrt, rsqrt, x)
}

func (f *function) Round(x value) (value, error) {
	return f.unary(compute.OpTypeRound, compute.Function.Round, vector(kernel.RoundEven), x)
}

func (f *function) Sqrt(x value) (value, error) {
	return f.unary(compute.OpTypeSqrt, compute.Function.Sqrt, vector(kernel.Sqrt), x)
}

func (f *function) Floor(x value) (value, error) {
	return f.unary(compute.OpTypeFloor, compute.Function.Floor, vector(kernel.Floor), x)
}

func (f *function) Ceil(x value) (value, error) {
	return f.unary(compute.OpTypeCeil, compute.Function.Ceil, vector(kernel.Ceil), x)
}

func (f *function) Exp(x value) (value, error) {
	return f.unary(compute.OpTypeExp, compute.Function.Exp, vector(kernel.Exp), x)
}

func (f *function) Logistic(x value) (value, error) {
	return f.unary(compute.OpTypeLogistic, compute.Function.Logistic, vector(kernel.Logistic), x)
}

func (f *function) Log(x value) (value, error) {
	return f.unary(compute.OpTypeLog, compute.Function.Log, scalar("log", math.Log), x)
}

func (f *function) Log1p(x value) (value, error) {
	return f.unary(compute.OpTypeLog1p, compute.Function.Log1p, scalar("log1p", math.Log1p), x)
}

func (f *function) Expm1(x value) (value, error) {
	return f.unary(compute.OpTypeExpm1, compute.Function.Expm1, scalar("expm1", math.Expm1), x)
}

func (f *function) Sin(x value) (value, error) {
	return f.unary(compute.OpTypeSin, compute.Function.Sin, scalar("sin", math.Sin), x)
}

func (f *function) Cos(x value) (value, error) {
	return f.unary(compute.OpTypeCos, compute.Function.Cos, scalar("cos", math.Cos), x)
}

func (f *function) Tanh(x value) (value, error) {
	return f.unary(compute.OpTypeTanh, compute.Function.Tanh, scalar("tanh", math.Tanh), x)
}

func (f *function) Erf(x value) (value, error) {
	return f.unary(compute.OpTypeErf, compute.Function.Erf, scalar("erf", math.Erf), x)
}

func (f *function) IsFinite(x value) (value, error) {
	return f.unaryTo(dtypes.Bool, compute.OpTypeIsFinite, compute.Function.IsFinite, floats, isFinite, x)
}

func (f *function) IsNaN(x value) (value, error) {
	return f.unaryTo(dtypes.Bool, compute.OpTypeIsNaN, compute.Function.IsNaN, floats, isNaN, x)
}

func (f *function) LogicalNot(x value) (value, error) {
	return f.unaryTo(dtypes.Bool, compute.OpTypeLogicalNot, compute.Function.LogicalNot, bools, against(kernel.Xor, allBits), x)
}

func (f *function) Add(a, b value) (value, error) {
	return f.binary(compute.OpTypeAdd, compute.Function.Add, kernel.Add, a, b)
}

func (f *function) Sub(a, b value) (value, error) {
	return f.binary(compute.OpTypeSub, compute.Function.Sub, kernel.Sub, a, b)
}

func (f *function) Mul(a, b value) (value, error) {
	return f.binary(compute.OpTypeMul, compute.Function.Mul, kernel.Mul, a, b)
}

func (f *function) Div(a, b value) (value, error) {
	return f.binary(compute.OpTypeDiv, compute.Function.Div, kernel.Div, a, b)
}

func (f *function) Max(a, b value) (value, error) {
	return f.binary(compute.OpTypeMax, compute.Function.Max, kernel.Max, a, b)
}

func (f *function) Min(a, b value) (value, error) {
	return f.binary(compute.OpTypeMin, compute.Function.Min, kernel.Min, a, b)
}

func (f *function) Equal(a, b value) (value, error) {
	return f.binary(compute.OpTypeEqual, compute.Function.Equal, kernel.Equal, a, b)
}

func (f *function) NotEqual(a, b value) (value, error) {
	return f.binary(compute.OpTypeNotEqual, compute.Function.NotEqual, kernel.NotEqual, a, b)
}

func (f *function) LessOrEqual(a, b value) (value, error) {
	return f.binary(compute.OpTypeLessOrEqual, compute.Function.LessOrEqual, kernel.LessOrEqual, a, b)
}

func (f *function) GreaterOrEqual(a, b value) (value, error) {
	return f.binary(compute.OpTypeGreaterOrEqual, compute.Function.GreaterOrEqual, kernel.GreaterOrEqual, a, b)
}

func (f *function) LessThan(a, b value) (value, error) {
	return f.binary(compute.OpTypeLessThan, compute.Function.LessThan, kernel.Less, a, b)
}

func (f *function) GreaterThan(a, b value) (value, error) {
	return f.binary(compute.OpTypeGreaterThan, compute.Function.GreaterThan, kernel.Greater, a, b)
}

func (f *function) LogicalAnd(a, b value) (value, error) {
	return f.binaryOn(bools, compute.OpTypeLogicalAnd, compute.Function.LogicalAnd, kernel.And, a, b)
}

func (f *function) LogicalOr(a, b value) (value, error) {
	return f.binaryOn(bools, compute.OpTypeLogicalOr, compute.Function.LogicalOr, kernel.Or, a, b)
}

func (f *function) LogicalXor(a, b value) (value, error) {
	return f.binaryOn(bools, compute.OpTypeLogicalXor, compute.Function.LogicalXor, kernel.Xor, a, b)
}
