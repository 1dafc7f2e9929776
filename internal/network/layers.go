package network

import (
	"math"

	"github.com/gomlx/gomlx/core/graph"
)

// Role says where a linear layer sits, which decides how it starts and how it is optimised.
type Role int

const (
	// Entry reads a network's input.
	Entry Role = iota
	// Inner maps one hidden layer to the next.
	Inner
	// Closing ends a residual branch. It starts at zero, so that the block starts as the identity.
	Closing
	// Exit writes an output or a modulation, and starts at zero.
	Exit
)

const normEpsilon = 1e-5

func linearWeight(s Scope, role Role, dims ...int) *Node {
	spec := Spec{Name: "weight", Dims: dims, Hidden: role == Inner || role == Closing}
	if role == Entry || role == Inner {
		fanIn := Array{Dims: dims[:len(dims)-1]}.Shape().Size()
		spec.Spread = 1 / math.Sqrt(float64(fanIn))
	}
	return s.Weight(spec)
}

func addBias(s Scope, x *Node) *Node {
	bias := s.Weight(Spec{Name: "bias", Dims: []int{lastDim(x)}})
	return graph.Add(x, graph.ExpandLeftToRank(bias, x.Rank()))
}

func lastDim(x *Node) int { return x.Shape().Dim(-1) }

// Project maps the last axis of x linearly to the given width.
func Project(s Scope, x *Node, width int, role Role) *Node {
	dims := x.Shape().Clone().Dimensions
	dims[len(dims)-1] = width
	weight := linearWeight(s, role, lastDim(x), width)
	return graph.Reshape(graph.DotProduct(graph.Reshape(x, -1, lastDim(x)), weight), dims...)
}

// Dense is Project with a bias.
func Dense(s Scope, x *Node, width int, role Role) *Node {
	return addBias(s, Project(s, x, width, role))
}

// Conv is a 3×3 convolution, without a bias, that keeps the size of [batch, height, width, channels] images.
func Conv(s Scope, x *Node, channels int, role Role) *Node {
	return graph.Convolve(x, linearWeight(s, role, 3, 3, lastDim(x), channels)).PadSame().Done()
}

// SiLU is x·sigmoid(x).
func SiLU(x *Node) *Node { return graph.Mul(x, graph.Logistic(x)) }

// modulate divides each row by its root mean square, then scales and shifts its channels as the context says.
// The statistics are folded into the scale, so that the large tensor sees one multiply and one add.
func modulate(s Scope, x, context *Node) *Node {
	axes, perRow := make([]int, x.Rank()-1), make([]int, x.Rank())
	for i := range axes {
		axes[i], perRow[i] = i+1, 1
	}
	perRow[0], perRow[x.Rank()-1] = x.Shape().Dim(0), lastDim(x)
	meanSquare := graph.Reshape(graph.ReduceMean(graph.Square(x), axes...), -1, 1)
	gain := graph.OnePlus(Dense(s.In("scale"), context, lastDim(x), Exit))
	scale := graph.Mul(gain, graph.Rsqrt(graph.AddScalar(meanSquare, normEpsilon)))
	shift := Dense(s.In("shift"), context, lastDim(x), Exit)
	return graph.Add(graph.Mul(x, graph.Reshape(scale, perRow...)), graph.Reshape(shift, perRow...))
}

// Pool halves the height and width of images by averaging.
func Pool(x *Node) *Node {
	d := x.Shape().Dimensions
	return graph.ReduceMean(graph.Reshape(x, d[0], d[1]/2, 2, d[2]/2, 2, d[3]), 2, 4)
}

// upsample doubles the height and width of images by repeating pixels.
func upsample(x *Node) *Node {
	d := x.Shape().Dimensions
	repeated := graph.BroadcastToDims(graph.Reshape(x, d[0], d[1], 1, d[2], 1, d[3]), d[0], d[1], 2, d[2], 2, d[3])
	return graph.Reshape(repeated, d[0], 2*d[1], 2*d[2], d[3])
}

// toPatches moves each size×size square of pixels into the channels.
func toPatches(x *Node, size int) *Node {
	d := x.Shape().Dimensions
	split := graph.Reshape(x, d[0], d[1]/size, size, d[2]/size, size*d[3])
	return graph.Reshape(graph.Transpose(split, 2, 3), d[0], d[1]/size, d[2]/size, size*size*d[3])
}

// fromPatches undoes toPatches.
func fromPatches(x *Node, size int) *Node {
	d := x.Shape().Dimensions
	split := graph.Reshape(x, d[0], d[1], d[2], size, d[3]/size)
	return graph.Reshape(graph.Transpose(split, 2, 3), d[0], d[1]*size, d[2]*size, d[3]/(size*size))
}
