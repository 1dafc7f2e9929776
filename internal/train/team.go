package train

import (
	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/hyperspherediff/hsdiff/internal/mpi"
	"github.com/hyperspherediff/hsdiff/internal/network"
)

// Team makes a task one of several that train the same weights, each on its own rows of every batch.
// The loss must be a mean over rows. The zero value is a task that works alone.
type Team struct {
	World *mpi.World
	// Share is the part of a batch's rows that this rank has.
	Share float64
}

// mean turns the mean over this rank's rows into the mean over all.
func (t Team) mean(own float64) float64 {
	if t.World == nil {
		return own
	}
	sum := []float64{own * t.Share}
	check(mpi.Sum(t.World, sum))
	return sum[0]
}

// agree makes all ranks follow the clock of rank 0, and stop if any is told to.
func (t Team) agree(finished, stopping bool, done float64) (bool, bool, float64) {
	votes := make([]float64, 3)
	if t.World.Rank() == 0 {
		votes[0], votes[2] = vote(finished), done
	}
	votes[1] = vote(stopping)
	check(mpi.Sum(t.World, votes))
	return votes[0] > 0, votes[1] > 0, votes[2]
}

func vote(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}

// exchange works out the loss and the gradient of this rank's rows, as one array, and adds those of the other ranks.
type exchange struct {
	world *mpi.World
	graph *graph.Graph
	specs []network.Spec
	sum   network.Array
}

func newExchange(backend compute.Backend, team Team, loss network.Func, example []network.Array) *exchange {
	e := &exchange{world: team.World, graph: graph.NewGraph(backend, "gradient")}
	value, gradients := differentiate(loss)(network.NewScope(func(spec network.Spec) *network.Node {
		e.specs = append(e.specs, spec)
		return network.ParameterScope(e.graph).Weight(spec)
	}), network.Inputs(e.graph, example))
	parts := append(gradients, value)
	for i, part := range parts {
		parts[i] = graph.MulScalar(graph.Reshape(part, part.Shape().Size()), team.Share)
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
		at += network.Array{Dims: dims}.Shape().Size()
		return graph.Reshape(graph.Slice(inputs[0], graph.AxisRange(from, at)), dims...)
	}
	var gradients []*network.Node
	for _, spec := range e.specs {
		weights.Weight(spec)
		gradients = append(gradients, next(spec.Dims))
	}
	return next(nil), gradients
}
