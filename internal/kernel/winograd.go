package kernel

import "unsafe"

// Winograd's F(4×4, 3×3) turns a 3×3 convolution into 36 matrix products, one for each point of a transformed 6×6
// tile, with a quarter of the multiplications. A plane holds one such point for a block of tiles.

const (
	points = 36
	// gradientBlock is the number of input and of output channels whose filter gradient is summed together.
	gradientBlock = 64
)

// tile locates a square of pixels.
type tile struct {
	offset int    // of its corner, in bytes
	inside uint64 // bit 6i+j is set if pixel (i, j) exists
}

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

// Tiles is the number of Winograd tiles in one image.
func (c *Conv) Tiles() int { return ceilDiv(c.Out[0], 4) * ceilDiv(c.Out[1], 4) }

// locate lists tiles lo to hi, counted through all images, in the input and in the output.
func (c *Conv) locate(lo, hi int, s *Scratch) (in, out []tile) {
	s.tiles = append(s.tiles[:0], make([]tile, 2*(hi-lo))...)
	in, out = s.tiles[:hi-lo], s.tiles[hi-lo:]
	across := ceilDiv(c.Out[1], 4)
	image, y, x := lo/c.Tiles(), lo%c.Tiles()/across*4, lo%across*4
	for i := range in {
		in[i] = tileAt(image, y-c.Pad[0], x-c.Pad[1], c.In, c.Inputs)
		out[i] = tileAt(image, y, x, c.Out, c.Outputs)
		if x += 4; x >= c.Out[1] {
			if x, y = 0, y+4; y >= c.Out[0] {
				y, image = 0, image+1
			}
		}
	}
	return in, out
}

func tileAt(image, y, x int, size [2]int, channels int) tile {
	const firstColumn = 1 | 1<<6 | 1<<12 | 1<<18 | 1<<24 | 1<<30
	below := func(n, bits int) uint64 { return 1<<(bits*min(max(n, 0), 6)) - 1 }
	rows, columns := below(size[0]-y, 6)&^below(-y, 6), below(size[1]-x, 1)&^below(-x, 1)
	return tile{4 * ((image*size[0]+y)*size[1] + x) * channels, rows & (columns * firstColumn)}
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
		in, out := c.locate(lo+first, lo+last, s)
		width := min(c.Outputs, isa.PanelWidth())
		memory := s.floats(isa.planesSize(n, c.Inputs) + isa.planesSize(n, width))
		v, m := isa.takePlanes(&memory, n, c.Inputs), isa.takePlanes(&memory, n, width)
		isa.transform(inputTransform, grid{x, c.In[1] * c.Inputs, c.Inputs}, in, c.Inputs, v)
		for j := left; j < right; j += isa.PanelWidth() {
			u, columns := isa.filterPanel(c, filter, j)
			args := panelArgs{aRow: 4 * v.row, aStep: 4, rows: n, k: c.Inputs}
			isa.multiplyPlanes(&args, columns, v, u, m)
			isa.transform(outputTransform, grid{y[j:], c.Out[1] * c.Outputs, c.Outputs}, out, columns, m)
		}
	}
}

// multiplyPlanes runs the product that args describes on each of the 36 planes of a, b and c.
func (isa ISA) multiplyPlanes(args *panelArgs, columns int, a, b, c planes) {
	args.setWidth(isa, columns)
	args.b, args.bStep, args.cRow, args.runs = &b.values[0], 4*b.row, 4*c.row, 1
	args.prefetchNext()
	for p := range points {
		args.a, args.b, args.c = &a.values[p*a.step], &b.values[p*b.step], &c.values[p*c.step]
		args.run(isa)
		args.ahead += uintptr(4 * b.step)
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
	tiles := images * c.Tiles()
	block := ceilDiv(tiles, ceilDiv(tiles, 32))
	lo, hi := part.Range(down*across, 1)
	for square := lo; square < hi; square++ {
		top, bottom := Part{square / across, down}.Range(c.Inputs, isa.Lanes())
		left, right := Part{square % across, across}.Range(c.Outputs, isa.Lanes())
		rows, columns := bottom-top, right-left
		memory := s.floats(isa.planesSize(block, rows) + isa.planesSize(block, columns) + isa.planesSize(rows, columns))
		v, m, u := isa.takePlanes(&memory, block, rows), isa.takePlanes(&memory, block, columns), isa.takePlanes(&memory, rows, columns)
		for first := 0; first < tiles; first += block {
			in, out := c.locate(first, min(first+block, tiles), s)
			isa.transform(inputTransform, grid{x[top:], c.In[1] * c.Inputs, c.Inputs}, in, rows, v)
			isa.transform(outputGradientTransform, grid{dy[left:], c.Out[1] * c.Outputs, c.Outputs}, out, columns, m)
			args := panelArgs{aRow: 4, aStep: 4 * v.row, rows: rows, k: len(in), add: min(first, 1)}
			for j := 0; j < columns; j += isa.PanelWidth() {
				isa.multiplyPlanes(&args, min(isa.PanelWidth(), columns-j), v, m.from(j), u.from(j))
			}
		}
		isa.transform(filterGradientTransform, c.filterGrid(dw[left:]), c.filterTiles(top, bottom, s), columns, u)
	}
}

// from drops the first channels.
func (p planes) from(channel int) planes { return planes{p.values[channel:], p.row, p.step} }
