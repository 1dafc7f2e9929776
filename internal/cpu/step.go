package cpu

import (
	"slices"

	"github.com/hyperspherediff/hsdiff/internal/kernel"
)

// step is a job with the arrays that it works on.
type step struct {
	job
	args []arg
	// overwrites lists pairs of an output and an input that can share memory.
	overwrites [][2]*node
	needs      []*step
	// wants lists arrays of later steps to fetch while this one computes, the most urgent last.
	wants []*node
}

type arg struct {
	node            *node
	shared, written bool
}

// lower turns the nodes into steps, in an order that they can run in and that stays close to the nodes' own.
func lower(isa kernel.ISA, nodes, outputs []*node) []*step {
	f, groups := fuse(nodes, outputs)
	home := make([]*group, len(f))
	for _, g := range groups {
		for _, n := range g.nodes {
			home[n.id] = g
		}
	}
	var steps []*step
	made := make([]*step, len(groups))
	var visit func(g *group) *step
	visit = func(g *group) *step {
		if made[g.index] != nil {
			return made[g.index]
		}
		var s *step
		if n := g.nodes[0]; n.kind == computed {
			s = jobStep(n)
		} else {
			s = loopStep(isa, g, func(n *node) bool { return n.kind == elementwise && (home[n.id] == nil || home[n.id] == g) })
		}
		for _, a := range s.args {
			if from := home[a.node.id]; from != nil && !a.written {
				s.needs = append(s.needs, visit(from))
			}
		}
		made[g.index], steps = s, append(steps, s)
		return s
	}
	for _, n := range nodes {
		if g := home[n.id]; g != nil && n == g.nodes[len(g.nodes)-1] {
			visit(g)
		}
	}
	return steps
}

func jobStep(n *node) *step {
	s := &step{job: *n.job}
	for i, in := range n.inputs {
		s.args = append(s.args, arg{node: in, shared: slices.Contains(s.shared, i)})
	}
	s.args = append(s.args, arg{node: n, written: true})
	return s
}

// loopStep computes a group in one loop, after one more for each piece that a scatter node has before its last.
func loopStep(isa kernel.ISA, g *group, inLoop func(*node) bool) *step {
	var loops []*loop
	var together []write
	for _, n := range g.nodes {
		if n.kind == elementwise {
			together = append(together, write{n, n, piece{kernel.Store, flat(n.size)}})
		}
		for i, p := range n.pieces {
			if w := (write{n.inputs[i], n, p}); i < len(n.pieces)-1 {
				loops = append(loops, newLoop(isa, []write{w}, inLoop))
			} else {
				together = append(together, w)
			}
		}
	}
	loops = append(loops, newLoop(isa, together, inLoop))

	s := &step{job: job{name: "loop"}}
	for _, l := range loops {
		s.rows, s.cycles = gcd(s.rows, l.dims[0]), s.cycles+l.cycles
		for _, t := range l.streams {
			if t.shared = !slabs(t.layout.offset, l.dims, t.strides, t.node.size); t.shared && t.written {
				s.rows = 1
			}
		}
	}
	for _, l := range loops {
		for _, t := range l.streams {
			a := arg{t.node, t.shared && s.rows > 1, t.written}
			if t.arg = slices.Index(s.args, a); t.arg < 0 {
				t.arg, s.args = len(s.args), append(s.args, a)
			}
		}
	}
	if len(loops) == 1 {
		s.overwrites = overwrites(loops[0].streams)
	}
	s.run = func(c *call) {
		for _, l := range loops {
			each := l.dims[0] / s.rows
			l.run(c, c.first*each, c.rows*each)
		}
	}
	return s
}

// overwrites pairs each output with the parameters that the loop reads in step with it, and no more once it is written.
func overwrites(streams []*stream) (pairs [][2]*node) {
	whole := func(s *stream) bool {
		return s.layout.equal(flat(s.node.size)) &&
			!slices.ContainsFunc(streams, func(other *stream) bool { return other != s && other.node == s.node })
	}
	for _, out := range streams {
		for _, in := range streams {
			if out.written && in.node.kind == parameter && in.last < out.last && whole(in) && whole(out) {
				pairs = append(pairs, [2]*node{out.node, in.node})
			}
		}
	}
	return pairs
}
