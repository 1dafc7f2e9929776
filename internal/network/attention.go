package network

import (
	"math"

	"github.com/gomlx/gomlx/core/graph"
)

// attend adds one head of self-attention over the positions of each image.
func attend(s Scope, x, context *Node) *Node {
	channels := lastDim(x)
	h := graph.Reshape(modulate(s.In("norm"), x, context), x.Shape().Dim(0), -1, channels)
	query, key, value := Project(s.In("query"), h, channels, Inner), Project(s.In("key"), h, channels, Inner), Project(s.In("value"), h, channels, Inner)
	weights := graph.Softmax(graph.DivScalar(graph.Einsum("bqc,bkc->bqk", query, key), math.Sqrt(float64(channels))))
	mixed := Project(s.In("out"), graph.Einsum("bqk,bkc->bqc", weights, value), channels, Closing)
	return graph.Add(x, graph.ReshapeWithShape(mixed, x.Shape()))
}
