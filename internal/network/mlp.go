package network

import "github.com/gomlx/gomlx/core/graph"

// mlp maps rows to rows of the same size. It also returns a summary of each row, for the length head.
func mlp(s Scope, shape Shape, x, context *Node) (out, summary *Node) {
	width := shape.Widths[0]
	h := Dense(s.In("stem"), x, width, Entry)
	for i := range shape.Blocks {
		block := s.In("block%d", i)
		inner := SiLU(Dense(block.In("first"), modulate(block.In("norm"), h, context), width, Inner))
		h = graph.Add(h, Project(block.In("second"), inner, width, Closing))
	}
	h = modulate(s.In("norm"), h, context)
	return Dense(s.In("head"), h, lastDim(x), Exit), h
}
