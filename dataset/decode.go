package dataset

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"io"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	// The formats that image.Decode is to know.
	_ "image/gif"
	_ "image/jpeg"
	_ "image/png"

	// And those outside the standard library.
	_ "golang.org/x/image/bmp"
	_ "golang.org/x/image/tiff"
	_ "golang.org/x/image/webp"
)

// isImageName includes formats that we cannot decode, so that such photos are reported and not passed over.
func isImageName(name string) bool {
	return slices.Contains([]string{
		".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".webp", ".bmp", ".tif", ".tiff", ".gif", ".pgm", ".ppm", ".pbm", ".pnm",
		".heic", ".heif", ".avif", ".jxl", ".jp2",
	}, strings.ToLower(path.Ext(name)))
}

// decodeImage checks what an image's header claims before it decodes the rest.
func decodeImage(data []byte) (img image.Image, err error) {
	defer catchPanic(&err)
	if isNetpbm(data) {
		return decodeNetpbm(data)
	}
	config, format, err := image.DecodeConfig(bytes.NewReader(data))
	if errors.Is(err, image.ErrFormat) {
		return nil, errors.New("it is not PNG, JPEG, WebP, BMP, TIFF, GIF or Netpbm")
	}
	if err != nil {
		return nil, err
	}
	// The most pixels that a byte can hold: PNG, the tightest, deflates one bit for each.
	pixelsPerByte := map[string]int{"bmp": 8, "jpeg": jpegPixelsPerByte}[format]
	if pixelsPerByte == 0 {
		pixelsPerByte = 8 * maxDeflateRatio
	}
	const harmless = 1 << 22
	switch pixels := product(config.Width, config.Height); {
	case pixels == 0 || pixels > maxImagePixels:
		return nil, fmt.Errorf("it claims %d×%d pixels, and the limit is %d million", config.Width, config.Height, maxImagePixels/1_000_000)
	case pixels > max(harmless, pixelsPerByte*len(data)):
		return nil, io.ErrUnexpectedEOF
	}
	if img, _, err = image.Decode(bytes.NewReader(data)); err != nil {
		return nil, err
	}
	if img.Bounds().Empty() {
		return nil, errors.New("it has no pixels")
	}
	if format == "webp" {
		widenVideoRange(img)
	}
	return img, nil
}

// widenVideoRange mends a lossy WebP image. Its brightness runs from 16 to 235 and its colour differences from
// 16 to 240, as in video, but Go converts them as JPEG's, which run from 0 to 255.
func widenVideoRange(img image.Image) {
	planes, ok := img.(*image.YCbCr)
	if translucent, hasAlpha := img.(*image.NYCbCrA); hasAlpha {
		planes, ok = &translucent.YCbCr, true
	}
	if !ok {
		return
	}
	for i, y := range planes.Y {
		planes.Y[i] = roundToByte((int32(y) - 16) * (255 << weightBits / 219))
	}
	for _, difference := range [][]uint8{planes.Cb, planes.Cr} {
		for i, c := range difference {
			difference[i] = roundToByte((int32(c)-128)*(255<<weightBits/224) + 128<<weightBits)
		}
	}
}

// channelsOf returns 1 for an image that is stored as grey, and 3 for any other.
func channelsOf(img image.Image, data []byte) int {
	// Go decodes grey with alpha as colour, so the PNG's own colour type has to tell.
	const colourType, usesColour = 25, 2
	switch img := img.(type) {
	case *image.Gray, *image.Gray16:
		return 1
	case *image.Paletted:
		if !slices.ContainsFunc(img.Palette, func(c color.Color) bool {
			r, g, b, _ := c.RGBA()
			return r != g || g != b
		}) {
			return 1
		}
	default:
		if bytes.HasPrefix(data, []byte(pngSignature)) && data[colourType]&usesColour == 0 {
			return 1
		}
	}
	return 3
}

// decodeImages decodes the image files that each passes on, from any number of goroutines, and stores them.
func (l *loader) decodeImages(each func(decode func(row int, data []byte, err error) error) error) error {
	if err := checkMemory(l.rows, l.opts.Height*l.opts.Width, 1); err != nil {
		return err
	}
	// Images keep their size until two are seen to differ. Either way, each is resized at most once.
	pictures, common := make([]picture, l.rows), l.opts.sizeFor(image.Point{})
	var firstSize atomic.Pointer[image.Point]
	var mixed atomic.Bool
	errStop := errors.New("a bad image ends the reading")
	err := each(func(row int, data []byte, err error) error {
		var p picture
		var stored image.Point
		if err == nil {
			p, stored, err = decodePicture(data, common)
		}
		if err == nil {
			if firstSize.CompareAndSwap(nil, &stored); *firstSize.Load() != stored {
				mixed.Store(true)
			}
			if pictures[row] = p; mixed.Load() || l.opts.sizeFor(stored) != stored {
				pictures[row] = p.resize(common)
			}
			return nil
		}
		if l.reject(row, "cannot be read as an image (%v)", brief(err)); l.opts.SkipBad {
			return nil
		}
		return errStop
	})
	switch {
	case errors.Is(err, errStop):
		return l.firstFault()
	case err != nil:
		return err
	case firstSize.Load() == nil:
		return l.dropBadRows()
	}

	channels := 1
	if slices.ContainsFunc(pictures, func(p picture) bool { return p.channels == 3 }) {
		channels = 3
	}
	stored := imageShape{firstSize.Load().Y, firstSize.Load().X, channels}
	description := stored.String()
	if mixed.Load() {
		stored, description = imageShape{}, "mixed sizes"
	}
	return l.storeImages(l.opts.shapeFor(l.opts.sizeFor(stored.size()), channels), description, func(row int) picture { return pictures[row] })
}

// brief leaves out the remedy from an error that goes into a message with its own.
func brief(err error) string {
	cause, _, _ := strings.Cut(explain(err).Error(), "; ")
	return cause
}

// decodePicture decodes an image and turns it upright, and returns that size too. A large one is brought to the
// given size at once; a small one is left as it is, since all the others may turn out to be like it.
func decodePicture(data []byte, size image.Point) (_ picture, upright image.Point, err error) {
	defer catchPanic(&err)
	turn := orientationOf(data)
	isLarge := func(stored image.Point) bool { return max(stored.X, stored.Y) > largestKeptSide }
	if file := parseJPEG(data); file != nil && isLarge(file.size) {
		if p, ok := file.reduce(turn.size(size)); ok {
			return turn.apply(p), turn.size(file.size), nil
		}
	}
	p, isPlain := decodePlainPNG(data)
	stored := p.size()
	if !isPlain {
		img, err := decodeImage(data)
		if err != nil {
			return picture{}, upright, err
		}
		stored = img.Bounds().Size()
		if planar, ok := img.(*image.YCbCr); ok && isLarge(stored) {
			p = resizePlanes(planesOf(planar), extentOf(stored), turn.size(size))
		} else {
			p = flatten(img, channelsOf(img, data))
		}
	}
	if isLarge(stored) {
		p = p.resize(turn.size(size))
	}
	return turn.apply(p), turn.size(stored), nil
}
