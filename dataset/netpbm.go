package dataset

import (
	"bytes"
	"errors"
	"image"
	"io"
)

// isNetpbm recognises PBM, PGM and PPM: P1 to P3 in text, and P4 to P6 in binary.
func isNetpbm(data []byte) bool {
	return len(data) > 2 && data[0] == 'P' && '1' <= data[1] && data[1] <= '6'
}

// netpbmText is what is left of a header, or of pixels written as text.
type netpbmText []byte

// number reads a number of at most so many digits after any blanks and comments. It returns -1 if there is none.
func (t *netpbmText) number(digits int) int {
	rest := bytes.TrimLeft(*t, " \t\r\n")
	for len(rest) > 0 && rest[0] == '#' {
		_, rest, _ = bytes.Cut(rest, []byte("\n"))
		rest = bytes.TrimLeft(rest, " \t\r\n")
	}
	value, length := 0, 0
	for ; length < min(digits, len(rest)) && rest[length]-'0' <= 9; length++ {
		value = 10*value + int(rest[length]-'0')
	}
	if *t = rest[length:]; length == 0 {
		return -1
	}
	return value
}

func decodeNetpbm(data []byte) (image.Image, error) {
	const digits = 10
	kind, text := data[1], netpbmText(data[2:])
	isBitmap, isBinary := kind == '1' || kind == '4', kind >= '4'
	shape, highest := imageShape{channels: 1}, 1
	shape.width = text.number(digits)
	shape.height = text.number(digits)
	if !isBitmap {
		highest = text.number(digits)
	}
	if kind == '3' || kind == '6' {
		shape.channels = 3
	}
	if shape.width < 1 || shape.height < 1 || product(shape.width, shape.height) > maxImagePixels || highest < 1 || highest > 0xffff {
		return nil, errors.New("its Netpbm header is damaged")
	}
	// One blank ends the header. The next byte is a pixel even if it looks like a blank too.
	raster, needed := text[min(1, len(text)):], shape.bytes()
	sample := func(i int) int { return int(raster[i]) }
	switch rowBytes := (shape.width + 7) / 8; {
	case kind == '1':
		sample = func(int) int { return 1 - text.number(1) }
	case !isBinary:
		sample = func(int) int { return text.number(digits) }
	case isBitmap:
		needed = rowBytes * shape.height
		sample = func(i int) int { return 1 - int(raster[i/shape.width*rowBytes+i%shape.width/8]>>(7-i%shape.width%8)&1) }
	case highest > 0xff:
		needed *= 2
		sample = func(i int) int { return int(raster[2*i])<<8 | int(raster[2*i+1]) }
	}
	if len(raster) < needed {
		return nil, io.ErrUnexpectedEOF
	}
	if isBinary && highest == 0xff {
		return picture{shape, bytes.Clone(raster[:needed])}.image(), nil
	}
	p := newPicture(shape.size(), shape.channels)
	for i := range p.pixels {
		value := sample(i)
		if value < 0 || value > highest {
			return nil, errors.New("a pixel is missing or out of range")
		}
		p.pixels[i] = uint8((value*0xff + highest/2) / highest)
	}
	return p.image(), nil
}
