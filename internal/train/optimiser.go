package train

import (
	"math"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/hyperspherediff/hsdiff/internal/network"
)

// Optimiser holds the peak learning rates.
type Optimiser struct {
	// Adam is the rate of every weight that Muon does not take.
	Adam float64 `json:"adam"`
	// Muon is the rate of the hidden matrices. With zero, Adam takes those too.
	Muon float64 `json:"muon,omitempty"`
}

// Backend returns the fast one of two backends if it is precise enough. Muon's iteration multiplies the rounding errors
// of its first products by 10⁵, which TF32 does not survive.
func (o Optimiser) Backend(exact, fast compute.Backend) compute.Backend {
	if o.Muon > 0 {
		return exact
	}
	return fast
}

const (
	momentumDecay = 0.9
	varianceDecay = 0.99
	adamEpsilon   = 1e-8
	// averageExponent weights step t by t to this power in the averaged weights (Karras et al. 2024, §3.1),
	// so that the average spans the same share of a run of any length.
	averageExponent = 16
)

// The scalars that change from step to step, which the host works out.
const (
	adamRate = iota
	muonRate
	varianceCorrection
	averageShare
	scalarCount
)

// scalars returns those of the given step, counted from 1, at a share of the peak rates.
func (o Optimiser) scalars(step int, share float64) []network.Array {
	t := float64(step)
	arrays := make([]network.Array, scalarCount)
	for i, value := range [scalarCount]float64{
		adamRate:           share * o.Adam / (1 - math.Pow(momentumDecay, t)),
		muonRate:           share * o.Muon,
		varianceCorrection: 1 / (1 - math.Pow(varianceDecay, t)),
		averageShare:       1 - math.Pow(1-1/t, averageExponent+1),
	} {
		arrays[i] = network.Array{Values: []float32{float32(value)}}
	}
	return arrays
}

// The arrays that the optimiser keeps for each weight, named by these prefixes in a State.
const (
	currentSlot  = "current/"
	averageSlot  = "average/"
	momentumSlot = "momentum/"
	varianceSlot = "variance/"
)

func (o Optimiser) usesMuon(spec network.Spec) bool { return o.Muon > 0 && spec.Hidden }

func (o Optimiser) slots(spec network.Spec) []string {
	if o.usesMuon(spec) {
		return []string{currentSlot, averageSlot, momentumSlot}
	}
	return []string{currentSlot, averageSlot, momentumSlot, varianceSlot}
}

// update maps one weight's slots to their next values, in the order of slots.
func update(slots []*network.Node, gradient *network.Node, scalars []*network.Node) []*network.Node {
	momentum := decay(slots[2], gradient, momentumDecay)
	moments := []*network.Node{momentum}
	var change *network.Node
	if len(slots) == 3 {
		change = graph.Mul(orthogonalise(decay(momentum, gradient, momentumDecay)), scalars[muonRate])
	} else {
		variance := decay(slots[3], graph.Square(gradient), varianceDecay)
		spread := graph.AddScalar(graph.Sqrt(graph.Mul(variance, scalars[varianceCorrection])), adamEpsilon)
		change, moments = graph.Mul(graph.Div(momentum, spread), scalars[adamRate]), append(moments, variance)
	}
	current := graph.Sub(slots[0], change)
	average := graph.Add(slots[1], graph.Mul(graph.Sub(current, slots[1]), scalars[averageShare]))
	return append([]*network.Node{current, average}, moments...)
}

func decay(old, latest *network.Node, keep float64) *network.Node {
	return graph.Add(graph.MulScalar(old, keep), graph.MulScalar(latest, 1-keep))
}

// orthogonalise brings the singular values of a weight, seen as [inputs, outputs], near to 1 by the quintic
// Newton-Schulz iteration of Muon (Jordan et al. 2024): X ← X (aI + bG + cG²) with G = XᵀX. The iteration is
// carried by G alone, which is far smaller than a convolution's X.
func orthogonalise(weight *network.Node) *network.Node {
	const a, b, c, iterations = 3.4445, -4.7750, 2.0315, 5
	x := graph.Reshape(weight, -1, weight.Shape().Dim(-1))
	inputs, outputs := x.Shape().Dim(0), x.Shape().Dim(1)
	x = graph.Mul(x, graph.Rsqrt(graph.AddScalar(graph.ReduceAllSum(graph.Square(x)), 1e-24)))
	long, size := 0, min(inputs, outputs)
	if outputs > inputs {
		long = 1
	}
	diagonal := network.NewArray(size, size)
	for i := range size {
		diagonal.Row(i)[i] = a
	}
	linear, gram := diagonal.Constant(x.Graph()), graph.DotGeneral(x, []int{long}, nil, x, []int{long}, nil)
	var product *network.Node
	for i := range iterations {
		factor := graph.Add(linear, graph.Add(graph.MulScalar(gram, b), graph.MulScalar(graph.DotProduct(gram, gram), c)))
		if i < iterations-1 {
			gram = graph.DotProduct(factor, graph.DotProduct(gram, factor))
		}
		if i > 0 {
			factor = graph.DotProduct(product, factor)
		}
		product = factor
	}
	factors := [2]*network.Node{x, x}
	factors[1-long] = graph.MulScalar(product, math.Sqrt(max(1, float64(outputs)/float64(inputs))))
	return graph.ReshapeWithShape(graph.DotProduct(factors[0], factors[1]), weight.Shape())
}
