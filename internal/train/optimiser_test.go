package train

import (
	"math"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/mat"

	"github.com/hyperspherediff/hsdiff/internal/device"
	"github.com/hyperspherediff/hsdiff/internal/network"
)

func dense(a network.Array) *mat.Dense {
	m := mat.NewDense(a.Dims[0], a.Dims[1], nil)
	m.Apply(func(i, j int, _ float64) float64 { return float64(a.Row(i)[j]) }, m)
	return m
}

// The iteration acts on each singular value alone, so an SVD gives its result independently.
func TestOrthogonaliseMatchesTheIterationOnSingularValues(t *testing.T) {
	for _, c := range []struct{ rows, columns, rank int }{{72, 8, 8}, {8, 24, 8}, {16, 16, 16}, {288, 32, 1}, {288, 32, 3}} {
		var x mat.Dense
		x.Mul(dense(network.Spec{Dims: []int{c.rows, c.rank}, Spread: 1}.Initial(1)), dense(network.Spec{Dims: []int{c.rank, c.columns}, Spread: 1}.Initial(2)))
		input := network.NewArray(c.rows, c.columns)
		for i, value := range x.RawMatrix().Data {
			input.Values[i] = float32(value)
		}
		build := func(_ network.Scope, in []*network.Node) []*network.Node {
			return []*network.Node{orthogonalise(in[0])}
		}
		program := network.Must(network.Compile(network.Must(device.CPU()), build, nil, []network.Array{input}))
		got := dense(network.Must(program.Run([]network.Array{input}))[0])

		var svd mat.SVD
		svd.Factorize(&x, mat.SVDThin)
		values := svd.Values(nil)
		for i, s := range values {
			s /= mat.Norm(&x, 2)
			for range 5 {
				square := s * s
				s *= 3.4445 - 4.7750*square + 2.0315*square*square
			}
			values[i] = s * math.Sqrt(max(1, float64(c.columns)/float64(c.rows)))
		}
		var u, v, want mat.Dense
		svd.UTo(&u)
		svd.VTo(&v)
		want.Product(&u, mat.NewDiagDense(len(values), values), v.T())
		if !mat.EqualApprox(got, &want, 2e-3) {
			t.Errorf("%+v: the result is not U p(Σ) Vᵀ", c)
		}
	}
}

func TestAdamMatchesItsDefinition(t *testing.T) {
	const rate = 0.1
	loss := func(s network.Scope, in []*network.Node) []*network.Node {
		return []*network.Node{graph.ReduceAllSum(graph.Square(graph.Sub(s.Weight(network.Spec{Name: "w", Dims: []int{1}}), in[0])))}
	}
	batch := []network.Array{{Dims: []int{1}, Values: []float32{3}}}
	stepper := NewStepper(network.Must(device.CPU()), loss, batch, Optimiser{Adam: rate}, &State{}, 0)
	defer stepper.Close()
	var w, m, v float64
	var history []float64
	for step := 1.0; step <= 20; step++ {
		stepper.Step(batch, int(step), 1)
		gradient := 2 * (w - 3)
		m, v = 0.9*m+0.1*gradient, 0.99*v+0.01*gradient*gradient
		w -= rate * m / (1 - math.Pow(0.9, step)) / (math.Sqrt(v/(1-math.Pow(0.99, step))) + 1e-8)
		history = append(history, w)
	}
	var average float64 // step t has the share of ∫ τ¹⁶ dτ that lies between t − 1 and t
	for i, w := range history {
		average += w * (math.Pow(float64(i+1)/20, 17) - math.Pow(float64(i)/20, 17))
	}
	for slot, want := range map[string]float64{currentSlot: w, averageSlot: average} {
		if got := float64(stepper.download(slot)["w"].Values[0]); !(math.Abs(got-want) < 1e-5) {
			t.Errorf("%s is %v, want %v", slot, got, want)
		}
	}
}
