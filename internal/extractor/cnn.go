package extractor

import (
	"math"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/hyperspherediff/hsdiff/internal/network"
)

const (
	featureCount = 128
	// Images with a longer side are shrunk to this one.
	maxWorkingSide = 48
)

// levels lists the channels of each convolution. The image is halved after each level.
var levels = [][]int{{16}, {32, 32}, {64, 64}}

// cnn maps prepared images to features.
func cnn(s network.Scope, x *network.Node) *network.Node {
	role := network.Entry
	for level, widths := range levels {
		for i, width := range widths {
			layer := s.In("level%d.conv%d", level, i)
			x, role = network.Conv(layer, x, width, role), network.Inner
			if i == len(widths)-1 {
				x = graph.MaxPool(x).Window(2).Strides(2).PadSame().Done()
			}
			x = network.SiLU(graph.Add(graph.MulScalar(x, siluGain), layer.Weight(network.Spec{Name: "bias", Dims: []int{1, 1, 1, width}})))
		}
	}
	return network.Dense(s.In("head"), graph.Reshape(x, x.Shape().Dim(0), -1), featureCount, network.Entry)
}

// siluGain makes up for the variance that SiLU takes away, since no layer normalises.
const siluGain = 1.5

// arcFace returns the mean cross-entropy of scaled cosines to a learnt axis for each class, with a margin added to
// the angle of the true class (Deng et al. 2019). The labels are [batch, 1], and the margin is in radians.
func arcFace(s network.Scope, features, labels, margin *network.Node, classes int) *network.Node {
	axes := s.Weight(network.Spec{Name: axesName, Dims: []int{classes, featureCount}, Spread: 1 / math.Sqrt(featureCount)})
	cosines := graph.DotGeneral(unitRows(features), []int{1}, nil, unitRows(axes), []int{1}, nil)
	isTrue := graph.ConvertDType(graph.Equal(graph.Iota(cosines.Graph(), cosines.Shape(), 1), labels), cosines.DType())

	cosine := graph.ReduceAndKeep(graph.Mul(cosines, isTrue), graph.ReduceSum, 1)
	sine := graph.Sqrt(graph.MaxScalar(graph.OneMinus(graph.Square(cosine)), 1e-6))
	widened := graph.Sub(graph.Mul(cosine, graph.Cos(margin)), graph.Mul(sine, graph.Sin(margin)))
	// Near the far pole cos(θ + m) would rise again, so beyond a right angle the margin costs what it does there.
	widened = graph.Where(graph.IsPositive(cosine), widened, graph.Sub(cosine, graph.Sin(margin)))

	// The more classes there are, the sharper the softmax must be for the true one to outweigh the rest.
	sharpness := 8 + 2*math.Log(float64(classes))
	logits := graph.MulScalar(graph.Add(cosines, graph.Mul(isTrue, graph.Sub(widened, cosine))), sharpness)
	total := graph.ReduceAndKeep(graph.Exp(logits), graph.ReduceSum, 1) // bounded logits cannot overflow
	return graph.ReduceAllMean(graph.Sub(graph.Log(total), graph.MulScalar(widened, sharpness)))
}

// axesName names the weight that only training needs.
const axesName = "axes"

func unitRows(x *network.Node) *network.Node {
	return graph.Mul(x, graph.Rsqrt(graph.AddScalar(graph.ReduceAndKeep(graph.Square(x), graph.ReduceSum, 1), 1e-12)))
}
