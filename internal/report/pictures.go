package report

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html/template"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/grid"
)

func dataURL(picture image.Image) template.URL {
	var file bytes.Buffer
	if err := png.Encode(&file, picture); err != nil {
		panic(err) // only an empty picture fails to encode into memory
	}
	return template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(file.Bytes()))
}

func pictureOf(data *dataset.Dataset, row int) image.Image {
	return grid.Picture(data.Image(row), data.Height, data.Width, data.Channels)
}

// A thumbnail shows one row: as a picture, or as Text if it is too short to make one.
type thumbnail struct {
	Picture     template.URL
	Text, Title string
}

// A painter draws rows. A vector becomes a line of its first values, blue below the real mean and red above.
type painter struct{ mean, spreads []float64 }

func newPainter(reals *dataset.Dataset) (p painter) {
	const mostValues = 96
	if reals.IsImages() || isShort(reals) {
		return p
	}
	column := make([]float64, reals.Len())
	for j := range min(reals.Dim, mostValues) {
		for row := range column {
			column[row] = float64(reals.Vector(row)[j])
		}
		mean, spread := stat.MeanStdDev(column, nil)
		p.mean, p.spreads = append(p.mean, mean), append(p.spreads, max(spread, math.SmallestNonzeroFloat32))
	}
	return p
}

// isShort reports whether rows are better read than drawn.
func isShort(data *dataset.Dataset) bool { return !data.IsImages() && data.Dim <= 3 }

func (p painter) thumbnail(data *dataset.Dataset, row int, kind string) thumbnail {
	t := thumbnail{Title: fmt.Sprintf("%s %d", kind, row)}
	if data.Labels != nil {
		t.Title += ", class " + data.Classes[data.Class(row)]
	}
	switch {
	case data.IsImages():
		t.Picture = dataURL(pictureOf(data, row))
	case !isShort(data):
		t.Picture = dataURL(p.line(data.Vector(row)))
	case data.LatLon:
		latitude, longitude := degrees(data.Vector(row))
		t.Text = fmt.Sprintf("%.2f°, %.2f°", latitude, longitude)
	default:
		t.Text = strings.Trim(fmt.Sprintf("%.3g", data.Vector(row)), "[]")
	}
	return t
}

func degrees(v []float32) (latitude, longitude float64) {
	x, y, z := float64(v[0]), float64(v[1]), float64(v[2])
	return math.Atan2(z, math.Hypot(x, y)) * 180 / math.Pi, math.Atan2(y, x) * 180 / math.Pi
}

func (p painter) line(vector []float32) image.Image {
	const saturatesAt = 2.5 // standard deviations
	line := image.NewNRGBA(image.Rect(0, 0, len(p.mean), 1))
	for j, mean := range p.mean {
		ink, z := color.NRGBA{R: 200, G: 45, B: 60}, (float64(vector[j])-mean)/p.spreads[j]
		if z < 0 {
			ink = color.NRGBA{R: 30, G: 100, B: 185}
		}
		ink.A = uint8(255 * min(1, math.Abs(z)/saturatesAt))
		line.SetNRGBA(j, 0, ink)
	}
	return line
}

// A film shows the reverse process, with one sheet of images for each step.
type film struct{ Frames []template.URL }

func newFilm(frames []*dataset.Dataset) *film {
	const columns, mostImages = 10, 100
	var f film
	for _, frame := range frames {
		images := min(frame.Len(), mostImages)
		if !frame.IsImages() || images == 0 {
			return nil
		}
		cell := image.Rect(0, 0, frame.Width, frame.Height)
		sheet := image.NewRGBA(image.Rect(0, 0, min(images, columns)*frame.Width, (images+columns-1)/columns*frame.Height))
		for i := range images {
			draw.Draw(sheet, cell.Add(image.Pt(i%columns*frame.Width, i/columns*frame.Height)), pictureOf(frame, i), image.Point{}, draw.Src)
		}
		f.Frames = append(f.Frames, dataURL(sheet))
	}
	if len(f.Frames) < 2 {
		return nil
	}
	return &f
}
