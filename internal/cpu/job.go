package cpu

import "github.com/hyperspherediff/hsdiff/internal/kernel"

// job is a piece of work on whole arrays, and the ways in which it may be divided without changing a bit of the result.
type job struct {
	name string
	// The outputs, and the inputs that are not shared, consist of this many equal slabs. A slab of the outputs depends
	// on the same slab of those inputs, and on all of the shared ones.
	rows   int
	shared []int // indices of inputs
	// grain is the fewest rows that make an efficient call. Zero means one.
	grain int
	// parts is the most parts into which a call can be divided. Zero means one.
	parts int
	// cycles estimates the time of the whole job on one core.
	cycles int
	// multiplies marks a job that keeps the arithmetic units busy and the memory idle.
	multiplies bool
	run        func(c *call)
}

// call is one share of a job.
type call struct {
	// args holds the job's inputs and then its outputs, cut down to the call's rows unless they are shared.
	args        [][]float32
	first, rows int
	part        kernel.Part
	scratch     kernel.Scratch
	err         error
}

// slab returns row i of the call, in an argument that is not shared.
func (c *call) slab(arg, i int) []float32 {
	size := len(c.args[arg]) / c.rows
	return c.args[arg][i*size:][:size]
}

// Rough costs, which only steer the division of work.
const (
	multipliesPerCycle = 16
	cyclesPerScalar    = 40
	// hugeSize is the size from which an array is worth some arithmetic to keep out of main memory.
	hugeSize = 1 << 19
)

// streamable transposes n in blocks if it is a view that strides through memory along its innermost axis.
func (g *graph) streamable(n *node) *node {
	if n.kind != view || len(n.layout.axes) < 2 {
		return n
	}
	base, l := n.source()
	last := len(l.axes) - 1
	inner, across := l.axes[last], -1
	dims := make([]int, len(l.axes))
	for i, a := range l.axes {
		if dims[i] = a.size; a.stride == 1 {
			across = i
		}
	}
	if inner.stride <= 1 || across < 0 || inner.size*dims[across] < 64 {
		return n
	}
	isa, from, to := g.isa, l.strides(dims), rowMajor(dims)
	j := job{name: "transpose", rows: 1, cycles: n.size}
	if across > 0 && slabs(l.offset, dims, from, base.size) {
		j.rows = dims[0]
	}
	j.run = func(c *call) {
		for plane := range len(c.args[1]) / (inner.size * dims[across]) {
			src, dst := l.offset, 0
			for i := last - 1; i >= 0; i-- {
				if i != across {
					src, dst = src+plane%dims[i]*from[i], dst+plane%dims[i]*to[i].stride
					plane /= dims[i]
				}
			}
			isa.Transpose(inner.size, dims[across], c.args[0][src:], inner.stride, c.args[1][dst:], to[across].stride)
		}
	}
	return g.compute(n.size, j, []*node{base}, l.details()...)
}
