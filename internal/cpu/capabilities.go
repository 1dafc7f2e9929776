package cpu

import (
	"sync"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
)

var capabilities = sync.OnceValue(func() compute.Capabilities {
	c := compute.Capabilities{
		Operations: map[compute.OpType]bool{}, DTypes: map[dtypes.DType]bool{},
		PreferConstantsForVariables: true,
	}
	for _, op := range []compute.OpType{
		compute.OpTypeParameter, compute.OpTypeConstant, compute.OpTypeWhere, compute.OpTypeClamp,
		compute.OpTypeConvertDType, compute.OpTypeAbs, compute.OpTypeNeg, compute.OpTypeSign, compute.OpTypeRsqrt,
		compute.OpTypeRound, compute.OpTypeSqrt, compute.OpTypeFloor, compute.OpTypeCeil, compute.OpTypeExp,
		compute.OpTypeLogistic, compute.OpTypeLog, compute.OpTypeLog1p, compute.OpTypeExpm1, compute.OpTypeSin,
		compute.OpTypeCos, compute.OpTypeTanh, compute.OpTypeErf, compute.OpTypeIsFinite, compute.OpTypeIsNaN,
		compute.OpTypeLogicalNot, compute.OpTypeAdd, compute.OpTypeSub, compute.OpTypeMul, compute.OpTypeDiv,
		compute.OpTypeMax, compute.OpTypeMin, compute.OpTypeEqual, compute.OpTypeNotEqual, compute.OpTypeLessOrEqual,
		compute.OpTypeGreaterOrEqual, compute.OpTypeLessThan, compute.OpTypeGreaterThan, compute.OpTypeLogicalAnd,
		compute.OpTypeLogicalOr, compute.OpTypeLogicalXor, compute.OpTypeIdentity, compute.OpTypeOptimizationBarrier,
		compute.OpTypeSchedulingBarrier, compute.OpTypeReshape, compute.OpTypeTranspose, compute.OpTypeBroadcastInDim,
		compute.OpTypeSlice, compute.OpTypeReverse, compute.OpTypeConcatenate, compute.OpTypePad, compute.OpTypeIota,
		compute.OpTypePow, compute.OpTypeRem, compute.OpTypeReduceProduct, compute.OpTypeBitcast, compute.OpTypeArgMinMax,
		compute.OpTypeCumSum, compute.OpTypeGather, compute.OpTypeScatterSum, compute.OpTypeReduceSum,
		compute.OpTypeReduceMax, compute.OpTypeReduceMin, compute.OpTypeReduceLogicalAnd, compute.OpTypeReduceLogicalOr,
		compute.OpTypeReduceWindow, compute.OpTypeSelectAndScatterMax, compute.OpTypeDotGeneral,
		compute.OpTypeConvGeneral,
	} {
		c.Operations[op] = true
	}
	for _, dtype := range []dtypes.DType{
		dtypes.Bool, dtypes.Int8, dtypes.Int16, dtypes.Int32, dtypes.Int64, dtypes.Uint8, dtypes.Uint16, dtypes.Uint32, dtypes.Uint64,
		dtypes.Float16, dtypes.BFloat16, dtypes.Float32, dtypes.Float64,
	} {
		c.DTypes[dtype] = true
	}
	return c
})
