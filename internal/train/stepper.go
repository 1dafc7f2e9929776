package train

import (
	"slices"
	"strings"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/hyperspherediff/hsdiff/internal/network"
)

// Stepper keeps a network's weights and optimiser state on the backend, and updates them there.
// Its methods report failure by panicking, as GoMLX does: call them under network.Catch.
type Stepper struct {
	backend        compute.Backend
	optimiser      Optimiser
	step, evaluate *graph.Graph
	weights        []string // in the order that the loss asks for them
	buffers        []compute.Buffer
	index          map[string]int // of the buffers, by slot and weight
	updated        []int          // the buffers that the step takes and returns
	exchange       *exchange      // nil unless in a team
	owners         owners
}

// gradientFunc builds a loss, and its gradient for each weight in the order that it asks for them.
type gradientFunc func(weights network.Scope, inputs []*network.Node) (*network.Node, []*network.Node)

func differentiate(loss network.Func) gradientFunc {
	return func(scope network.Scope, inputs []*network.Node) (*network.Node, []*network.Node) {
		var weights []*network.Node
		value := loss(network.NewScope(func(spec network.Spec) *network.Node {
			weights = append(weights, scope.Weight(spec))
			return weights[len(weights)-1]
		}), inputs)[0]
		return value, autodiff.Gradient(value, weights...)
	}
}

// NewStepper compiles the loss for batches shaped like the example. It starts from the state's slots if it has
// any, or else from its best weights, or else from weights drawn with the seed.
func NewStepper(backend compute.Backend, loss network.Func, example []network.Array, o Optimiser, state *State, seed uint64) *Stepper {
	return newStepper(Task{Backend: backend, Loss: loss, Optimiser: o, Seed: seed}, example, state)
}

func newStepper(task Task, example []network.Array, state *State) *Stepper {
	backend, o := task.Backend, task.Optimiser
	s := &Stepper{backend: backend, optimiser: o, index: map[string]int{}}
	s.step, s.evaluate = graph.NewGraph(backend, "step"), graph.NewGraph(backend, "evaluate")
	check(s.evaluate.Compile(task.Loss(network.ParameterScope(s.evaluate), network.Inputs(s.evaluate, example))...))
	build := differentiate(task.Loss)
	if task.Team.World != nil {
		s.exchange = newExchange(backend, task.Team, task.Loss, example)
		build, example = s.exchange.unpack, []network.Array{s.exchange.sum}
		s.owners = newOwners(task.Team.World, o, s.exchange.specs)
	}

	var slots [][]*network.Node
	inputs, scalars := network.Inputs(s.step, example), network.Inputs(s.step, o.scalars(1, 0))
	value, gradients := build(network.NewScope(func(spec network.Spec) *network.Node {
		arrays := state.startingSlots(spec, o.slots(spec), task.Seed)
		first := len(s.buffers)
		s.weights, s.buffers = append(s.weights, spec.Name), append(s.buffers, network.Upload(backend, arrays)...)
		for i, slot := range o.slots(spec) {
			s.index[slot+spec.Name] = first + i
		}
		if s.owners.elsewhere(spec) {
			slots = append(slots, nil)
			return nil
		}
		for i := range arrays {
			s.updated = append(s.updated, first+i)
		}
		slots = append(slots, network.Inputs(s.step, arrays))
		return slots[len(slots)-1][0]
	}), inputs)
	outputs := []*network.Node{value}
	for i, gradient := range gradients {
		if slots[i] != nil {
			outputs = append(outputs, update(slots[i], gradient, scalars)...)
		}
	}
	check(s.step.Compile(outputs...))
	return s
}

// Step makes the given update, counted from 1, at a share of the peak learning rates, and returns the batch's loss.
func (s *Stepper) Step(batch []network.Array, step int, share float64) float64 {
	if s.exchange != nil {
		batch = s.exchange.run(batch, s.slot(currentSlot))
	}
	inputs := network.Upload(s.backend, slices.Concat(batch, s.optimiser.scalars(step, share)))
	for _, i := range s.updated {
		inputs = append(inputs, s.buffers[i])
	}
	outputs := s.step.RunWithBuffers(inputs, slices.Repeat([]bool{true}, len(inputs)), 0)
	for i, output := range outputs[1:] {
		s.buffers[s.updated[i]] = network.Must(output.DonateBuffer(s.backend, 0))
	}
	s.collect(currentSlot)
	return scalar(outputs[0])
}

// collect brings a slot up to date with what other ranks have done. All ranks must call it together.
func (s *Stepper) collect(slot string) {
	s.owners.collect(s.backend, func(weight string) *compute.Buffer { return &s.buffers[s.index[slot+weight]] })
}

// averagedLoss returns the loss of the averaged weights on a batch.
func (s *Stepper) averagedLoss(batch []network.Array) float64 {
	return scalar(runWithWeights(s.evaluate, batch, s.slot(averageSlot)))
}

// slot returns one slot's buffer of every weight.
func (s *Stepper) slot(name string) (buffers []compute.Buffer) {
	for _, weight := range s.weights {
		buffers = append(buffers, s.buffers[s.index[name+weight]])
	}
	return buffers
}

// runWithWeights runs a graph of one output, and leaves the weights as they are.
func runWithWeights(g *graph.Graph, batch []network.Array, weights []compute.Buffer) *tensors.Tensor {
	donate := append(slices.Repeat([]bool{true}, len(batch)), make([]bool, len(weights))...)
	return g.RunWithBuffers(append(network.Upload(g.Backend(), batch), weights...), donate, 0)[0]
}

// Weights returns a copy of the current weights.
func (s *Stepper) Weights() network.Weights { return s.download(currentSlot) }

// Momenta returns a copy of the running means of the gradients.
func (s *Stepper) Momenta() network.Weights { return s.download(momentumSlot) }

// download copies the buffers whose names have the prefix, and drops it from the names.
func (s *Stepper) download(prefix string) network.Weights {
	weights := network.Weights{}
	for name, i := range s.index {
		if name, ok := strings.CutPrefix(name, prefix); ok {
			weights[name] = network.NewArray(network.Must(s.buffers[i].Shape()).Dimensions...)
			check(s.buffers[i].ToFlatData(weights[name].Values))
		}
	}
	return weights
}

// Close frees the backend's memory.
func (s *Stepper) Close() {
	s.step.Finalize()
	s.evaluate.Finalize()
	if s.exchange != nil {
		s.exchange.graph.Finalize()
	}
	for _, buffer := range s.buffers {
		check(buffer.Finalize())
	}
}

func scalar(t *tensors.Tensor) float64 {
	defer t.MustFinalizeAll()
	return float64(tensors.ToScalar[float32](t))
}

func check(err error) { network.Must(0, err) }
