package network

import (
	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"
)

// unet maps [batch, height, width, any] images of any size to ones with the given channels.
// It also returns a summary of each image, for the length head.
func unet(s Scope, shape Shape, x, context *Node, channels int) (out, summary *Node) {
	height, width := x.Shape().Dim(1), x.Shape().Dim(2)
	bottom := len(shape.Widths) - 1
	h := Conv(s.In("stem"), toPatches(padToMultiple(x, shape.Patch<<bottom), shape.Patch), shape.Widths[0], Entry)

	skips := make([]*Node, bottom)
	for level := range bottom {
		skips[level] = residualBlocks(s.In("down%d", level), shape, shape.Blocks, h, context)
		h = Project(s.In("widen%d", level), Pool(skips[level]), shape.Widths[level+1], Inner)
	}
	h = residualBlocks(s.In("middle"), shape, 2*shape.Blocks, h, context)
	for level := bottom - 1; level >= 0; level-- {
		h = graph.Add(skips[level], upsample(Project(s.In("narrow%d", level), h, shape.Widths[level], Inner)))
		h = residualBlocks(s.In("up%d", level), shape, shape.Blocks, h, context)
	}

	h = SiLU(modulate(s.In("norm"), h, context))
	out = fromPatches(Conv(s.In("head"), h, channels*shape.Patch*shape.Patch, Exit), shape.Patch)
	all := graph.AxisRange()
	return graph.Slice(out, all, graph.AxisRange(0, height), graph.AxisRange(0, width), all), graph.ReduceMean(h, 1, 2)
}

func residualBlocks(s Scope, shape Shape, count int, x, context *Node) *Node {
	for i := range count {
		block := s.In("block%d", i)
		h := Conv(block.In("first"), SiLU(modulate(block.In("norm1"), x, context)), lastDim(x), Inner)
		h = Conv(block.In("second"), SiLU(modulate(block.In("norm2"), h, context)), lastDim(x), Closing)
		x = graph.Add(x, h)
		if max(x.Shape().Dim(1), x.Shape().Dim(2)) <= shape.Attention {
			x = attend(block.In("attention"), x, context)
		}
	}
	return x
}

// padToMultiple adds zeros below and to the right of images.
func padToMultiple(x *Node, multiple int) *Node {
	missing := func(axis int) compute.PadAxis {
		return compute.PadAxis{End: (multiple - x.Shape().Dim(axis)%multiple) % multiple}
	}
	if missing(1).End == 0 && missing(2).End == 0 {
		return x
	}
	return graph.Pad(x, graph.ScalarZero(x.Graph(), x.DType()), compute.PadAxis{}, missing(1), missing(2), compute.PadAxis{})
}
