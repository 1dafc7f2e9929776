package network

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hyperspherediff/hsdiff/internal/device"
)

func evaluate(t *testing.T, build Func, weights Weights, inputs ...Array) []Array {
	t.Helper()
	program, err := Compile(Must(device.CPU()), build, weights, inputs)
	if err != nil {
		t.Fatal(err)
	}
	defer program.Close()
	return Must(program.Run(inputs))
}

func TestImageLayersMoveTheRightPixels(t *testing.T) {
	image := Array{[]int{1, 2, 4, 1}, []float32{1, 2, 3, 4, 5, 6, 7, 8}}
	got := evaluate(t, func(_ Scope, in []*Node) []*Node {
		return []*Node{Pool(in[0]), upsample(Pool(in[0])), toPatches(in[0], 2), fromPatches(toPatches(in[0], 2), 2), padToMultiple(in[0], 3)}
	}, nil, image)
	for i, want := range [][]float32{
		{3.5, 5.5},
		{3.5, 3.5, 5.5, 5.5, 3.5, 3.5, 5.5, 5.5},
		{1, 2, 5, 6, 3, 4, 7, 8},
		image.Values,
		{1, 2, 3, 4, 0, 0, 5, 6, 7, 8, 0, 0, 0, 0, 0, 0, 0, 0},
	} {
		if !slices.Equal(got[i].Values, want) {
			t.Errorf("output %d is %v, want %v", i, got[i].Values, want)
		}
	}
}

func TestAttentionMatchesItsDefinition(t *testing.T) {
	const positions, channels = 6, 4
	inputs := []Array{Spec{Dims: []int{1, 2, 3, channels}, Spread: 1}.Initial(1), NewArray(1, 1)}
	build := func(s Scope, in []*Node) []*Node { return []*Node{attend(s, in[0], in[1])} }
	weights := Weights{}
	for _, spec := range Must(Declare(Must(device.CPU()), build, inputs)) {
		if spec.Hidden {
			spec.Spread = 0.5
		}
		weights[spec.Name] = spec.Initial(2)
	}
	matrix := func(a Array) *mat.Dense {
		m := mat.NewDense(len(a.Values)/channels, channels, nil)
		m.Apply(func(i, j int, _ float64) float64 { return float64(a.Values[i*channels+j]) }, m)
		return m
	}
	x := matrix(inputs[0])
	var h, scores, want mat.Dense
	h.Scale(math.Sqrt(positions*channels)/mat.Norm(x, 2), x)
	scores.Product(&h, matrix(weights["query.weight"]), matrix(weights["key.weight"]).T(), h.T())
	scores.Apply(func(_, _ int, score float64) float64 { return math.Exp(score / math.Sqrt(channels)) }, &scores)
	for i := range positions {
		floats.Scale(1/floats.Sum(scores.RawRowView(i)), scores.RawRowView(i))
	}
	want.Product(&scores, &h, matrix(weights["value.weight"]), matrix(weights["out.weight"]))
	want.Add(&want, x)
	if got := matrix(evaluate(t, build, weights, inputs...)[0]); !mat.EqualApprox(got, &want, 1e-4) {
		t.Errorf("got\n%v\nwant\n%v", mat.Formatted(got), mat.Formatted(&want))
	}
}
