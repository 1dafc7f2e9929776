package network

import (
	"github.com/gomlx/gomlx/core/graph"

	"github.com/hyperspherediff/hsdiff/internal/gaussian"
)

// closedForm is the exact denoiser of a Gaussian whose covariance is U diag(λ) Uᵀ on a basis U and isotropic off it.
type closedForm struct {
	dim, rank     int
	basis         *Node // Uᵀ
	point, centre *Node
	noise         *Node // v
	coordinates   *Node // Uᵀ r
	spread, rest  *Node // λ on the basis, and off it
	// meanError is the mean of c_out² over all directions.
	meanError *Node
}

func newClosedForm(model *gaussian.Model, in []*Node) closedForm {
	g, rank := in[noisyPoint].Graph(), model.Rank()
	// A row whose class is withheld spreads around the overall mean as all the classes together do.
	within, total := graph.Mul(in[classKnown], in[spreadGain]), graph.OneMinus(in[classKnown])
	variances := func(from, to int) *Node {
		row := func(values []float32) *Node { return Array{[]int{1, to - from}, values[from:to]}.Constant(g) }
		return graph.Add(graph.Mul(within, row(model.Within)), graph.Mul(total, row(model.Total)))
	}
	f := closedForm{
		dim: model.Dim, rank: rank,
		basis: Array{[]int{rank, model.Dim}, model.Basis}.Constant(g),
		point: in[noisyPoint], centre: in[classMean], noise: in[noiseVariance],
		spread: variances(0, rank), rest: variances(rank, rank+1),
	}
	f.coordinates = graph.DotGeneral(graph.Sub(f.point, f.centre), []int{1}, nil, f.basis, []int{1}, nil)
	f.meanError = f.average(func(spread *Node) *Node { return posteriorVariance(spread, f.noise) })
	return f
}

// shrinkage is λ / (λ + v).
func shrinkage(spread, noise *Node) *Node { return graph.Div(spread, graph.Add(spread, noise)) }

// posteriorVariance is c_out² = λ v / (λ + v).
func posteriorVariance(spread, noise *Node) *Node { return graph.Mul(shrinkage(spread, noise), noise) }

// average returns the mean of a function of λ over all the directions.
func (f closedForm) average(of func(spread *Node) *Node) *Node {
	onBasis := graph.ReduceAndKeep(of(f.spread), graph.ReduceSum, 1)
	return graph.DivScalar(graph.Add(onBasis, graph.MulScalar(of(f.rest), f.dim-f.rank)), f.dim)
}

// whitened is Uᵀ r / c_in.
func (f closedForm) whitened() *Node {
	return graph.Mul(f.coordinates, graph.Rsqrt(graph.Add(f.spread, f.noise)))
}

// unexplained is the variance of the point around the closed-form estimate: the mean of v² / (λ + v).
func (f closedForm) unexplained() *Node {
	return f.average(func(spread *Node) *Node { return graph.Mul(shrinkage(f.noise, spread), f.noise) })
}

// mean returns the estimate, with c_out times the residual added on the basis unless that is nil.
func (f closedForm) mean(residual *Node) *Node {
	offBasis := shrinkage(f.rest, f.noise)
	onBasis := graph.Mul(graph.Sub(shrinkage(f.spread, f.noise), offBasis), f.coordinates)
	if residual != nil {
		onBasis = graph.Add(onBasis, graph.Mul(graph.Sqrt(posteriorVariance(f.spread, f.noise)), residual))
	}
	shrunk := graph.Add(f.centre, graph.Mul(offBasis, graph.Sub(f.point, f.centre)))
	return graph.Add(shrunk, graph.DotProduct(onBasis, f.basis))
}

// lengthForm is the same closed form for the one coordinate that holds the length.
type lengthForm struct{ whitened, mean, error *Node }

func newLengthForm(within, totalOverWithin float64, in []*Node) lengthForm {
	known, noise := in[classKnown], in[lengthNoiseVariance]
	spread := graph.MulScalar(graph.Add(known, graph.MulScalar(graph.OneMinus(known), totalOverWithin)), within)
	offset := graph.Sub(in[noisyLength], in[classLength])
	return lengthForm{
		whitened: graph.Mul(offset, graph.Rsqrt(graph.Add(spread, noise))),
		mean:     graph.Add(in[classLength], graph.Mul(shrinkage(spread, noise), offset)),
		error:    posteriorVariance(spread, noise),
	}
}
