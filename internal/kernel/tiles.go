package kernel

// A tile yields 4×4 outputs. Where a side is not a multiple of 4, its last tiles yield 3 each instead of the last one
// yielding fewer: only a fourth output depends on the sixth point, so such tiles leave out a row or column of products.

// tile locates a square of pixels.
type tile struct {
	offset int    // of its corner, in bytes
	inside uint64 // bit 6i+j is set if pixel (i, j) exists
}

// The classes of tiles, in an order that keeps together those that need each point.
const (
	lowTiles = iota // fewer than 4 rows of outputs
	fullTiles
	narrowTiles // fewer than 4 columns
	smallTiles  // both
	tileClasses
)

// tileBlock lists some tiles by class, in the input and in the output.
type tileBlock struct {
	in, out []tile
	starts  [tileClasses + 1]int
}

// needing returns the range of tiles that need the given point. Points are numbered down the columns.
func (b *tileBlock) needing(point int) (lo, hi int) {
	first, last := lowTiles, smallTiles
	if point%6 == 5 {
		first, last = fullTiles, narrowTiles
	}
	if point/6 == 5 {
		last = fullTiles
	}
	return b.starts[first], b.starts[last+1]
}

// Tiles is the number of Winograd tiles in one image.
func (c *Conv) Tiles() int { return ceilDiv(c.Out[0], 4) * ceilDiv(c.Out[1], 4) }

// span returns where the outputs of tile i start and end along a side.
func span(i, side int) (start, end int) {
	full := max(0, side-3*ceilDiv(side, 4))
	return 3*i + min(i, full), min(side, 3*(i+1)+min(i+1, full))
}

// locate lists tiles lo to hi, counted through all images. They last until s lists others.
func (c *Conv) locate(lo, hi int, s *Scratch) tileBlock {
	n, down, across := hi-lo, ceilDiv(c.Out[0], 4), ceilDiv(c.Out[1], 4)
	if cap(s.tiles) < 2*tileClasses*n {
		s.tiles = make([]tile, 2*tileClasses*n)
	}
	in, out := s.tiles[:tileClasses*n], s.tiles[tileClasses*n:2*tileClasses*n]
	var counts [tileClasses]int
	image, i, j := lo/(down*across), lo/across%down, lo%across
	for range n {
		top, bottom := span(i, c.Out[0])
		left, right := span(j, c.Out[1])
		class := [2][2]int{{smallTiles, lowTiles}, {narrowTiles, fullTiles}}[(bottom-top)/4][(right-left)/4]
		at := class*n + counts[class]
		in[at] = tileAt(image, top-c.Pad[0], left-c.Pad[1], c.In, c.In, c.Inputs)
		out[at] = tileAt(image, top, left, [2]int{bottom, right}, c.Out, c.Outputs)
		counts[class]++
		if j++; j == across {
			if i, j = i+1, 0; i == down {
				image, i = image+1, 0
			}
		}
	}
	block := tileBlock{in: in[:n], out: out[:n]}
	for class, count := range counts {
		copy(in[block.starts[class]:], in[class*n:][:count])
		copy(out[block.starts[class]:], out[class*n:][:count])
		block.starts[class+1] = block.starts[class] + count
	}
	return block
}

// tileAt returns the tile with its corner at (y, x) and its pixels before end, in an image of the given size.
func tileAt(image, y, x int, end, size [2]int, channels int) tile {
	const firstColumn = 1 | 1<<6 | 1<<12 | 1<<18 | 1<<24 | 1<<30
	below := func(n, bits int) uint64 { return 1<<(bits*min(max(n, 0), 6)) - 1 }
	rows, columns := below(end[0]-y, 6)&^below(-y, 6), below(end[1]-x, 1)&^below(-x, 1)
	return tile{4 * ((image*size[0]+y)*size[1] + x) * channels, rows & (columns * firstColumn)}
}
