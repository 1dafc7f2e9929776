package network

import (
	"fmt"
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/support/exceptions"
)

// Func builds a network's outputs from its weights and inputs.
type Func func(weights Scope, inputs []*Node) []*Node

// Program is a network compiled with fixed weights, for inputs of fixed shapes.
type Program struct{ graph *graph.Graph }

// Compile builds the network for inputs shaped like the examples.
func Compile(backend compute.Backend, build Func, weights Weights, examples []Array) (*Program, error) {
	g := graph.NewGraph(backend, "inference")
	err := Catch(func() {
		scope := NewScope(func(spec Spec) *Node { return Must(weights.Lookup(spec)).Constant(g) })
		if err := g.Compile(build(scope, Inputs(g, examples))...); err != nil {
			panic(err)
		}
	})
	return &Program{g}, err
}

// Run returns the network's outputs.
func (p *Program) Run(inputs []Array) (outputs []Array, err error) {
	err = Catch(func() {
		buffers, donate := Upload(p.graph.Backend(), inputs), slices.Repeat([]bool{true}, len(inputs))
		for _, result := range p.graph.RunWithBuffers(buffers, donate, 0) {
			outputs = append(outputs, Array{result.Shape().Dimensions, tensors.MustCopyFlatData[float32](result)})
			result.MustFinalizeAll()
		}
	})
	return outputs, err
}

// Close frees the program's memory.
func (p *Program) Close() { p.graph.Finalize() }

// Declare lists the weights that a network asks for, in order, without allocating them.
func Declare(backend compute.Backend, build Func, examples []Array) (specs []Spec, err error) {
	g := graph.NewGraph(backend, "declaration")
	defer g.Finalize()
	err = Catch(func() {
		build(NewScope(func(spec Spec) *Node {
			specs = append(specs, spec)
			return ParameterScope(g).Weight(spec)
		}), Inputs(g, examples))
	})
	return specs, err
}

// ParameterScope returns a scope that adds each weight to the graph as a parameter.
func ParameterScope(g *graph.Graph) Scope {
	return NewScope(func(spec Spec) *Node { return Inputs(g, []Array{{Dims: spec.Dims}})[0] })
}

// Inputs adds one parameter to the graph for each example.
func Inputs(g *graph.Graph, examples []Array) []*Node {
	nodes := make([]*Node, len(examples))
	for i, example := range examples {
		nodes[i] = graph.Parameter(g, fmt.Sprintf("input%d", g.NumParameters()), example.Shape())
	}
	return nodes
}

// Upload copies arrays to the backend. Call it under Catch.
func Upload(backend compute.Backend, arrays []Array) []compute.Buffer {
	buffers := make([]compute.Buffer, len(arrays))
	for i, array := range arrays {
		buffers[i] = Must(backend.BufferFromFlatData(0, array.Values, array.Shape()))
	}
	return buffers
}

// Catch returns as an error what f panics with, which is how GoMLX reports failure.
func Catch(f func()) error { return exceptions.TryCatch[error](f) }

// Must hands an error to the enclosing Catch.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
