package kernel

import "unsafe"

// Winograd's F(4×4, 3×3) turns a 3×3 convolution into 36 matrix products, one for each point of a transformed 6×6
// tile, with a quarter of the multiplications. A plane holds one such point for a block of tiles.

const (
	points = 36
	// gradientBlock is the number of input and of output channels whose filter gradient is summed together.
	gradientBlock = 64
)

// transformArgs describes a move of tiles between an image and planes. Steps are in bytes.
type transformArgs struct {
	image, planes         *float32
	tiles                 *tile
	count, channels       int
	pixelRow, pixelColumn int
	planeStep, tileStep   int
}

// planes is a stack of 36 matrices with one row for each tile.
type planes struct {
	values    []float32
	row, step int
}

func (p planes) at(plane, tile int) *float32 { return &p.values[plane*p.step+tile*p.row] }

// from drops the first channels.
func (p planes) from(channel int) planes { return planes{p.values[channel:], p.row, p.step} }

// planesSize is the length of planes for the given tiles and channels.
func (isa ISA) planesSize(tiles, channels int) int {
	// An odd number of cache lines keeps the 36 streams out of each other's cache sets.
	return points * (roundUp(tiles*roundUp(channels, isa.Lanes()), 16) | 16)
}

// takePlanes cuts planes from the front of *memory.
func (isa ISA) takePlanes(memory *[]float32, tiles, channels int) planes {
	size := isa.planesSize(tiles, channels)
	p := planes{(*memory)[:size], roundUp(channels, isa.Lanes()), size / points}
	*memory = (*memory)[size:]
	return p
}

// grid is an image, from some channel on, with the distances between its rows and between its columns.
type grid struct {
	values      []float32
	row, column int
}

func (isa ISA) transform(r routine, g grid, tiles []tile, channels int, p planes) {
	args := transformArgs{
		image: &g.values[0], planes: &p.values[0], tiles: &tiles[0],
		count: len(tiles), channels: channels,
		pixelRow: 4 * g.row, pixelColumn: 4 * g.column, planeStep: 4 * p.step, tileStep: 4 * p.row,
	}
	isa.call(r, unsafe.Pointer(&args))
}

// filterTiles treats the weights of each input channel from lo to hi as a tile of a 3×3 image.
func (c *Conv) filterTiles(lo, hi int, s *Scratch) []tile {
	s.tiles = s.tiles[:0]
	for i := lo; i < hi; i++ {
		s.tiles = append(s.tiles, tile{4 * i * c.Outputs, 1<<points - 1})
	}
	return s.tiles
}

func (c *Conv) filterGrid(w []float32) grid {
	return grid{w, 3 * c.Inputs * c.Outputs, c.Inputs * c.Outputs}
}

// WinogradFilterSize is the length of a transformed filter.
func (isa ISA) WinogradFilterSize(c *Conv) (size int) {
	for j := 0; j < c.Outputs; j += isa.PanelWidth() {
		columns, _ := isa.panel(j, c.Outputs)
		size += isa.planesSize(c.Inputs, columns)
	}
	return size
}

// filterPanel returns the planes of a transformed filter for the panel that starts at output channel j.
func (isa ISA) filterPanel(c *Conv, filter []float32, j int) (p planes, columns int) {
	columns, _ = isa.panel(j, c.Outputs)
	filter = filter[j/isa.PanelWidth()*isa.planesSize(c.Inputs, isa.PanelWidth()):]
	return isa.takePlanes(&filter, c.Inputs, columns), columns
}

// WinogradFilter transforms a part of the 3×3 filter w into dst.
func (isa ISA) WinogradFilter(c *Conv, part Part, w, dst []float32, s *Scratch) {
	_ = w[c.FilterSize()-1]
	lo, hi := part.Range(c.Outputs, isa.PanelWidth())
	for j := lo; j < hi; j += isa.PanelWidth() {
		u, columns := isa.filterPanel(c, dst, j)
		isa.transform(filterTransform, c.filterGrid(w[j:]), c.filterTiles(0, c.Inputs, s), columns, u)
	}
}

// WinogradBlock is how many tiles should share one pass over the filter.
func (c *Conv) WinogradBlock() int {
	if c.Inputs*c.Outputs > 128*128 {
		return 48
	}
	return 24
}

// Winograd computes a part of the convolution y of the images x with a transformed filter. Stride and Dilation must be 1.
func (isa ISA) Winograd(c *Conv, images int, part Part, x, filter, y []float32, s *Scratch) {
	_, _ = x[images*c.inSize()-1], y[images*c.outSize()-1]
	lo, hi, left, right := 0, images*c.Tiles(), 0, c.Outputs
	if hi >= part.Of*c.WinogradBlock() || c.Outputs < part.Of*isa.PanelWidth() {
		lo, hi = part.Range(hi, BlockRows)
	} else {
		left, right = part.Range(c.Outputs, isa.PanelWidth())
	}
	blocks := max(1, (hi-lo+c.WinogradBlock()/2)/c.WinogradBlock())
	for block := range blocks {
		first, last := Part{block, blocks}.Range(hi-lo, BlockRows)
		n := last - first
		if n == 0 {
			continue
		}
		tiles := c.locate(lo+first, lo+last, s)
		width := min(c.Outputs, isa.PanelWidth())
		memory := s.floats(isa.planesSize(n, c.Inputs) + isa.planesSize(n, width))
		v, m := isa.takePlanes(&memory, n, c.Inputs), isa.takePlanes(&memory, n, width)
		isa.transform(inputTransform, grid{x, c.In[1] * c.Inputs, c.Inputs}, tiles.in, c.Inputs, v)
		for j := left; j < right; j += isa.PanelWidth() {
			u, columns := isa.filterPanel(c, filter, j)
			isa.applyFilter(&tiles, c.Inputs, columns, v, u, m, s)
			isa.transform(outputTransform, grid{y[j:], c.Out[1] * c.Outputs, c.Outputs}, tiles.out, columns, m)
		}
	}
}

// applyFilter sets each plane of m to that of v times that of u.
func (isa ISA) applyFilter(tiles *tileBlock, inputs, columns int, v, u, m planes, s *Scratch) {
	args := panelArgs{aRow: 4 * v.row, aStep: 4, bStep: 4 * u.row, cRow: 4 * m.row, k: inputs, runs: 1}
	args.setWidth(isa, columns)
	for p := range points {
		if lo, hi := tiles.needing(p); lo < hi {
			args.a, args.b, args.c, args.rows = v.at(p, lo), u.at(p, 0), m.at(p, lo), hi-lo
			args.prefetchNext()
			args.run(isa, s)
		}
	}
}

// addGradient adds to each plane of u the transpose of that of v times that of m, or sets it if first.
func (isa ISA) addGradient(tiles *tileBlock, first bool, inputs, columns int, v, m, u planes, s *Scratch) {
	args := panelArgs{aRow: 4, aStep: 4 * v.row, bStep: 4 * m.row, cRow: 4 * u.row, rows: inputs, runs: 1, add: 1}
	args.setWidth(isa, columns)
	if first {
		args.add = 0
	}
	for p := range points {
		lo, hi := tiles.needing(p)
		if lo == hi { // any tile gives the zeros that the plane needs
			lo, hi = 0, 1
		}
		args.a, args.b, args.c, args.k = v.at(p, lo), m.at(p, lo), u.at(p, 0), hi-lo
		args.ahead, args.aheadStep = uintptr(unsafe.Pointer(args.c))+uintptr(4*u.step), 64
		args.run(isa, s)
	}
}

// WinogradGradientParts is the most parts that WinogradGradient has work for.
func (c *Conv) WinogradGradientParts() int {
	return ceilDiv(c.Inputs, gradientBlock) * ceilDiv(c.Outputs, gradientBlock)
}

// WinogradGradient computes a part of the gradient dw of a 3×3 filter, from the images x and the gradient dy of their convolution.
func (isa ISA) WinogradGradient(c *Conv, images int, part Part, x, dy, dw []float32, s *Scratch) {
	_, _, _ = x[images*c.inSize()-1], dy[images*c.outSize()-1], dw[c.FilterSize()-1]
	down, across := ceilDiv(c.Inputs, gradientBlock), ceilDiv(c.Outputs, gradientBlock)
	total := images * c.Tiles()
	block := ceilDiv(total, ceilDiv(total, 32))
	lo, hi := part.Range(down*across, 1)
	for square := lo; square < hi; square++ {
		top, bottom := Part{square / across, down}.Range(c.Inputs, isa.Lanes())
		left, right := Part{square % across, across}.Range(c.Outputs, isa.Lanes())
		rows, columns := bottom-top, right-left
		memory := s.floats(isa.planesSize(block, rows) + isa.planesSize(block, columns) + isa.planesSize(rows, columns))
		v, m, u := isa.takePlanes(&memory, block, rows), isa.takePlanes(&memory, block, columns), isa.takePlanes(&memory, rows, columns)
		for first := 0; first < total; first += block {
			tiles := c.locate(first, min(first+block, total), s)
			isa.transform(inputTransform, grid{x[top:], c.In[1] * c.Inputs, c.Inputs}, tiles.in, rows, v)
			isa.transform(outputGradientTransform, grid{dy[left:], c.Out[1] * c.Outputs, c.Outputs}, tiles.out, columns, m)
			next := Part{first/block + 1, ceilDiv(total, block)}
			s.wantPart(x[:images*c.inSize()], next)
			s.wantPart(dy[:images*c.outSize()], next)
			for j := 0; j < columns; j += isa.PanelWidth() {
				isa.addGradient(&tiles, first == 0, rows, min(isa.PanelWidth(), columns-j), v, m.from(j), u.from(j), s)
			}
		}
		isa.transform(filterGradientTransform, c.filterGrid(dw[left:]), c.filterTiles(top, bottom, s), columns, u)
	}
}
