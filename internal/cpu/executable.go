package cpu

import (
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/shapes"
)

// executable is a compiled graph. Calls from several goroutines take turns, and each uses all cores.
type executable struct {
	backend                   *Backend
	names                     []string
	inputShapes, outputShapes []shapes.Shape
	parameters, outputs       []*node

	mutex sync.Mutex
	plan  *plan // nil once finalized
	free  func()
}

// Compile implements compute.Builder.
func (b *builder) Compile() (compute.Executable, error) {
	f := b.main
	if err := b.backend.usable(); err != nil {
		return nil, err
	}
	if f.graph == nil || !f.returned {
		return nil, fmt.Errorf("computation %q has no outputs, or was compiled before", b.name)
	}
	g, e := f.graph, f.executable
	f.graph = nil
	b.backend.noteFallbacks(g.needed(e.outputs))
	freeConstants, err := foldConstants(g, e.outputs)
	if err != nil {
		return nil, err
	}
	e.plan = newPlan(g, e.outputs)
	for _, n := range g.nodes { // the caller's values outlive the graph, and would keep unpacked weights in memory
		n.data = nil
	}
	space := e.plan.space
	e.free = sync.OnceFunc(func() { freeConstants(); space.release() })
	runtime.AddCleanup(e, func(free func()) { free() }, e.free)
	return e, nil
}

// given reports whether n's values are there before a run.
func (n *node) given() bool { return n.kind == parameter || n.kind == constant }

func (e *executable) Inputs() ([]string, []shapes.Shape) { return e.names, e.inputShapes }
func (e *executable) Outputs() []shapes.Shape            { return e.outputShapes }

func (e *executable) Finalize() {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.plan = nil
	e.free()
}

func (e *executable) Execute(inputs []compute.Buffer, donate []bool, _ compute.DeviceNum) ([]compute.Buffer, error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	buffers, err := e.check(inputs, donate)
	if err != nil {
		return nil, err
	}
	donated, uses := make(map[*node]*buffer, len(inputs)), make(map[*buffer]int, len(inputs))
	for i, n := range e.parameters {
		uses[buffers[i]]++
		if e.plan.values[n.id] = buffers[i].values; entry(donate, i, false) {
			donated[n] = buffers[i]
		}
	}

	results := make([]*buffer, len(e.outputs))
	for i, n := range e.outputs {
		// A buffer that is also passed for another parameter must not be overwritten.
		if from := donated[e.plan.heirs[n]]; from != nil && uses[from] == 1 && from.values != nil {
			results[i] = &buffer{backend: e.backend, shape: e.outputShapes[i], values: from.values}
			from.values = nil
		} else {
			results[i] = e.backend.newBuffer(e.outputShapes[i])
		}
		if !n.given() {
			e.plan.values[n.id] = results[i].values
		}
	}
	err = e.plan.run()
	outputs := make([]compute.Buffer, len(results))
	for i, n := range e.outputs {
		if values := e.plan.values[n.id]; n.size > 0 && &values[0] != &results[i].values[0] {
			copy(results[i].values, values)
		}
		outputs[i] = results[i]
	}
	for _, b := range donated {
		_ = b.Finalize() // never fails
	}
	if err != nil {
		return nil, err
	}
	return outputs, nil
}

// check returns the inputs as this backend's buffers, if they suit the parameters.
func (e *executable) check(inputs []compute.Buffer, donate []bool) ([]*buffer, error) {
	switch err := e.backend.usable(); {
	case err != nil:
		return nil, err
	case e.plan == nil:
		return nil, errors.New("the executable is finalized")
	case len(inputs) != len(e.parameters) || len(donate) != 0 && len(donate) != len(inputs):
		return nil, fmt.Errorf("got %d inputs and %d donation flags for %d parameters", len(inputs), len(donate), len(e.parameters))
	}
	buffers := make([]*buffer, len(inputs))
	for i, input := range inputs {
		b, ok := input.(*buffer)
		if !ok || b.values == nil {
			return nil, fmt.Errorf("input %q is not a live buffer of this backend", e.names[i])
		}
		if !b.shape.Equal(e.inputShapes[i]) {
			return nil, fmt.Errorf("input %q has shape %s, not %s", e.names[i], b.shape, e.inputShapes[i])
		}
		buffers[i] = b
	}
	return buffers, nil
}
