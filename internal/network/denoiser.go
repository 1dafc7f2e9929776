package network

import (
	"math"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/hyperspherediff/hsdiff/internal/gaussian"
)

// lengthLossWeight is the weight of the length's error beside the direction's.
const lengthLossWeight = 0.05

// Denoiser estimates a clean row from a noisy one: the class Gaussian's closed form plus a learned residual.
// With class mean c, covariance U diag(λ) Uᵀ, noise variance v and r = point − c,
//
//	m = c + U diag(λ / (λ + v)) Uᵀ r + c_out F(r / c_in, log v, class, difficulty),
//
// where c_in² = λ + v and c_out² = λ v / (λ + v). F starts at zero.
type Denoiser struct {
	Shape    Shape
	Gaussian *gaussian.Model
	// CodeSize, if set, is the length of the codes in place of the Gaussian's.
	CodeSize int
	// Image is the height, width and channels of the rows, or nil for vectors.
	Image []int
	// LengthSpread is the variance of the length over all classes divided by that within one,
	// or zero where the process has no length.
	LengthSpread float64
	// HasBase puts an estimate that comes with each row of the batch in place of the closed form. F sees it too.
	HasBase bool
	// AngleLoss, if set, trains the direction in place of the squared error.
	AngleLoss AngleLoss
}

// estimate is a denoised batch, with each part's expected squared error under the closed form.
type estimate struct {
	direction, directionError *Node
	length, lengthError       *Node
}

// Denoise is the Func from a Batch's inputs to the estimated directions and, if the process has them, lengths.
func (d Denoiser) Denoise(s Scope, inputs []*Node) []*Node {
	e := d.estimate(s, inputs)
	if e.length == nil {
		return []*Node{e.direction}
	}
	return []*Node{e.direction, e.length}
}

// Loss is the Func from a Batch's inputs and targets to the mean squared error, in units of the closed form's.
// An AngleLoss changes its gradient and not its value, so that held-out losses compare whatever trained the weights.
func (d Denoiser) Loss(s Scope, inputs []*Node) []*Node {
	e := d.estimate(s, inputs)
	relative := func(got, want, expected *Node) *Node {
		return graph.ReduceAllMean(graph.Div(graph.Square(graph.Sub(got, want)), expected))
	}
	loss := relative(e.direction, inputs[cleanDirection], e.directionError)
	if d.AngleLoss != nil {
		errors := graph.Div(d.AngleLoss.squaredError(e.direction, inputs), e.directionError)
		trained := graph.DivScalar(graph.ReduceAllMean(errors), d.Gaussian.Dim)
		loss = graph.Add(graph.StopGradient(loss), graph.Sub(trained, graph.StopGradient(trained)))
	}
	if e.length != nil {
		loss = graph.Add(loss, graph.MulScalar(relative(e.length, inputs[cleanLength], e.lengthError), lengthLossWeight))
	}
	return []*Node{loss}
}

func (d Denoiser) estimate(s Scope, in []*Node) estimate {
	form := newClosedForm(d.Gaussian, in)
	unit := d.Gaussian.Variance()
	features := []*Node{noiseFeatures(graph.Div(in[noiseVariance], in[spreadGain]), unit), in[classCode], in[classKnown], in[difficulty]}

	var length lengthForm
	if d.LengthSpread > 0 {
		length = newLengthForm(unit, d.LengthSpread, in)
		features = append(features, noiseFeatures(in[lengthNoiseVariance], unit), length.whitened)
	}
	if d.HasBase {
		features = append(features, graph.Mul(graph.Sub(in[baseEstimate], form.mean(nil)), graph.Rsqrt(form.meanError)))
	}
	context := SiLU(Dense(s.In("context1"), graph.Concatenate(features, 1), d.Shape.Context, Entry))
	context = SiLU(Dense(s.In("context2"), context, d.Shape.Context, Inner))

	e := estimate{directionError: form.meanError}
	var summary *Node
	if d.Image == nil {
		var residual *Node
		residual, summary = mlp(s, d.Shape, form.whitened(), context)
		e.direction = form.mean(residual)
		if d.HasBase {
			e.direction = graph.Add(in[baseEstimate], graph.Mul(graph.Sqrt(form.meanError), residual))
		}
	} else {
		e.direction, summary = d.refineImage(s, form, context)
	}
	if d.LengthSpread > 0 {
		hidden := SiLU(Dense(s.In("length1"), graph.Concatenate([]*Node{summary, context}, 1), d.Shape.Context, Entry))
		e.length = graph.Add(length.mean, graph.Mul(graph.Sqrt(length.error), Dense(s.In("length2"), hidden, 1, Exit)))
		e.lengthError = length.error
	}
	return e
}

// refineImage shows the U-Net the closed-form estimate and what that leaves unexplained, both near unit variance.
func (d Denoiser) refineImage(s Scope, form closedForm, context *Node) (direction, summary *Node) {
	asImages := func(rows *Node) *Node { return graph.Reshape(rows, append([]int{-1}, d.Image...)...) }
	mean := form.mean(nil)
	channels := []*Node{
		asImages(graph.MulScalar(mean, math.Sqrt(float64(d.Gaussian.Dim)))),
		asImages(graph.Mul(graph.Sub(form.point, mean), graph.Rsqrt(form.unexplained()))),
	}
	residual, summary := unet(s, d.Shape, graph.Concatenate(channels, 3), context, d.Image[2])
	return graph.Add(mean, graph.Mul(graph.Sqrt(form.meanError), graph.Reshape(residual, -1, d.Gaussian.Dim))), summary
}

// noiseFeatures gives sines and cosines of log(σ / s), limited to the range that training covers.
func noiseFeatures(variance *Node, unit float64) *Node {
	level := graph.ClipScalar(graph.MulScalar(graph.Log(graph.DivScalar(variance, unit)), 0.5), -6, 5)
	angles := graph.Mul(level, graph.Const(level.Graph(), [][]float32{{0.25, 0.5, 1, 2}}))
	return graph.Concatenate([]*Node{graph.Sin(angles), graph.Cos(angles)}, 1)
}
