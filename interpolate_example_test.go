package hsdiff_test

import (
	"context"
	"fmt"

	"github.com/hyperspherediff/hsdiff"
	"github.com/hyperspherediff/hsdiff/dataset"
)

func ExampleModel_Interpolate() {
	ctx := context.Background()
	data := &dataset.Dataset{Layout: dataset.Layout{Dim: 2}, Vectors: []float32{1, 0.1, 1.2, 0.2, 1, 0.4, 0.9, 0.7}}
	model, err := hsdiff.Train(ctx, data, hsdiff.TrainOptions{Steps: 1, BatchSize: 4})
	check(err)

	path, err := model.Interpolate(ctx, data.Select([]int{0}), data.Select([]int{3}), hsdiff.InterpolateOptions{Frames: 5})
	check(err)
	fmt.Printf("%d frames from %.1f to %.1f\n", path.Frames.Len(), path.Frames.Vector(0), path.Frames.Vector(4))
	// Output: 5 frames from [1.0 0.1] to [0.9 0.7]
}
