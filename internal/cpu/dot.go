package cpu

import (
	"slices"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"

	"github.com/hyperspherediff/hsdiff/internal/kernel"
)

// factor is one side of a batch of matrix products, with its axes sorted by role.
type factor struct {
	*tensor
	batch, inner, free []int
}

func newFactor(t *tensor, inner, batch []int) factor {
	taken := func(i int) bool { return slices.Contains(inner, i) || slices.Contains(batch, i) }
	return factor{t, slices.Clone(batch), slices.Clone(inner), slices.DeleteFunc(inOrder(len(t.order)), taken)}
}

func (f factor) extent(axes []int) int { return product(pick(f.dims(), axes)) }

// matrices returns f's values with the rows axes before the columns axes, or transposed if that is how they lie.
func (g *graph) matrices(f factor, rows, columns []int) (values *node, transposed bool) {
	usual := slices.Concat(f.batch, rows, columns)
	if !f.storedAs(usual) && f.storedAs(slices.Concat(f.batch, columns, rows)) {
		return f.node, true
	}
	return g.arranged(f.tensor, usual), false
}

// dot is a product whose axes are the batch, then the free ones of left, then those of right.
type dot struct{ left, right factor }

func (d dot) swapped() dot { return dot{d.right, d.left} }

// swapsSides reports whether the permutation turns the product into the swapped one, as gradients often do.
func (d dot) swapsSides(permutation []int) bool {
	axes, batch, middle := inOrder(len(permutation)), len(d.left.batch), len(d.left.batch)+len(d.left.free)
	return slices.Equal(permutation, slices.Concat(axes[:batch], axes[middle:], axes[batch:middle]))
}

func (g *graph) dot(d dot) *tensor {
	l, r := d.left, d.right
	p := kernel.Product{M: l.extent(l.free), N: r.extent(r.free), K: l.extent(l.inner)}
	var a, b *node
	a, p.TransA = g.matrices(l, l.free, l.inner)
	b, p.TransB = g.matrices(r, r.inner, r.free)

	// A sum over a long leading axis, as in the gradient of a weight, is made in partitions that follow the batch.
	parts := 1
	if len(l.batch) == 0 && slices.Contains(l.inner, 0) && (p.TransA || p.M == 1) && !p.TransB && p.K >= 2048 {
		for parts < maxPartition && p.K%2 == 0 && p.K/2 >= max(256, 4*min(p.M, p.N)) {
			parts, p.K = 2*parts, p.K/2
		}
	}
	dims := slices.Concat(pick(l.dims(), l.batch), pick(l.dims(), l.free), pick(r.dims(), r.free))
	t := newTensor(shapes.Make(dtypes.Float32, dims...), g.total(sum, g.multiply(p, parts*l.extent(l.batch), a, b), parts))
	t.product = &d
	return t
}

// multiply returns a batch of products.
func (g *graph) multiply(p kernel.Product, batch int, a, b *node) *node {
	isa := g.isa
	if p.TransB || p.N > isa.PanelWidth() && (b.fixed || p.N > 128 && p.M > 4*kernel.BlockRows) {
		b, p.Packed = g.pack(p, batch, b), true
	}
	j := job{
		name: "multiply", multiplies: true, rows: batch, parts: max(p.M/kernel.BlockRows, p.N/isa.PanelWidth()),
		cycles: batch * max(p.M, kernel.BlockRows) * max(p.N, isa.Lanes()) * p.K / multipliesPerCycle,
	}
	if batch > 1 || p.TransA {
		j.run = func(c *call) {
			for i := range c.rows {
				isa.Multiply(p, c.part, c.slab(0, i), c.slab(1, i), c.slab(2, i), &c.scratch)
			}
		}
	} else {
		// The larger the right matrix, the further away it is kept, and the more rows should share each pass over it.
		j.rows, j.shared, j.grain = p.M, []int{1}, min(max(kernel.BlockRows, p.K*p.N>>10), 60)
		j.run = func(c *call) {
			some := p
			some.M = c.rows
			isa.Multiply(some, c.part, c.args[0], c.args[1], c.args[2], &c.scratch)
		}
	}
	return g.compute(batch*p.M*p.N, j, []*node{a, b}, batch, p.M, p.N, bit(p.TransA), bit(p.TransB))
}

// pack lays out a batch of right-hand matrices for multiply.
func (g *graph) pack(p kernel.Product, batch int, b *node) *node {
	isa := g.isa
	j := job{name: "pack", rows: batch, parts: ceilDiv(p.N, isa.PanelWidth()), cycles: b.size / 2, run: func(c *call) {
		for i := range c.rows {
			isa.Pack(p, c.part, c.slab(0, i), c.slab(1, i))
		}
	}}
	return g.compute(batch*isa.PackedSize(p.K, p.N), j, []*node{b}, batch, p.N, bit(p.TransB))
}
