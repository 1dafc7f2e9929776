package network

import "github.com/gomlx/gomlx/core/graph"

const headWidth = 64

// The arrays of a HeadBatch. The last is the target of training.
const (
	headFeatures = iota
	headCosine
	headMedian
	headRadius
)

// Heads are the paper's D_φ and C_ψ, on one small trunk. They are told a class by its mean direction μ, its median
// angle and its code, and see a noisy direction z through z·μ. So their cost does not grow with the dimension:
//
//	D_φ = Π(μ + lean z),  C_ψ = median × exp(gain).
type Heads struct {
	// Lambda weighs the radius's error against the axis's.
	Lambda float64
}

// HeadInput is what the heads see of one row.
type HeadInput struct {
	// Cosine is z·μ, and Signal is the mean cosine of the noise.
	Cosine, Signal float64
	Median         float64
	Code           []float32
}

// HeadBatch holds the heads' inputs.
type HeadBatch []Array

// NewHeadBatch returns a batch of the given number of rows, with room for the targets if it is for training.
func NewHeadBatch(rows, codeSize int, training bool) HeadBatch {
	batch := HeadBatch{NewArray(rows, 3+codeSize), NewArray(rows, 1), NewArray(rows, 1)}
	if training {
		batch = append(batch, NewArray(rows, 1))
	}
	return batch
}

// Set sets a row's inputs.
func (b HeadBatch) Set(row int, in HeadInput) {
	features := b[headFeatures].Row(row)
	copy(features[copy(features, []float32{float32(in.Cosine), float32(in.Signal), float32(in.Median)}):], in.Code)
	b[headCosine].Values[row], b[headMedian].Values[row] = float32(in.Cosine), float32(in.Median)
}

// SetRadius sets a row's target.
func (b HeadBatch) SetRadius(row int, radius float64) { b[headRadius].Values[row] = float32(radius) }

// Predict is the Func from a HeadBatch to each row's lean and radius.
func (Heads) Predict(s Scope, in []*Node) []*Node {
	hidden := SiLU(Dense(s.In("trunk"), in[headFeatures], headWidth, Entry))
	lean := graph.MulScalar(Dense(s.In("lean"), hidden, 1, Entry), 0.1)
	gain := graph.MulScalar(Dense(s.In("gain"), hidden, 1, Exit), 0.1)
	return []*Node{lean, graph.Mul(in[headMedian], graph.Exp(gain))}
}

// Loss is the Func of the joint loss of the paper's §4.3, ‖D_φ − μ‖² + λ (C_ψ − θ)².
func (h Heads) Loss(s Scope, in []*Node) []*Node {
	out := h.Predict(s, in)
	along := graph.OnePlus(graph.Mul(out[0], in[headCosine]))
	across := graph.Mul(graph.Square(out[0]), graph.OneMinus(graph.Square(in[headCosine])))
	axisError := Cosine(graph.Mul(along, graph.Rsqrt(graph.Add(graph.Square(along), across))))
	radiusError := graph.Square(graph.Sub(out[1], in[headRadius]))
	return []*Node{graph.ReduceAllMean(graph.Add(axisError, graph.MulScalar(radiusError, h.Lambda)))}
}
