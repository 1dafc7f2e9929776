package dataset

import (
	"image"

	"golang.org/x/image/draw"
)

// resize scales the largest centred part that has the proportions of size, with an antialiased bicubic filter.
func (p picture) resize(size image.Point) picture {
	if p.size() == size {
		return p
	}
	crop := p.size()
	if crop.X*size.Y > crop.Y*size.X {
		crop.X = max(1, crop.Y*size.X/size.Y)
	} else {
		crop.Y = max(1, crop.X*size.Y/size.X)
	}
	scaled := image.NewRGBA(image.Rectangle{Max: size})
	draw.CatmullRom.Scale(scaled, scaled.Rect, p.image(), image.Rectangle{Max: crop}.Add(p.size().Sub(crop).Div(2)), draw.Src, nil)
	return flatten(scaled, p.channels)
}
