package grid_test

import (
	"bytes"
	"image"
	"image/color"
	"image/gif"
	"slices"
	"testing"

	"github.com/hyperspherediff/hsdiff/internal/grid"
)

func TestAFilmPlaysForwardAndBack(t *testing.T) {
	// Greys are kept exactly. Colours are dithered, so these are in the palette.
	for channels, levels := range map[int][]uint8{1: {7, 100, 201}, 3: {0, 0x88, 0xff}} {
		var frames []image.Image
		for _, level := range levels {
			frames = append(frames, grid.Picture(slices.Repeat([]uint8{level}, 100*60*channels), 100, 60, channels))
		}
		var file bytes.Buffer
		if err := grid.WriteGIF(&file, frames); err != nil {
			t.Fatal(err)
		}
		film, err := gif.DecodeAll(&file)
		if err != nil {
			t.Fatal(err)
		}
		var got []uint8
		for _, frame := range film.Image {
			got = append(got, color.GrayModel.Convert(frame.At(5, 5)).(color.Gray).Y)
		}
		if !slices.Equal(got, append(levels, levels[1])) || film.Config.Width != 120 || film.Config.Height != 200 || film.LoopCount != 0 {
			t.Errorf("%d channels: the levels are %v, the size %v and the loop count %d", channels, got, film.Config, film.LoopCount)
		}
	}
}
