package kernel

import "unsafe"

const (
	// BlockRows is how many rows of a product are computed together.
	BlockRows = 6
	// A block of the left matrix and a panel of the right one share the second-level cache.
	blockDepth  = 768
	blockValues = 72 << 10
)

// PanelWidth is how many columns of a product are computed together.
func (isa ISA) PanelWidth() int { return isa.Lanes() * isa.Lanes() / 4 }

// panelArgs describes c = a·b, or c += a·b, for at most PanelWidth columns. Steps are in bytes.
// The inner index comes in runs of k; a jumps aSkip further after each run, which lets it be a window on an image.
type panelArgs struct {
	a, b, c            *float32
	aRow, aStep, aSkip int
	bStep, cRow        int
	rows, k, runs      int
	vectors, lastLanes int
	add                int
	ahead              uintptr // memory to prefetch meanwhile
	aheadStep          int
	warm, warmEnd      uintptr // more of it, warmLines for each block of rows
	warmLines          int
}

func (p *panelArgs) setWidth(isa ISA, columns int) {
	p.vectors = ceilDiv(columns, isa.Lanes())
	p.lastLanes = columns - (p.vectors-1)*isa.Lanes()
}

// prefetchNext spreads over the product the prefetching of as many values as b has, from the end of b on.
func (p *panelArgs) prefetchNext() {
	p.ahead = uintptr(unsafe.Pointer(p.b)) + uintptr(p.k*p.runs*p.bStep)
	p.aheadStep = min(64, ceilDiv(p.bStep, ceilDiv(p.rows, BlockRows)))
}

func (p *panelArgs) run(isa ISA, s *Scratch) {
	if len(s.wanted) == 0 {
		p.warmEnd = 0
		isa.call(panelRoutine, unsafe.Pointer(p))
		return
	}
	next := &s.wanted[len(s.wanted)-1]
	p.warm, p.warmEnd, p.warmLines = next[0], next[1], min(24, p.k*p.runs*p.vectors/4)
	isa.call(panelRoutine, unsafe.Pointer(p))
	if next[0] = p.warm; next[0] >= next[1] {
		s.wanted = s.wanted[:len(s.wanted)-1]
	}
}

// PackedSize is the length of a packed k×n matrix.
func (isa ISA) PackedSize(k, n int) int { return k * roundUp(n, isa.Lanes()) }

// panel returns the number of columns in the panel that starts at column j of n, and the length of its packed rows.
func (isa ISA) panel(j, n int) (columns, stride int) {
	columns = min(isa.PanelWidth(), n-j)
	return columns, roundUp(columns, isa.Lanes())
}

// Product is the shape of c = a·b, where a is M×K and b is K×N. Matrices are dense and row-major.
type Product struct {
	M, N, K        int
	TransA, TransB bool // the matrix is stored transposed
	Packed         bool // b has been through Pack; required with TransB
}

// Pack copies a part of b into dst as panels of columns, each contiguous.
func (isa ISA) Pack(p Product, part Part, b, dst []float32) {
	lo, hi := part.Range(p.N, isa.PanelWidth())
	if p.TransB {
		for j := lo; j < hi; j += isa.PanelWidth() {
			columns, stride := isa.panel(j, p.N)
			isa.Transpose(columns, p.K, b[j*p.K:], p.K, dst[j*p.K:], stride)
		}
		return
	}
	const band = 16 // rows that are read side by side
	for top := 0; top < p.K; top += band {
		for j := lo; j < hi; j += isa.PanelWidth() {
			columns, stride := isa.panel(j, p.N)
			for k := top; k < min(top+band, p.K); k++ {
				copy(dst[j*p.K+k*stride:][:columns], b[k*p.N+j:])
			}
		}
	}
}

// Multiply computes a part of c = a·b. Each value is summed in the order of k, however the work is divided.
func (isa ISA) Multiply(p Product, part Part, a, b, c []float32, s *Scratch) {
	_, _, _ = a[p.M*p.K-1], b[p.K*p.N-1], c[p.M*p.N-1]
	top, bottom, left, right := 0, p.M, 0, p.N
	if p.M >= p.N || p.TransA || p.N < part.Of*isa.PanelWidth() {
		top, bottom = part.Range(p.M, BlockRows)
	} else {
		left, right = part.Range(p.N, isa.PanelWidth())
	}
	depth := ceilDiv(p.K, ceilDiv(p.K, blockDepth))
	height := blockValues / depth / BlockRows * BlockRows
	for i := top; i < bottom; i += height {
		for k := 0; k < p.K; k += depth {
			args := panelArgs{rows: min(height, bottom-i), k: min(depth, p.K-k), runs: 1, cRow: 4 * p.N, add: min(k, 1)}
			args.setLeft(p, a, i, k, s)
			for j := left; j < right; j += isa.PanelWidth() {
				columns, stride := isa.panel(j, p.N)
				args.setWidth(isa, columns)
				args.c = &c[i*p.N+j]
				if p.Packed {
					args.b, args.bStep = &b[j*p.K+k*stride], 4*stride
					args.prefetchNext()
					args.ahead += uintptr((p.K - args.k) * args.bStep)
				} else {
					args.b, args.bStep = &b[k*p.N+j], 4*p.N
					args.ahead = uintptr(unsafe.Pointer(args.b))
				}
				args.run(isa, s)
			}
		}
	}
}

// setLeft points at the block of a that starts in row i and column k.
func (p *panelArgs) setLeft(shape Product, a []float32, i, k int, s *Scratch) {
	switch {
	case !shape.TransA:
		p.a, p.aRow, p.aStep = &a[i*shape.K+k], 4*shape.K, 4
	case shape.M < 128:
		p.a, p.aRow, p.aStep = &a[k*shape.M+i], 4, 4*shape.M
	default:
		// Long strides would send a column of a to a few cache sets. An odd number of lines spreads it over all.
		stride := roundUp(p.rows, 16) | 16
		block := s.floats(p.k * stride)
		for r := range p.k {
			copy(block[r*stride:][:p.rows], a[(k+r)*shape.M+i:])
		}
		p.a, p.aRow, p.aStep = &block[0], 4, 4*stride
	}
}
