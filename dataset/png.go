package dataset

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"image"
	"io"
	"sync"

	"github.com/klauspost/compress/zlib"
)

const pngSignature = "\x89PNG\r\n\x1a\n"

// pngInflater is reused from image to image. For a small one, image/png spends most of its time in setting up
// and running a slower inflater, so the plainest PNGs are decoded here.
type pngInflater struct {
	packed   bytes.Buffer
	stream   io.ReadCloser
	filtered []byte
}

var pngInflaters = sync.Pool{New: func() any { return new(pngInflater) }}

// decodePlainPNG decodes an opaque grey or RGB image of 8 bits that is not interlaced. It reports false for any
// other file, and for a damaged one.
func decodePlainPNG(data []byte) (picture, bool) {
	const largest = 1 << 22 // pixels; beyond it, setting up costs nothing that matters
	if len(data) < pngHeaderLength || !bytes.HasPrefix(data, []byte(pngSignature+"\x00\x00\x00\x0dIHDR")) {
		return picture{}, false
	}
	size := image.Pt(int(binary.BigEndian.Uint32(data[16:])), int(binary.BigEndian.Uint32(data[20:])))
	// Bit depth, colour type, compression, filtering and interlacing.
	channels := map[string]int{"\x08\x00\x00\x00\x00": 1, "\x08\x02\x00\x00\x00": 3}[string(data[24:29])]
	if pixels := product(size.X, size.Y); channels == 0 || pixels == 0 || pixels > largest {
		return picture{}, false
	}
	inflater := pngInflaters.Get().(*pngInflater)
	defer pngInflaters.Put(inflater)
	rowBytes := size.X * channels
	if !inflater.gather(data[len(pngSignature):]) || !inflater.inflate(size.Y*(1+rowBytes)) {
		return picture{}, false
	}
	p, above := newPicture(size, channels), make([]byte, rowBytes)
	for y := range size.Y {
		filtered, row := inflater.filtered[y*(1+rowBytes):], p.pixels[y*rowBytes:(y+1)*rowBytes]
		if copy(row, filtered[1:]); !unfilter(filtered[0], row, above, channels) {
			return picture{}, false
		}
		above = row
	}
	return p, true
}

// gather joins the data chunks. It reports false if a chunk is damaged or makes a colour transparent.
func (f *pngInflater) gather(chunks []byte) bool {
	for f.packed.Reset(); len(chunks) >= 12; {
		end := 8 + int(binary.BigEndian.Uint32(chunks))
		if end+4 > len(chunks) || crc32.ChecksumIEEE(chunks[4:end]) != binary.BigEndian.Uint32(chunks[end:]) {
			return false
		}
		switch string(chunks[4:8]) {
		case "IDAT":
			f.packed.Write(chunks[8:end])
		case "tRNS":
			return false
		case "IEND":
			return true
		}
		chunks = chunks[end+4:]
	}
	return false
}

// inflate reports whether the data unpacks to just so many bytes, with the right checksum.
func (f *pngInflater) inflate(size int) bool {
	var err error
	if f.stream == nil {
		f.stream, err = zlib.NewReader(&f.packed)
	} else {
		err = f.stream.(zlib.Resetter).Reset(&f.packed, nil)
	}
	if err != nil {
		return false
	}
	f.filtered = resized(f.filtered, int32(size+1))
	if _, err := io.ReadFull(f.stream, f.filtered[:size]); err != nil {
		return false
	}
	more, err := f.stream.Read(f.filtered[size:])
	return more == 0 && errors.Is(err, io.EOF)
}

// unfilter adds to each byte its prediction from those to its left and above (PNG, section 9).
func unfilter(filter byte, row, above []byte, channels int) bool {
	const none, sub, up, average, paeth = 0, 1, 2, 3, 4
	above = above[:len(row)]
	switch filter {
	case none:
	case sub:
		for i := channels; i < len(row); i++ {
			row[i] += row[i-channels]
		}
	case up:
		for i := range row {
			row[i] += above[i]
		}
	case average, paeth:
		for channel := range channels {
			left, corner := 0, 0
			for i := channel; i < len(row); i += channels {
				prediction := (left + int(above[i])) / 2
				if filter == paeth {
					prediction = nearestToGradient(left, int(above[i]), corner)
				}
				row[i] += byte(prediction)
				left, corner = int(row[i]), int(above[i])
			}
		}
	default:
		return false
	}
	return true
}

// nearestToGradient is Paeth's predictor, written so that it compiles without branches.
func nearestToGradient(left, above, corner int) int {
	distance := func(x int) int { return max(x, -x) }
	best, least := left, distance(above-corner)
	if d := distance(left - corner); d < least {
		best, least = above, d
	}
	if distance(left+above-2*corner) < least {
		best = corner
	}
	return best
}
