package dataset

import (
	"bytes"
	"encoding/binary"
	"image"
	"math"
)

// Photos are shrunk to a few dozen pixels, and image/jpeg can only decode them whole. This decoder keeps just the
// lowest frequencies of each 8 × 8 block, which gives a smaller picture for a fraction of the work. It covers the
// baseline grey and YCbCr files of ITU-T T.81 that cameras write. All others, and damaged ones, go to image/jpeg.

// jpegFile is a JPEG file that has been read up to its one scan.
type jpegFile struct {
	size       image.Point
	components []jpegComponent
	// unit is the size in pixels of a minimum coded unit: the blocks of all components for one patch.
	unit image.Point
	// restartInterval is the number of units between restart markers, or 0.
	restartInterval int
	scan            []byte
}

type jpegComponent struct {
	id byte
	// blocks is the number of blocks across and down a unit.
	blocks image.Point
	// quantisers are in zigzag order.
	quantisers []byte
	dc, ac     *huffmanTable
}

// parseJPEG returns nil unless the file is one that reduce can decode.
func parseJPEG(data []byte) *jpegFile {
	const baseline, extended, huffman, scan, quantisers, restarts, adobe = 0xc0, 0xc1, 0xc4, 0xda, 0xdb, 0xdd, 0xee
	data, isJPEG := bytes.CutPrefix(data, []byte("\xff\xd8"))
	var f jpegFile
	var frame []byte
	quantiserTables, huffmanTables := map[byte][]byte{}, map[byte]*huffmanTable{}
	for isJPEG && len(data) >= 4 && data[0] == 0xff {
		marker, end := data[1], 2+int(binary.BigEndian.Uint16(data[2:]))
		if end < 4 || end > len(data) {
			break
		}
		body := data[4:end]
		data = data[end:]
		switch {
		case marker == baseline || marker == extended:
			frame = body
		case marker == quantisers:
			for ; len(body) >= 65 && body[0] < 4; body = body[65:] {
				quantiserTables[body[0]] = body[1:65]
			}
		case marker == huffman:
			for len(body) > 0 {
				id := body[0]
				if huffmanTables[id], body = newHuffmanTable(body[1:], id>>4 == 1); huffmanTables[id] == nil {
					return nil
				}
			}
		case marker == restarts && len(body) == 2:
			f.restartInterval, body = int(binary.BigEndian.Uint16(body)), nil
		case marker == adobe && len(body) >= 12 && body[11] != 1:
			return nil // not YCbCr
		case marker == scan:
			f.scan = data
			if !f.setComponents(frame, body, quantiserTables, huffmanTables) {
				return nil
			}
			return &f
		case marker < 0xe0 || marker == 0xff:
			return nil
		}
		if marker == quantisers && len(body) > 0 {
			return nil
		}
	}
	return nil
}

// setComponents joins the frame's header to the scan's, and reports whether the scan holds the whole image.
func (f *jpegFile) setComponents(frame, scan []byte, quantisers map[byte][]byte, huffman map[byte]*huffmanTable) bool {
	if len(frame) < 6 || frame[0] != 8 {
		return false
	}
	count := int(frame[5])
	if count != 1 && count != 3 || len(frame) != 6+3*count || len(scan) != 4+2*count || int(scan[0]) != count {
		return false
	}
	f.size = image.Pt(int(binary.BigEndian.Uint16(frame[3:])), int(binary.BigEndian.Uint16(frame[1:])))
	for i := range count {
		declared, tables := frame[6+3*i:], scan[2+2*i]
		c := jpegComponent{declared[0], image.Pt(int(declared[1]>>4), int(declared[1]&15)), quantisers[declared[2]], huffman[tables>>4], huffman[16|tables&15]}
		if count == 1 {
			c.blocks = image.Pt(1, 1)
		}
		if c.id != scan[1+2*i] || c.id == 'R' || c.quantisers == nil || c.dc == nil || c.ac == nil ||
			min(c.blocks.X, c.blocks.Y) < 1 || max(c.blocks.X, c.blocks.Y) > 4 {
			return false
		}
		f.components = append(f.components, c)
		f.unit = image.Pt(max(f.unit.X, 8*c.blocks.X), max(f.unit.Y, 8*c.blocks.Y))
	}
	pixels := f.size.X * f.size.Y
	return pixels > 0 && pixels <= min(maxImagePixels, jpegPixelsPerByte*len(f.scan))
}

// jpegPixelsPerByte is the most that a file can hold, at one bit for each block.
const jpegPixelsPerByte = 8 * 64

// reduce decodes the image straight to the given size. It reports false if the scan is damaged, or if the size
// is so large that nothing would be gained.
func (f *jpegFile) reduce(size image.Point) (picture, bool) {
	// Blocks shrink to so many pixels a side that the resizer still has twice the resolution that it needs.
	const spare, largestSide = 2, 6
	scale := spare * max(float64(size.X)/float64(f.size.X), float64(size.Y)/float64(f.size.Y))
	side := int(math.Ceil(8 * scale))
	if float64(max(f.unit.X, f.unit.Y))*scale > 1 {
		side = max(side, 2) // a block's mean alone would alias the coarser planes of colour
	}
	if side > largestSide {
		return picture{}, false
	}
	units := image.Pt((f.size.X+f.unit.X-1)/f.unit.X, (f.size.Y+f.unit.Y-1)/f.unit.Y)
	planes := make([]plane, len(f.components))
	for i, c := range f.components {
		stride := units.X * c.blocks.X * side
		planes[i] = newPlane(make([]uint8, stride*units.Y*c.blocks.Y*side), stride, extent{
			float64(f.size.X*c.blocks.X*side) / float64(f.unit.X), float64(f.size.Y*c.blocks.Y*side) / float64(f.unit.Y),
		})
	}

	decoder := newBlockDecoder(side)
	defer decoder.release()
	rest := f.scan
	var levels [3]int32 // each component's running mean level
	for unit := range units.X * units.Y {
		if unit == 0 || f.restartInterval > 0 && unit%f.restartInterval == 0 {
			rest, levels = decoder.startSegment(rest), [3]int32{}
		}
		for i := range f.components {
			c, p := &f.components[i], &planes[i]
			corner := (unit/units.X*c.blocks.Y*p.stride + unit%units.X*c.blocks.X) * side
			for y := range c.blocks.Y {
				for x := range c.blocks.X {
					if !decoder.decode(c, &levels[i]) {
						return picture{}, false
					}
					decoder.transform(p.pixels[corner+(y*p.stride+x)*side:], p.stride)
				}
			}
		}
	}
	return resizePlanes(planes, extentOf(f.size), size), true
}
