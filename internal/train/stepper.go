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
	names          []string // of the buffers
	buffers        []compute.Buffer
	averaged       []int // the buffers that hold the averaged weights
}

// NewStepper compiles the loss for batches shaped like the example. It starts from the state's slots if it has
// any, or else from its best weights, or else from weights drawn with the seed.
func NewStepper(backend compute.Backend, loss network.Func, example []network.Array, o Optimiser, state *State, seed uint64) *Stepper {
	s := &Stepper{backend: backend, optimiser: o}
	s.step, s.evaluate = graph.NewGraph(backend, "step"), graph.NewGraph(backend, "evaluate")
	var weights []*network.Node
	var slots [][]*network.Node
	inputs, scalars := network.Inputs(s.step, example), network.Inputs(s.step, o.scalars(1, 0))
	value := loss(network.NewScope(func(spec network.Spec) *network.Node {
		arrays := state.startingSlots(spec, o.slots(spec), seed)
		for _, slot := range o.slots(spec) {
			if slot == averageSlot {
				s.averaged = append(s.averaged, len(s.names))
			}
			s.names = append(s.names, slot+spec.Name)
		}
		s.buffers = append(s.buffers, network.Upload(backend, arrays)...)
		nodes := network.Inputs(s.step, arrays)
		weights, slots = append(weights, nodes[0]), append(slots, nodes)
		return nodes[0]
	}), inputs)[0]

	outputs := []*network.Node{value}
	for i, gradient := range autodiff.Gradient(value, weights...) {
		outputs = append(outputs, update(slots[i], gradient, scalars)...)
	}
	check(s.step.Compile(outputs...))
	check(s.evaluate.Compile(loss(network.ParameterScope(s.evaluate), network.Inputs(s.evaluate, example))...))
	return s
}

// Step makes the given update, counted from 1, at a share of the peak learning rates, and returns the batch's loss.
func (s *Stepper) Step(batch []network.Array, step int, share float64) float64 {
	inputs := append(network.Upload(s.backend, slices.Concat(batch, s.optimiser.scalars(step, share))), s.buffers...)
	outputs := s.step.RunWithBuffers(inputs, slices.Repeat([]bool{true}, len(inputs)), 0)
	for i, output := range outputs[1:] {
		s.buffers[i] = network.Must(output.DonateBuffer(s.backend, 0))
	}
	return scalar(outputs[0])
}

// averagedLoss returns the loss of the averaged weights on a batch.
func (s *Stepper) averagedLoss(batch []network.Array) float64 {
	inputs, donate := network.Upload(s.backend, batch), slices.Repeat([]bool{true}, len(batch))
	for _, i := range s.averaged {
		inputs, donate = append(inputs, s.buffers[i]), append(donate, false)
	}
	return scalar(s.evaluate.RunWithBuffers(inputs, donate, 0)[0])
}

// download copies the buffers whose names have the prefix, and drops it from the names.
func (s *Stepper) download(prefix string) network.Weights {
	weights := network.Weights{}
	for i, name := range s.names {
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
	for _, buffer := range s.buffers {
		check(buffer.Finalize())
	}
}

func scalar(t *tensors.Tensor) float64 {
	defer t.MustFinalizeAll()
	return float64(tensors.ToScalar[float32](t))
}

func check(err error) { network.Must(0, err) }
