package train

import (
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/hyperspherediff/hsdiff/internal/mpi"
	"github.com/hyperspherediff/hsdiff/internal/network"
)

// exchange works out the loss and the gradient of this rank's rows, as one array, and adds those of the other ranks.
type exchange struct {
	world *mpi.World
	graph *graph.Graph
	specs []network.Spec
	sum   network.Array
}

func newExchange(backend compute.Backend, team Team, loss network.Func, example []network.Array) *exchange {
	e := &exchange{world: team.World, graph: graph.NewGraph(backend, "gradient")}
	weighted := func(s network.Scope, inputs []*network.Node) []*network.Node {
		return []*network.Node{graph.MulScalar(loss(s, inputs)[0], team.Share)}
	}
	value, gradients := differentiate(weighted)(network.NewScope(func(spec network.Spec) *network.Node {
		e.specs = append(e.specs, spec)
		return network.ParameterScope(e.graph).Weight(spec)
	}), network.Inputs(e.graph, example))
	parts := slices.Concat(gradients, []*network.Node{value})
	for i, part := range parts {
		parts[i] = graph.Reshape(part, part.Shape().Size())
	}
	packed := graph.Concatenate(parts, 0)
	check(e.graph.Compile(packed))
	e.sum = network.NewArray(packed.Shape().Size())
	return e
}

// run returns the input of unpack for a batch, of which this rank has been given its rows.
func (e *exchange) run(rows []network.Array, weights []compute.Buffer) []network.Array {
	backend := e.graph.Backend()
	own := network.Must(runWithWeights(e.graph, rows, weights).DonateBuffer(backend, 0))
	check(own.ToFlatData(e.sum.Values))
	check(own.Finalize())
	check(mpi.Sum(e.world, e.sum.Values))
	return []network.Array{e.sum}
}

// unpack is the gradientFunc of the whole batch.
func (e *exchange) unpack(weights network.Scope, inputs []*network.Node) (*network.Node, []*network.Node) {
	at := 0
	next := func(dims []int) *network.Node {
		from := at
		at += sizeOf(dims)
		return graph.Reshape(graph.Slice(inputs[0], graph.AxisRange(from, at)), dims...)
	}
	var gradients []*network.Node
	for _, spec := range e.specs {
		weights.Weight(spec)
		gradients = append(gradients, next(spec.Dims))
	}
	return next(nil), gradients
}
