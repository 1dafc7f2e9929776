package onnx

import (
	"slices"

	"github.com/gomlx/compute-onnx/support/protos"
)

// explicitPads turns auto_pad, ceil_mode and count_include_pad of a convolution or a pool into plain padding.
func (r *rewriter) explicitPads(n *node) {
	kernel := attribute(n, "kernel_shape").GetInts()
	if kernel == nil {
		kernel = convert[int64](r.shapeOf(n.Input[1])[2:])
	}
	axes := len(kernel)
	strides, pads := intsOr(attribute(n, "strides"), 1, axes), intsOr(attribute(n, "pads"), 0, 2*axes)
	spans := intsOr(attribute(n, "dilations"), 1, axes)
	for i := range spans {
		spans[i] = (kernel[i]-1)*spans[i] + 1
	}

	ceil := take(n, "ceil_mode").GetI() != 0
	switch mode := string(take(n, "auto_pad").GetS()); mode {
	case "", "NOTSET":
	case "VALID":
		clear(pads)
	case "SAME_UPPER", "SAME_LOWER":
		pads, ceil = r.samePads(n.Input[0], spans, strides, mode == "SAME_UPPER"), false
	default:
		fail("its %s has the unknown auto_pad %q", n.OpType, mode)
	}

	// Rounding up is rounding down with stride − 1 more at the end, but no window may start in that padding.
	extra := make([]int64, 2*axes)
	for i := range axes {
		if ceil {
			extra[axes+i] = max(min(strides[i]-1, spans[i]-1-pads[axes+i]), 0)
		}
	}
	if take(n, "count_include_pad").GetI() != 0 && slices.Max(pads) > 0 {
		zeros := r.integers(slices.Concat([]int64{0, 0}, pads[:axes], []int64{0, 0}, pads[axes:]))
		n.Input[0] = r.emit(r.newName(), "Pad", n.Input[0], zeros)
		clear(pads)
	}
	for i := range pads {
		pads[i] += extra[i]
	}
	setInts(n, "pads", pads)
}

// samePads returns the padding that gives ⌈size / stride⌉ outputs. An odd one out goes at the end if upper is set.
func (r *rewriter) samePads(input string, spans, strides []int64, upper bool) []int64 {
	axes := len(spans)
	sizes := slices.Repeat([]int64{1}, axes) // with strides of 1 they do not matter
	if slices.Max(strides) > 1 {
		sizes = convert[int64](r.shapeOf(input)[2:])
	}
	pads := make([]int64, 2*axes)
	for i := range axes {
		total := max(spans[i]-1-(sizes[i]-1)%strides[i], 0)
		pads[i], pads[axes+i] = total/2, total-total/2
		if !upper {
			pads[i], pads[axes+i] = pads[axes+i], pads[i]
		}
	}
	return pads
}

func intsOr(a *protos.AttributeProto, otherwise int64, count int) []int64 {
	if len(a.GetInts()) == 0 {
		return slices.Repeat([]int64{otherwise}, count)
	}
	return slices.Clone(a.Ints)
}
