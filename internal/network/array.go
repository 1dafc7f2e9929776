package network

import (
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
)

// Array is a dense row-major array on the host.
type Array struct {
	Dims   []int
	Values []float32
}

// NewArray returns an array of zeros.
func NewArray(dims ...int) Array {
	size := 1
	for _, dim := range dims {
		size *= dim
	}
	return Array{Dims: dims, Values: make([]float32, size)}
}

// Row returns the values at index i of the first axis, without copying.
func (a Array) Row(i int) []float32 {
	width := len(a.Values) / a.Dims[0]
	return a.Values[i*width : (i+1)*width]
}

// Shape returns the array's shape as GoMLX names it.
func (a Array) Shape() shapes.Shape { return shapes.Make(dtypes.Float32, a.Dims...) }

// Constant copies the array into the graph. Call it under Catch.
func (a Array) Constant(g *graph.Graph) *Node {
	return graph.ConstDonatedTensor(g, Must(tensors.FromBuffer(Upload(g.Backend(), []Array{a})[0])))
}
