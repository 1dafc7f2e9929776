package network

import "github.com/gomlx/gomlx/core/graph"

// AngleLoss is a penalty on the cosine between the predicted and the true score. For a small angle θ it is θ².
type AngleLoss func(cosine *Node) *Node

// Cosine is the paper's cosine loss, 2 (1 − cos θ).
func Cosine(cosine *Node) *Node { return graph.MulScalar(graph.OneMinus(cosine), 2) }

// Geodesic is the paper's geodesic loss, θ². With h = cos(θ/2), θ/2 is √(1 − h) times a cubic in h, to within 7e-5
// (Abramowitz and Stegun 4.4.45).
func Geodesic(cosine *Node) *Node {
	const leastSquare = 1e-4 // of h: at opposite scores the slope of θ² is infinite
	h := graph.Sqrt(graph.MaxScalar(graph.MulScalar(graph.OnePlus(cosine), 0.5), leastSquare))
	cubic := graph.AddScalar(graph.MulScalar(h, -0.0187293), 0.0742610)
	cubic = graph.AddScalar(graph.Mul(graph.AddScalar(graph.Mul(cubic, h), -0.2121144), h), 1.5707288)
	return graph.MulScalar(graph.Mul(graph.OneMinus(h), graph.Square(cubic)), 4)
}

// squaredError stands in for each row's ‖estimate − clean‖². The scores are the tangent parts of those two at the
// noisy direction z. An angle says nothing of the score's length, nor of the part along z, so each has its own term.
// The angle's weight depends on the noisy row alone, so it does not move the best estimate.
func (loss AngleLoss) squaredError(estimate *Node, in []*Node) *Node {
	const tiny = 1e-20
	dot := func(a, b *Node) *Node { return graph.ReduceAndKeep(graph.Mul(a, b), graph.ReduceSum, 1) }
	length := func(a *Node) *Node { return graph.Sqrt(graph.AddScalar(dot(a, a), tiny)) }
	z := graph.Div(in[noisyPoint], length(in[noisyPoint]))
	tangent := func(a *Node) *Node { return graph.Sub(a, graph.Mul(dot(a, z), z)) }
	got, want := tangent(estimate), tangent(in[cleanDirection])
	gotLength, wantLength := length(got), length(want)
	cosine := graph.Div(dot(got, want), graph.Mul(gotLength, wantLength))

	noise := graph.MulScalar(in[noiseVariance], lastDim(z))
	typicalLength := graph.Sqrt(graph.Div(noise, graph.OnePlus(noise)))
	angle := graph.Mul(graph.Mul(graph.StopGradient(gotLength), typicalLength), loss(cosine))
	stretch := graph.Sub(gotLength, graph.Mul(wantLength, graph.StopGradient(cosine)))
	radial := dot(graph.Sub(estimate, in[cleanDirection]), z)
	return graph.Add(angle, graph.Add(graph.Square(stretch), graph.Square(radial)))
}
