package cpu

import (
	"slices"

	"github.com/hyperspherediff/hsdiff/internal/kernel"
)

// stream is an array as one loop steps through it.
type stream struct {
	node    *node
	layout  layout
	written bool
	last    int // the last instruction that touches it

	arg     int   // its place among the arguments of the step
	strides []int // along the loop's dims
	shared  bool
}

// write sends the values of a node to memory.
type write struct {
	value, to *node
	piece
}

// coder turns writes into instructions for the vector machine, whose one accumulator holds the latest value.
type coder struct {
	inLoop      func(*node) bool // whether a node is computed here, or read from memory
	code        []kernel.Instruction
	streams     []*stream
	uses        map[*node]int
	temporaries map[*node]int
	accumulator *node
}

func compileWrites(writes []write, inLoop func(*node) bool) ([]kernel.Instruction, []*stream) {
	c := &coder{inLoop: inLoop, uses: map[*node]int{}, temporaries: map[*node]int{}}
	for _, w := range writes {
		c.count(w.value)
	}
	for _, w := range writes {
		c.evaluate(w.value)
		c.emit(w.op, c.stream(w.to, w.layout, true))
	}
	// A value that was used straight from the accumulator every time need not have been kept.
	read := map[kernel.Operand]bool{}
	for _, in := range c.code {
		read[in.Operand] = read[in.Operand] || in.Op != kernel.Keep
	}
	return slices.DeleteFunc(c.code, func(in kernel.Instruction) bool { return in.Op == kernel.Keep && !read[in.Operand] }), c.streams
}

func (c *coder) count(n *node) {
	if c.uses[n]++; c.uses[n] == 1 && c.inLoop(n) {
		for _, in := range n.inputs {
			c.count(in)
		}
	}
}

func (c *coder) emit(op kernel.Op, operand kernel.Operand) {
	c.code = append(c.code, kernel.Instruction{Op: op, Operand: operand})
}

func (c *coder) stream(n *node, l layout, written bool) kernel.Operand {
	slot := slices.IndexFunc(c.streams, func(s *stream) bool { return s.node == n && s.layout.equal(l) })
	if slot < 0 {
		slot, c.streams = len(c.streams), append(c.streams, &stream{node: n, layout: l, written: written})
	}
	c.streams[slot].last = len(c.code)
	return kernel.Operand{Slot: slot}
}

// ready reports whether n can be an instruction's operand.
func (c *coder) ready(n *node) bool {
	_, kept := c.temporaries[n]
	return kept || !c.inLoop(n)
}

func (c *coder) operand(n *node) kernel.Operand {
	if slot, kept := c.temporaries[n]; kept {
		return kernel.Operand{Slot: slot, Temporary: true}
	}
	base, l := n.source()
	return c.stream(base, l, false)
}

// keep makes the value in the accumulator ready.
func (c *coder) keep() {
	if n := c.accumulator; !c.ready(n) {
		c.temporaries[n] = len(c.temporaries)
		c.emit(kernel.Keep, c.operand(n))
	}
}

// evaluate leaves n in the accumulator.
func (c *coder) evaluate(n *node) {
	switch {
	case n == c.accumulator:
		return
	case c.ready(n):
		c.emit(kernel.Load, c.operand(n))
	case len(n.inputs) == 1:
		if c.evaluate(n.inputs[0]); n.op != kernel.Load {
			c.emit(n.op, kernel.Operand{})
		}
	default:
		a, b, op := n.inputs[0], n.inputs[1], n.op
		if !c.ready(a) && !c.ready(b) {
			c.evaluate(a)
			c.keep()
		}
		if !c.ready(b) || b == c.accumulator && c.ready(a) {
			a, b, op = b, a, op.Swapped()
		}
		c.evaluate(a)
		c.emit(op, c.operand(b))
	}
	if c.accumulator = n; c.uses[n] > 1 {
		c.keep()
	}
}
