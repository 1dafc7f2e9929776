package onnx

import (
	"github.com/gomlx/compute-onnx/support/protos"
)

// rewriteNode adds the node, or others that do its work.
func (r *rewriter) rewriteNode(n *node) {
	switch n.OpType {
	case "Constant":
		r.constant(n.Output[0], constantValue(n))
		return
	case "PRelu":
		x, slope := n.Input[0], n.Input[1]
		r.emit(n.Output[0], "Where", r.emit(r.newName(), "Less", x, r.scalar(0)), r.emit(r.newName(), "Mul", x, slope), x)
		return
	case "Sum":
		total := n.Input[0]
		for _, term := range n.Input[1:] {
			total = r.emit(r.newName(), "Add", total, term)
		}
		r.emit(n.Output[0], "Identity", total)
		return
	case "Dropout":
		r.emit(n.Output[0], "Identity", n.Input[0])
		return
	case "GlobalMaxPool":
		n.OpType = "MaxPool"
		setInts(n, "kernel_shape", convert[int64](r.shapeOf(n.Input[0])[2:]))
	case "Conv", "MaxPool", "AveragePool":
		r.explicitPads(n)
	case "BatchNormalization":
		take(n, "momentum") // it has no part in inference, but the converter takes only the default
	case "Cast":
		if to := attribute(n, "to"); isFloat(int32(to.GetI())) {
			to.I = int64(protos.TensorProto_FLOAT)
		}
	case "ConstantOfShape":
		if value := attribute(n, "value"); value != nil {
			value.T = r.checked(value.T)
		}
	case "Clip": // before opset 11 the bounds were attributes, which the converter would ignore
		if len(n.Input) == 1 {
			n.Input = append(n.Input, r.scalarInput(n, "min"), r.scalarInput(n, "max"))
		}
	case "Pad": // likewise
		if len(n.Input) == 1 {
			n.Input = append(n.Input, r.integers(take(n, "pads").GetInts()), r.scalarInput(n, "value"))
		}
	case "Resize": // the converter would interpolate linearly, and say nothing
		if string(attribute(n, "mode").GetS()) == "cubic" || attribute(n, "antialias").GetI() != 0 {
			fail("it has a cubic or antialiased Resize, which is not supported; export it for one size of image, without resizing")
		}
	}
	r.nodes = append(r.nodes, n)
}

// scalarInput turns an attribute into an input, which has no name if the attribute is absent.
func (r *rewriter) scalarInput(n *node, name string) string {
	if a := take(n, name); a != nil {
		return r.scalar(a.F)
	}
	return ""
}

func constantValue(n *node) *protos.TensorProto {
	switch a := n.Attribute[0]; a.Name {
	case "value":
		return a.T
	case "value_float":
		return floatTensor([]float32{a.F})
	case "value_floats":
		return floatTensor(a.Floats, int64(len(a.Floats)))
	case "value_int":
		return integerTensor([]int64{a.I})
	case "value_ints":
		return integerTensor(a.Ints, int64(len(a.Ints)))
	default:
		fail("it has a Constant with %q, which is not supported", a.Name)
		return nil
	}
}
