package dataset

import (
	"cmp"
	"fmt"
	"image"
	"math"
	"slices"
	"strings"
)

// Images of one size keep it if both sides are within these bounds. All others get the default.
const (
	smallestKeptSide = 8
	largestKeptSide  = 128
	defaultSide      = 32
)

// sizeFor returns the size that images get if they all have the given one.
func (opts Options) sizeFor(stored image.Point) image.Point {
	switch {
	case opts.Height > 0:
		return image.Pt(opts.Width, opts.Height)
	case min(stored.X, stored.Y) >= smallestKeptSide && max(stored.X, stored.Y) <= largestKeptSide:
		return stored
	}
	side := cmp.Or(opts.DefaultSize, defaultSide)
	return image.Pt(side, side)
}

// storeImages brings pictures to one shape and stores them as the rows. The description is of their former shapes.
func (l *loader) storeImages(shape imageShape, description string, pictureAt func(row int) picture) (err error) {
	l.setImageShape(shape, description)
	if l.Pixels, err = allocate[uint8](l.rows, l.Dim); err != nil {
		return err
	}
	parallelSpans(l.rows, l.Dim, func(from, to int) {
		for row := from; row < to; row++ {
			if !l.bad[row] {
				pictureAt(row).resize(shape.size()).copyTo(l.Image(row), shape.channels)
			}
		}
	})
	return nil
}

func (l *loader) setImageShape(shape imageShape, description string) {
	l.Height, l.Width, l.Channels, l.Dim = shape.height, shape.width, shape.channels, shape.bytes()
	switch {
	case description == shape.String():
	case strings.Fields(description)[0] == strings.Fields(shape.String())[0]: // only the channels changed
		l.Source.Resize = fmt.Sprintf("converted from %s to %v", description, shape)
	default:
		l.Source.Resize = fmt.Sprintf("resized and centre-cropped from %s to %v", description, shape)
	}
}

func (opts Options) shapeFor(size image.Point, channels int) imageShape {
	if opts.Channels != 0 {
		channels = opts.Channels
	}
	return imageShape{size.Y, size.X, channels}
}

// storeUniformImages takes a table of images of one shape, and keeps the table itself if the shape will do.
func (l *loader) storeUniformImages(pixels []uint8, stored imageShape) error {
	shape := l.opts.shapeFor(l.opts.sizeFor(stored.size()), stored.channels)
	if shape == stored {
		l.setImageShape(shape, stored.String())
		l.Pixels = pixels
		return nil
	}
	return l.storeImages(shape, stored.String(), func(row int) picture {
		return picture{stored, pixels[row*stored.bytes() : (row+1)*stored.bytes()]}
	})
}

// readImageArray reads [rows, height, width], with or without an axis of channels at either end of the last three.
func (l *loader) readImageArray(a *array) error {
	isChannels := func(n int) bool { return n == 1 || n == 3 || n == 4 }
	stored, planar := imageShape{a.shape[1], a.shape[2], 1}, false
	switch {
	case len(a.shape) == 3:
	case isChannels(a.shape[3]):
		stored.channels = a.shape[3]
	case isChannels(a.shape[1]):
		stored, planar = imageShape{a.shape[2], a.shape[3], a.shape[1]}, true
	default:
		return fmt.Errorf("the array has shape %v, but images have 1, 3 or 4 channels; for vectors, save it as [rows, values]", a.shape)
	}
	if a.width() == 0 || product(stored.height, stored.width) > maxImagePixels {
		return fmt.Errorf("the array has shape %v, but an image has from 1 to %d pixels", a.shape, maxImagePixels)
	}
	pixels, err := l.readPixels(a)
	if err != nil {
		return err
	}
	if planar {
		interleave(pixels, stored)
	}
	if stored.channels == 4 {
		pixels, stored.channels = flattenAll(pixels, stored), 3
	}
	return l.storeUniformImages(pixels, stored)
}

// readPixels reads bytes as they are, and other numbers if they span 0 to 1 or 0 to 255.
func (l *loader) readPixels(a *array) ([]uint8, error) {
	if a.kind == kindUint && a.size == 1 {
		pixels, err := readNumbers[uint8](a)
		if err == nil {
			l.expect(a.shape[0])
		}
		return pixels, err
	}
	values, err := readNumbers[float32](a)
	if err != nil {
		return nil, err
	}
	l.expect(a.shape[0])
	var lowest, highest float32
	for row := range l.rows {
		image := values[row*a.width() : (row+1)*a.width()]
		if low, high := slices.Min(image), slices.Max(image); math.IsInf(float64(high-low), 0) || math.IsNaN(float64(high-low)) {
			l.reject(row, "holds NaN or an infinity")
		} else {
			lowest, highest = min(lowest, low), max(highest, high)
		}
	}
	// Standardised images, and sequences of embeddings, have this shape too, but no scale that we could know.
	const slack, dimmest = 1e-3, 16
	scale := float32(1)
	switch {
	case lowest < -slack || highest > 255+slack || highest > 1+slack && highest < dimmest:
		return nil, fmt.Errorf("the array has shape %v, as images do, but its values run from %g to %g; save images as uint8, or vectors as [rows, values]",
			a.shape, lowest, highest)
	case highest <= 1+slack:
		scale = 255
	}
	pixels := make([]uint8, len(values))
	for i, value := range values {
		pixels[i] = uint8(value*scale + 0.5)
	}
	return pixels, nil
}

// interleave reorders each image from [channels, height, width] to [height, width, channels], in place.
func interleave(pixels []uint8, shape imageShape) {
	area := shape.height * shape.width
	parallelSpans(len(pixels)/shape.bytes(), shape.bytes(), func(from, to int) {
		planes := make([]uint8, shape.bytes())
		for image := range slices.Chunk(pixels[from*shape.bytes():to*shape.bytes()], shape.bytes()) {
			copy(planes, image)
			for channel := range shape.channels {
				for i, value := range planes[channel*area : (channel+1)*area] {
					image[i*shape.channels+channel] = value
				}
			}
		}
	})
}

// flattenAll lays images that have an alpha channel over white, in place.
func flattenAll(pixels []uint8, shape imageShape) []uint8 {
	flat := pixels[:0]
	for rgba := range slices.Chunk(pixels, shape.bytes()) {
		img := &image.NRGBA{Pix: rgba, Stride: 4 * shape.width, Rect: image.Rectangle{Max: shape.size()}}
		flat = append(flat, flatten(img, 3).pixels...)
	}
	return flat
}
