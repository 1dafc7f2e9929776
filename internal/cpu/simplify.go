package cpu

import (
	"slices"

	"github.com/hyperspherediff/hsdiff/internal/kernel"
)

// simplify returns a cheaper node for op of the inputs, or nil. Only the rule for a gradient changes any rounding.
func (g *graph) simplify(op kernel.Op, inputs []*node) *node {
	a, b := inputs[0], inputs[len(inputs)-1]
	switch {
	case (op == kernel.Mul || op == kernel.Div) && b.is(1), (op == kernel.Add || op == kernel.Sub || op == kernel.Xor) && b.is(0):
		return a
	case op == kernel.Mul && a.is(1), op == kernel.Add && a.is(0):
		return b
	case op == kernel.Mul && a == b:
		return g.apply(kernel.Square, a)
	case op == kernel.Add && a == b:
		return g.applyScalar(kernel.Mul, a, 2)
	}
	if n := g.applyBeforeBroadcast(op, inputs); n != nil {
		return n
	}
	for _, pair := range [][2]*node{{a, b}, {b, a}} {
		x, y := pair[0], pair[1]
		if op == kernel.Mul && y.applies(kernel.Logistic) && y.inputs[0] == x {
			return g.apply(kernel.SiLU, x)
		}
		if v, u, ok := siluGradient(x, y); op == kernel.Add && ok {
			return g.apply(kernel.Mul, g.apply(kernel.SiLUSlope, u), v)
		}
	}
	return nil
}

func (n *node) applies(op kernel.Op) bool { return n.kind == elementwise && n.op == op }

// siluGradient recognises v·s and (v·u)·(s·(1 − s)) with s = logistic(u): the two terms that autodiff makes for u·s.
func siluGradient(first, second *node) (v, u *node, ok bool) {
	multiplies := func(n, a, b *node) bool {
		return n.applies(kernel.Mul) && (n.inputs[0] == a && n.inputs[1] == b || n.inputs[0] == b && n.inputs[1] == a)
	}
	if !first.applies(kernel.Mul) || !first.inputs[1].applies(kernel.Logistic) || !second.applies(kernel.Mul) || !second.inputs[1].applies(kernel.Mul) {
		return nil, nil, false
	}
	v, s, slope := first.inputs[0], first.inputs[1], second.inputs[1]
	u, rest := s.inputs[0], slope.inputs[1]
	return v, u, multiplies(second.inputs[0], v, u) && slope.inputs[0] == s &&
		rest.applies(kernel.Sub) && rest.inputs[0].is(1) && rest.inputs[1] == s
}

// applyBeforeBroadcast computes op on the small arrays if all inputs are broadcast alike, and otherwise returns nil.
func (g *graph) applyBeforeBroadcast(op kernel.Op, inputs []*node) *node {
	if slices.ContainsFunc(inputs, func(in *node) bool { return in.kind != view || in.inputs[0].size >= in.size }) {
		return nil
	}
	largest := slices.MaxFunc(inputs, func(a, b *node) int { return a.inputs[0].size - b.inputs[0].size })
	size := largest.inputs[0].size
	small := make([]*node, len(inputs))
	for i, in := range inputs {
		switch small[i] = in.inputs[0]; {
		case small[i].size == 1:
			small[i] = g.view(small[i], newLayout(0, axis{size, 0}))
		case small[i].size != size || !in.layout.equal(largest.layout):
			return nil
		}
	}
	return g.view(g.dense(g.apply(op, small...)), largest.layout)
}
