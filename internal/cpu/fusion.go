package cpu

import (
	"slices"

	"github.com/hyperspherediff/hsdiff/internal/kernel"
)

// Fusion decides which elementwise nodes are kept in memory and which loops compute them.
//
// A node's level counts the loops and jobs that must finish before it can begin. Nodes of one level that touch the same
// arrays share a loop. A node that is needed at several levels is computed again at each if that is cheap, and else kept.
// Each operation rounds on its own, so none of these choices changes a result.

// recomputeCycles is the most cycles a vector that are spent to save writing and reading it.
const recomputeCycles = 32

func opCycles(op kernel.Op) int {
	switch op {
	case kernel.Exp, kernel.Logistic, kernel.SiLU, kernel.SiLUSlope:
		return 16
	case kernel.Div, kernel.Sqrt:
		return 8
	}
	return 1
}

// usage is what fusion learns about a node.
type usage struct {
	readers int
	kept    bool // has memory of its own
	level   int
	// first and last are the levels of the loops that need the node.
	first, last int
	// cycles and reads say what computing the node takes: time, and up to two large arrays.
	cycles int
	reads  []*node
}

func (u *usage) cheap() bool { return u.cycles <= recomputeCycles && len(u.reads) <= 1 }

type fusion []usage // by node

// group is the kept nodes of one step: a job, or nodes that one loop computes.
type group struct {
	nodes []*node
	index int
	cuts  cuts
}

// fuse groups the nodes that are kept.
func fuse(nodes, outputs []*node) (fusion, []*group) {
	f := make(fusion, nodes[len(nodes)-1].id+1)
	for _, n := range nodes {
		f[n.id].kept = n.kind != view && n.kind != elementwise || n.isCopy()
		for _, in := range n.inputs {
			f[in.id].readers++
			f[in.id].kept = f[in.id].kept || n.kind == view || n.kind == computed
		}
	}
	for _, n := range outputs {
		f[n.id].kept = true
	}
	for _, n := range nodes {
		f.measure(n)
	}
	for _, n := range slices.Backward(nodes) {
		f.settle(n)
	}
	return f, f.groups(nodes)
}

// measure finds the earliest level of n, and what it costs to compute from arrays that are likely to be kept.
func (f fusion) measure(n *node) {
	u := &f[n.id]
	u.cycles = opCycles(n.op)
	if n.gradient != nil { // with the activation's slope, which waits for one convolution of the gradient
		u.level = f[n.gradient.id].level + 2
	}
	for _, in := range n.inputs {
		from := &f[in.id]
		sameLoop := in.kind == view || in.kind == elementwise && !in.isCopy() && (n.kind == elementwise || n.kind == scatter)
		u.level = max(u.level, from.level+1-bit(sameLoop))
		reads := []*node{in}
		if in.kind == view && 8*in.inputs[0].size <= in.size {
			reads = nil
		} else if in.kind == elementwise && !from.kept && (from.readers == 1 || from.cheap()) {
			reads, u.cycles = from.reads, u.cycles+from.cycles
		}
		for _, read := range reads {
			if len(u.reads) < 2 && !slices.Contains(u.reads, read) {
				u.reads = append(u.reads, read)
			}
		}
	}
}

// settle decides whether n is kept, once all its readers are settled, and tells its inputs when they are needed.
func (f fusion) settle(n *node) {
	u := &f[n.id]
	if n.kind == elementwise && !u.kept && u.readers > 1 && u.first != u.last && !u.cheap() {
		u.kept, u.level = true, u.first
	}
	if u.kept {
		u.first, u.last = u.level, u.level
	}
	for _, in := range n.inputs {
		from := &f[in.id]
		if from.last == 0 || u.first < from.first {
			from.first = u.first
		}
		from.last = max(from.last, u.last)
	}
}

// groups puts each kept node into the latest group of its level that touches one of its arrays, if their loops agree.
// Since that group comes no earlier than any that the node reads from, groups never wait for each other in a circle.
func (f fusion) groups(nodes []*node) []*group {
	type touch struct{ node, level int }
	latest := map[touch]*group{}
	var groups []*group
	for _, n := range nodes {
		if !f[n.id].kept || n.kind == parameter || n.kind == constant {
			continue
		}
		var touched []*node
		if n.kind == elementwise {
			touched = f.touched(n.inputs, []*node{n})
		} else if n.isReduction() {
			touched = f.touched(n.inputs[1:], nil)
		}
		level := f[n.id].level
		var home *group
		for _, t := range touched {
			if g := latest[touch{t.id, level}]; g != nil && (home == nil || g.index > home.index) {
				home = g
			}
		}
		if home == nil || !home.admit(n) {
			home = &group{nodes: []*node{n}, index: len(groups), cuts: n.cuts}
			groups = append(groups, home)
		}
		for _, t := range touched {
			latest[touch{t.id, level}] = home
		}
	}
	return groups
}

func (n *node) isReduction() bool {
	return n.kind == scatter && len(n.pieces) == 2 && n.pieces[1].op != kernel.Store
}

// isSerial reports whether n sums along its outermost axis. A loop that does so cannot be cut into slabs.
func (n *node) isSerial() bool { return n.isReduction() && n.pieces[1].layout.axes[0].stride == 0 }

func (g *group) admit(n *node) bool {
	const most = 16 // more streams than this defeat the prefetcher
	joined, ok := g.cuts.join(n.cuts)
	if !ok || len(g.nodes) == most || n.isSerial() != g.nodes[0].isSerial() {
		return false
	}
	g.nodes, g.cuts = append(g.nodes, n), joined
	return true
}

// touched appends the nodes that a loop reads or computes on its way to the given ones, except for broadcasts.
func (f fusion) touched(nodes, found []*node) []*node {
	for _, n := range nodes {
		if n.kind == view && n.inputs[0].size < n.size || n.kind == constant && n.size == 1 || slices.Contains(found, n) {
			continue
		}
		if found = append(found, n); n.kind == elementwise && !f[n.id].kept {
			found = f.touched(n.inputs, found)
		}
	}
	return found
}
