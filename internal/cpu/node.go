package cpu

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/hyperspherediff/hsdiff/internal/kernel"
)

// kind says how a node gets its values.
type kind uint8

const (
	parameter   kind = iota
	constant         // data
	view             // inputs[0] read through layout; it has no memory of its own
	elementwise      // op applied to inputs of the node's own size
	scatter          // inputs[i] written as pieces[i] says: reductions, padding and concatenation
	computed         // the result of job
)

// node is a flat array of four-byte values. Shapes belong to tensors, so that reshaping is free.
type node struct {
	id     int // inputs have lower ones
	kind   kind
	size   int
	inputs []*node
	fixed  bool // depends on no parameter

	data   []float32
	layout layout
	op     kernel.Op
	pieces []piece
	job    *job
	// cuts are those of the loop nest that would compute the node and all that can be fused into it.
	cuts cuts
	// gradient is set on an activation that is computed again once that gradient has come back through its layer.
	gradient *node
}

// piece writes an input into a scatter node with op: Store, or one that accumulates.
type piece struct {
	op     kernel.Op
	layout layout
}

// isCopy reports whether the node only puts its input in memory, which keeps it out of its readers' loops.
func (n *node) isCopy() bool { return n.applies(kernel.Load) }

// source returns the node whose memory holds n's values, and where they are in it.
func (n *node) source() (*node, layout) {
	if n.kind == view {
		return n.inputs[0], n.layout
	}
	return n, flat(n.size)
}

// is reports whether n is known to hold x everywhere.
func (n *node) is(x float32) bool {
	if n.kind == view {
		n = n.inputs[0]
	}
	return n.kind == constant && n.size == 1 && math.Float32bits(n.data[0]) == math.Float32bits(x)
}

// graph makes nodes, and makes equal ones only once.
type graph struct {
	isa   kernel.ISA
	nodes []*node
	known map[string]*node
}

func newGraph(isa kernel.ISA) *graph { return &graph{isa: isa, known: map[string]*node{}} }

func (g *graph) add(n *node) *node {
	n.id = len(g.nodes)
	n.fixed = n.kind != parameter && !slices.ContainsFunc(n.inputs, func(in *node) bool { return !in.fixed })
	g.nodes = append(g.nodes, n)
	return n
}

// intern adds n unless a node of its kind, with its inputs and these details, exists.
func (g *graph) intern(n *node, name string, details ...int) *node {
	key := append([]byte(name), byte(n.kind), byte(len(n.inputs)))
	for _, in := range n.inputs {
		key = binary.AppendUvarint(key, uint64(in.id))
	}
	for _, detail := range details {
		key = binary.AppendVarint(key, int64(detail))
	}
	if g.known[string(key)] == nil {
		g.known[string(key)] = g.add(n)
	}
	return g.known[string(key)]
}

func (l layout) details() []int {
	details := []int{l.offset, len(l.axes)}
	for _, a := range l.axes {
		details = append(details, a.size, a.stride)
	}
	return details
}

// constant takes over data, which must be followed by kernel.Slack.
func (g *graph) constant(data []float32) *node {
	n := &node{kind: constant, size: len(data), data: data}
	if len(data) == 1 {
		return g.intern(n, "", int(math.Float32bits(data[0])))
	}
	return g.add(n)
}

// splat returns size copies of x.
func (g *graph) splat(x float32, size int) *node {
	data := kernel.Aligned(1)
	data[0] = x
	return g.view(g.constant(data), newLayout(0, axis{size, 0}))
}

// view reads base, which is not itself a view, through l.
func (g *graph) view(base *node, l layout) *node {
	if l.equal(flat(base.size)) {
		return base
	}
	return g.intern(&node{kind: view, size: l.size(), inputs: []*node{base}, layout: l, cuts: cutsOf(l.axes)}, "", l.details()...)
}

// dense returns a node with n's values that is not a view.
func (g *graph) dense(n *node) *node {
	if n = g.streamable(n); n.kind == view {
		return g.copied(n)
	}
	return n
}

func (g *graph) copied(n *node) *node {
	return g.intern(&node{kind: elementwise, op: kernel.Load, size: n.size, inputs: []*node{n}, cuts: n.cuts}, "copy")
}

// fusable returns a node with in's values that can be read in a loop nest with the cuts c, and the cuts of both.
func (g *graph) fusable(in *node, c cuts) (*node, cuts) {
	in = g.streamable(in)
	if in.kind != view && in.kind != elementwise || in.isCopy() {
		return in, c
	}
	if joined, ok := c.join(in.cuts); ok {
		return in, joined
	}
	return g.copied(in), c
}

// apply returns op of one or two nodes of the same size.
func (g *graph) apply(op kernel.Op, inputs ...*node) *node {
	if n := g.simplify(op, inputs); n != nil {
		return n
	}
	n := &node{kind: elementwise, op: op, size: inputs[0].size, inputs: make([]*node, len(inputs))}
	for i, in := range inputs {
		n.inputs[i], n.cuts = g.fusable(in, n.cuts)
	}
	return g.intern(n, "", int(op))
}

func (g *graph) applyScalar(op kernel.Op, a *node, x float32) *node {
	return g.apply(op, a, g.splat(x, a.size))
}

// scatter returns an array into which the inputs are written in order. The pieces must cover it.
func (g *graph) scatter(size int, inputs []*node, pieces []piece) *node {
	n := &node{kind: scatter, size: size, pieces: pieces, inputs: make([]*node, len(inputs))}
	details := []int{size}
	for i, p := range pieces {
		n.inputs[i], n.cuts = g.fusable(inputs[i], cutsOf(p.layout.axes))
		details = append(append(details, int(p.op)), p.layout.details()...)
	}
	return g.intern(n, "", details...)
}

// compute returns the result of a job. Its name and the details must determine what it does.
func (g *graph) compute(size int, j job, inputs []*node, details ...int) *node {
	n := &node{kind: computed, size: size, job: &j}
	for _, in := range inputs {
		n.inputs = append(n.inputs, g.dense(in))
	}
	return g.intern(n, j.name, details...)
}

// needed lists the nodes that the outputs depend on, inputs first.
func (g *graph) needed(outputs []*node) []*node {
	live := make([]bool, len(g.nodes))
	for _, n := range outputs {
		live[n.id] = true
	}
	var nodes []*node
	for _, n := range slices.Backward(g.nodes) {
		if live[n.id] {
			nodes = append(nodes, n)
			for _, in := range n.inputs {
				live[in.id] = true
			}
		}
	}
	slices.Reverse(nodes)
	return nodes
}
