package grid

import (
	"image"
	"image/color"
	"image/color/palette"
	"image/gif"
	"io"

	"golang.org/x/image/draw"
)

const (
	// filmSide is the size up to which frames are enlarged.
	filmSide = 256
	// In hundredths of a second: one way through the film, the rest at each end, and the least that browsers honour.
	filmTime, restTime, leastDelay = 200, 60, 2
)

// WriteGIF writes frames of one size as a film that plays forward and back for ever. Grey frames keep every level, and
// colour is dithered.
func WriteGIF(w io.Writer, frames []image.Image) error {
	bounds := frames[0].Bounds()
	large := image.NewRGBA(image.Rectangle{Max: bounds.Size().Mul(max(1, filmSide/max(bounds.Dx(), bounds.Dy())))})
	greys := make(color.Palette, 256)
	for level := range greys {
		greys[level] = color.Gray{uint8(level)}
	}
	var film gif.GIF
	for _, frame := range frames {
		draw.NearestNeighbor.Scale(large, large.Rect, frame, bounds, draw.Src, nil)
		paletted := image.NewPaletted(large.Rect, greys)
		if frame.ColorModel() == color.GrayModel {
			for i := range paletted.Pix {
				paletted.Pix[i] = large.Pix[4*i]
			}
		} else {
			paletted.Palette = palette.Plan9
			draw.FloydSteinberg.Draw(paletted, large.Rect, large, image.Point{})
		}
		film.Image, film.Delay = append(film.Image, paletted), append(film.Delay, max(filmTime/len(frames), leastDelay))
	}
	film.Delay[0], film.Delay[len(frames)-1] = restTime, restTime
	for i := len(frames) - 2; i > 0; i-- {
		film.Image, film.Delay = append(film.Image, film.Image[i]), append(film.Delay, film.Delay[i])
	}
	return gif.EncodeAll(w, &film)
}
