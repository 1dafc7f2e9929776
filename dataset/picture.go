package dataset

import (
	"fmt"
	"image"
	"image/color"

	"golang.org/x/image/draw"

	"github.com/hyperspherediff/hsdiff/internal/grid"
)

type imageShape struct{ height, width, channels int }

func (l Layout) imageShape() imageShape { return imageShape{l.Height, l.Width, l.Channels} }

func (s imageShape) bytes() int { return s.height * s.width * s.channels }

func (s imageShape) size() image.Point { return image.Pt(s.width, s.height) }

func (s imageShape) String() string {
	if s.channels == 1 {
		return fmt.Sprintf("%d×%d grey", s.width, s.height)
	}
	return fmt.Sprintf("%d×%d colour", s.width, s.height)
}

// picture is an image as a data set holds it: opaque bytes in the order [height, width, channels].
type picture struct {
	imageShape
	pixels []uint8
}

func newPicture(size image.Point, channels int) picture {
	shape := imageShape{size.Y, size.X, channels}
	return picture{shape, make([]uint8, shape.bytes())}
}

func (p picture) image() image.Image { return grid.Picture(p.pixels, p.height, p.width, p.channels) }

// flatten lays an image over white and keeps 8 bits of each of its channels, or of its first if it is grey.
func flatten(img image.Image, channels int) picture {
	bounds := img.Bounds()
	if grey, ok := img.(*image.Gray); ok && channels == 1 && len(grey.Pix) == bounds.Dx()*bounds.Dy() {
		return picture{imageShape{bounds.Dy(), bounds.Dx(), 1}, grey.Pix}
	}
	opaque, ok := img.(*image.RGBA)
	if !ok || !opaque.Opaque() {
		opaque = image.NewRGBA(bounds)
		draw.Draw(opaque, bounds, image.White, image.Point{}, draw.Src)
		draw.Draw(opaque, bounds, img, bounds.Min, draw.Over)
	}
	p := newPicture(bounds.Size(), channels)
	for y := range p.height {
		from, to := opaque.Pix[y*opaque.Stride:], p.pixels[y*p.width*channels:]
		for x := range p.width {
			if channels == 1 {
				to[x] = from[4*x]
			} else {
				*(*[3]uint8)(to[3*x:]) = [3]uint8(from[4*x:])
			}
		}
	}
	return p
}

// copyTo writes the pixels with the given number of channels. Colour becomes grey by the weights of ITU-R BT.601.
func (p picture) copyTo(dst []uint8, channels int) {
	switch channels {
	case p.channels:
		copy(dst, p.pixels)
	case 3:
		for i, grey := range p.pixels {
			dst[3*i], dst[3*i+1], dst[3*i+2] = grey, grey, grey
		}
	default:
		for i := range p.height * p.width {
			dst[i], _, _ = color.RGBToYCbCr(p.pixels[3*i], p.pixels[3*i+1], p.pixels[3*i+2])
		}
	}
}
