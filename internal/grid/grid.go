// Package grid draws labelled grids of small pictures.
package grid

import (
	"image"
	"image/color"

	"golang.org/x/image/draw"
)

// Distances, in pixels of the finished grid.
const (
	margin      = 8
	tileGap     = 2
	groupGap    = 16
	titleHeight = 24
	// comfortableTile is the size up to which pictures are enlarged when no scale is given.
	comfortableTile = 64
)

// Row is one line of pictures. Its groups stand side by side, in line with those of the other rows.
type Row struct {
	Label  string
	Groups [][]image.Image
}

// Grid is a table of pictures with a label left of each row and, optionally, a title over each group of columns.
type Grid struct {
	Titles []string
	Rows   []Row
	// Scale enlarges each picture by a whole factor, without smoothing. Zero picks one.
	Scale int
}

// Picture returns the image whose bytes are laid out as [height, width, channels], with 1 or 3 channels.
// A grey picture shares the bytes.
func Picture(pixels []uint8, height, width, channels int) image.Image {
	bounds := image.Rect(0, 0, width, height)
	if channels == 1 {
		return &image.Gray{Pix: pixels, Stride: width, Rect: bounds}
	}
	picture := image.NewRGBA(bounds)
	for i := range height * width {
		to, from := picture.Pix[4*i:4*i+4], pixels[3*i:3*i+3]
		to[0], to[1], to[2], to[3] = from[0], from[1], from[2], 0xff
	}
	return picture
}

// Draw returns the grid, in black text on white.
func (g Grid) Draw() image.Image {
	pen := newPen()
	tile, columns := g.measure()
	scale := g.Scale
	if scale <= 0 {
		scale = max(1, comfortableTile/max(1, tile.X, tile.Y))
	}
	step := image.Pt(tile.X*scale+tileGap, max(tile.Y*scale, fontSize)+tileGap)

	left, top := margin, margin
	for _, row := range g.Rows {
		if row.Label != "" {
			left = max(left, pen.width(row.Label)+2*margin)
		}
	}
	if len(g.Titles) > 0 {
		top += titleHeight
	}
	starts, right := make([]int, len(columns)), left
	for group, count := range columns {
		if group > 0 {
			right += groupGap
		}
		starts[group] = right
		width := count * step.X
		if group < len(g.Titles) {
			width = max(width, pen.width(g.Titles[group]))
		}
		right += width
	}

	canvas := image.NewRGBA(image.Rect(0, 0, right+margin, top+len(g.Rows)*step.Y+margin))
	draw.Draw(canvas, canvas.Rect, image.NewUniform(color.White), image.Point{}, draw.Src)
	for group, title := range g.Titles {
		pen.write(canvas, title, starts[group], margin+titleHeight/2)
	}
	for i, row := range g.Rows {
		y := top + i*step.Y
		pen.write(canvas, row.Label, margin, y+step.Y/2)
		for group, pictures := range row.Groups {
			for column, picture := range pictures {
				corner := image.Pt(starts[group]+column*step.X, y)
				place := image.Rectangle{Min: corner, Max: corner.Add(picture.Bounds().Size().Mul(scale))}
				draw.NearestNeighbor.Scale(canvas, place, picture, picture.Bounds(), draw.Src, nil)
			}
		}
	}
	return canvas
}

// measure returns the size of the largest picture and the number of columns in each group.
func (g Grid) measure() (tile image.Point, columns []int) {
	columns = make([]int, len(g.Titles))
	for _, row := range g.Rows {
		for group, pictures := range row.Groups {
			if group == len(columns) {
				columns = append(columns, 0)
			}
			columns[group] = max(columns[group], len(pictures))
			for _, picture := range pictures {
				tile = image.Pt(max(tile.X, picture.Bounds().Dx()), max(tile.Y, picture.Bounds().Dy()))
			}
		}
	}
	return tile, columns
}
