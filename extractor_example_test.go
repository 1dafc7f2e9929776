package hsdiff_test

import (
	"context"
	"fmt"

	"github.com/hyperspherediff/hsdiff"
	"github.com/hyperspherediff/hsdiff/dataset"
)

// Learn features from labelled images, and turn the images into unit vectors.
func ExampleTrainExtractor() {
	images := &dataset.Dataset{Layout: dataset.Layout{Dim: 64, Height: 8, Width: 8, Channels: 1, Classes: []string{"top", "bottom"}}}
	for row := range 40 {
		pixels := make([]uint8, 64)
		pixels[row%2*32+row/2] = 255
		images.Pixels, images.Labels = append(images.Pixels, pixels...), append(images.Labels, int32(row%2))
	}
	ctx := context.Background()
	extractor, err := hsdiff.TrainExtractor(ctx, images, hsdiff.ExtractorOptions{Steps: 20, NoCache: true})
	check(err)
	features, err := extractor.Embed(ctx, images, hsdiff.EmbedOptions{})
	check(err)
	fmt.Println(features.Len(), "vectors of", features.Dim, "values from", extractor.Name())
	// Output: 40 vectors of 128 values from an ArcFace CNN trained on the labels
}
