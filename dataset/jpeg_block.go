package dataset

import (
	"bytes"
	"encoding/binary"
	"math"
	"sync"
)

// quickBits is the length of the Huffman codes that one look-up decodes.
const quickBits = 10

// huffmanCode says what a code stands for: skip so many coefficients, then read a value from the bits that follow.
type huffmanCode struct {
	// length is that of the code alone, and total includes the value. Both are 0 if there is no such code.
	length, total uint8
	// advance counts the coefficient itself. At the end of a block it is 64.
	advance uint8
	_       uint8
}

// huffmanTable decodes the canonical codes of T.81, Annex C.
type huffmanTable struct {
	quick [1 << quickBits]huffmanCode
	codes []huffmanCode
	// The codes of n bits are the numbers below limit[n], and number i is codes[i+offset[n]].
	limit, offset [17]int
}

// newHuffmanTable reads one table, and returns what follows it. The table is nil if it is damaged.
func newHuffmanTable(data []byte, isAC bool) (*huffmanTable, []byte) {
	if len(data) < 16 {
		return nil, nil
	}
	counts, symbols := data[:16], data[16:]
	t, number := &huffmanTable{codes: make([]huffmanCode, 0, 162)}, 0
	for i, count := range counts {
		length := i + 1
		t.limit[length], t.offset[length] = number+int(count), len(t.codes)-number
		if int(count) > len(symbols) || t.limit[length] > 1<<length {
			return nil, nil
		}
		for _, symbol := range symbols[:count] {
			code := huffmanCode{length: uint8(length), total: uint8(length) + symbol&15, advance: symbol>>4 + 1}
			if isAC && symbol&15 == 0 && symbol != 0xf0 {
				code.advance = 64
			}
			if t.codes = append(t.codes, code); length <= quickBits {
				prefixed := t.quick[number<<(quickBits-length) : (number+1)<<(quickBits-length)]
				for j := range prefixed {
					prefixed[j] = code
				}
			}
			number++
		}
		symbols, number = symbols[count:], 2*number
	}
	return t, symbols
}

// slow decodes a long code from the top of bits. A pattern that is no code ends the block with a length of 0.
func (t *huffmanTable) slow(bits uint64) huffmanCode {
	for length := quickBits + 1; length <= 16; length++ {
		if number := int(bits >> (64 - length)); number < t.limit[length] {
			return t.codes[number+t.offset[length]]
		}
	}
	return huffmanCode{advance: 64}
}

// value reads the signed number that follows the code at the top of bits (T.81, F.2.2.1).
func (c huffmanCode) value(bits uint64) int32 {
	size := c.total - c.length
	bits <<= c.length & 63
	negative := ^int32(int64(bits) >> 63)
	return int32(bits>>1>>((63-size)&63)) + negative&(1-1<<(size&31))
}

// blockDecoder turns the blocks of a scan into squares of side × side pixels.
type blockDecoder struct {
	side int
	// places maps the zigzag order to the index in coefficients, and no coefficient after last is needed.
	places [64]uint8
	last   int
	// basis[x][u] is the weight of frequency u in pixel x.
	basis        [8][8]float32
	coefficients [64]float32

	// segment is the scan up to the next marker without its stuffed bytes, of which position bits have been read.
	segment  []byte
	position int
}

// segmentPadding lets a block be decoded to its end before we check that it had that many bits.
const segmentPadding = 64*4 + 16

var blockDecoders = sync.Pool{New: func() any { return new(blockDecoder) }}

func newBlockDecoder(side int) *blockDecoder {
	d := blockDecoders.Get().(*blockDecoder)
	if d.side == side {
		return d
	}
	d.side = side
	k := 0
	for diagonal := range 15 {
		for step := max(0, diagonal-7); step <= min(diagonal, 7); step++ {
			row, column := step, diagonal-step
			if diagonal%2 == 0 {
				row, column = column, row
			}
			if d.places[k] = uint8(8*row + column); row < side && column < side {
				d.last = k
			}
			k++
		}
	}
	// The inverse DCT of T.81, A.3.3, taken at the centres of fewer pixels.
	for x := range side {
		for u := range side {
			d.basis[x][u] = float32(math.Cos(float64((2*x+1)*u)*math.Pi/float64(2*side)) / 2)
		}
		d.basis[x][0] /= math.Sqrt2
	}
	return d
}

func (d *blockDecoder) release() { blockDecoders.Put(d) }

// startSegment takes the scan up to its next marker. It returns what follows if that is a restart marker.
func (d *blockDecoder) startSegment(scan []byte) (rest []byte) {
	d.segment, d.position = d.segment[:0], 0
	for {
		at := bytes.IndexByte(scan, 0xff)
		if at < 0 || at+1 == len(scan) {
			d.segment = d.segment[:0] // no marker ends it, so the file is cut short
			break
		}
		if scan[at+1] != 0 {
			if d.segment = append(d.segment, scan[:at]...); scan[at+1]&^7 == 0xd0 {
				rest = scan[at+2:]
			}
			break
		}
		d.segment, scan = append(d.segment, scan[:at+1]...), scan[at+2:]
	}
	d.segment = append(d.segment, make([]byte, segmentPadding)...)
	return rest
}

// decode reads the next block's coefficients, and reports whether it was sound.
func (d *blockDecoder) decode(c *jpegComponent, level *int32) bool {
	segment, position, table := d.segment, d.position, c.ac
	quantisers := (*[64]byte)(c.quantisers)
	peek := func() uint64 { return binary.BigEndian.Uint64(segment[position>>3:]) << (position & 7) }

	bits := peek()
	code := c.dc.quick[bits>>(64-quickBits)]
	if code.length == 0 {
		if code = c.dc.slow(bits); code.length == 0 {
			return false
		}
	}
	*level += code.value(bits)
	position += int(code.total)
	d.coefficients = [64]float32{0: float32(*level * int32(quantisers[0]))}

	// A peek yields 57 bits, and a coefficient takes at most 31: it lasts until more than 26 are used.
	for k, last := 0, d.last; k < 63; {
		used := 0
		for bits = peek(); used <= 26 && k < 63; {
			if code = table.quick[bits>>(64-quickBits)]; code.length == 0 {
				code = table.slow(bits)
			}
			if k += int(code.advance); k <= last {
				d.coefficients[d.places[k&63]&63] = float32(code.value(bits) * int32(quantisers[k&63]))
			}
			bits <<= code.total & 63
			used += int(code.total)
		}
		position += used
	}
	d.position = position
	return code.length != 0 && position <= 8*(len(segment)-segmentPadding)
}

// transform writes the pixels of the block that was last decoded.
func (d *blockDecoder) transform(pixels []uint8, stride int) {
	side := min(d.side, 8)
	for y := range side {
		var row [8]float32
		for v, weight := range d.basis[y][:side] {
			for u, coefficient := range d.coefficients[8*v:][:side] {
				row[u&7] += weight * coefficient
			}
		}
		line := pixels[y*stride:][:side]
		for x := range line {
			sum := float32(128.5)
			for u, weight := range d.basis[x&7][:side] {
				sum += weight * row[u&7]
			}
			line[x] = uint8(min(max(int32(sum), 0), 0xff))
		}
	}
}
