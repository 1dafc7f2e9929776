package demo

import (
	"bytes"
	_ "embed" // for the images
	"image"
	"image/png"

	"github.com/hyperspherediff/hsdiff/dataset"
)

// sheet holds the images one below another, class by class. NOTICE gives their licence.
//
//go:embed fashion.png
var sheet []byte

const side = 28

// Data returns 400 grey 28×28 images of each of the ten classes of Fashion-MNIST (Xiao, Rasul and Vollgraf 2017).
func Data() (*dataset.Dataset, error) {
	picture, err := png.Decode(bytes.NewReader(sheet))
	if err != nil {
		return nil, err
	}
	data := &dataset.Dataset{
		Layout: dataset.Layout{
			Dim: side * side, Height: side, Width: side, Channels: 1,
			Classes: []string{"T-shirt", "trousers", "pullover", "dress", "coat", "sandal", "shirt", "sneaker", "bag", "ankle boot"},
		},
		Pixels: picture.(*image.Gray).Pix,
	}
	for row := range data.Len() {
		data.Labels = append(data.Labels, int32(row*len(data.Classes)/data.Len()))
	}
	return data, nil
}
