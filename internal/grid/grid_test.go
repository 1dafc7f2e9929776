package grid

import (
	"image"
	"image/color"
	"reflect"
	"testing"
)

func boundsOf(img image.Image, c color.RGBA) (bounds image.Rectangle) {
	for y := range img.Bounds().Dy() {
		for x := range img.Bounds().Dx() {
			if img.At(x, y) == c {
				bounds = bounds.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return bounds
}

func TestGroupsLineUpAtAWholeScale(t *testing.T) {
	dot := func(r, g, b uint8) image.Image { return Picture([]uint8{r, g, b}, 1, 1, 3) }
	img := Grid{Titles: []string{"real", "generated"}, Scale: 20, Rows: []Row{
		{"long row", [][]image.Image{{dot(255, 0, 0), dot(1, 2, 3), dot(1, 2, 3)}, {dot(0, 255, 0)}}},
		{"short", [][]image.Image{nil, {dot(0, 0, 255)}}},
	}}.Draw()
	red, green, blue := boundsOf(img, color.RGBA{255, 0, 0, 255}), boundsOf(img, color.RGBA{0, 255, 0, 255}), boundsOf(img, color.RGBA{0, 0, 255, 255})
	if red.Size() != image.Pt(20, 20) || green.Min.Y != red.Min.Y || green.Min.X < red.Min.X+60 ||
		blue.Min.X != green.Min.X || blue.Min.Y < green.Max.Y {
		t.Errorf("red is at %v, green at %v and blue at %v", red, green, blue)
	}
}

func TestDifferentLabelsLookDifferent(t *testing.T) {
	draw := func(label string) image.Image {
		return Grid{Rows: []Row{{label, [][]image.Image{{Picture([]uint8{9}, 1, 1, 1)}}}}}.Draw()
	}
	const long = "a name that goes on for far longer than any label should, number "
	for _, pair := range [][2]string{{"猫", "犬"}, {"é", "e"}, {"кот", "кит"}, {long + "1", long + "2"}} {
		if reflect.DeepEqual(draw(pair[0]), draw(pair[1])) {
			t.Errorf("%q and %q look the same", pair[0], pair[1])
		}
	}
	if got := newPen().legible("Ωe\u0301猫"); got != "Ωé<732B>" {
		t.Errorf("got %q", got)
	}
}
