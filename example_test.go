package hsdiff_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/hyperspherediff/hsdiff"
	"github.com/hyperspherediff/hsdiff/dataset"
)

// Train on vectors held in memory (dataset.Load reads them from a file), save the model, and draw from it.
func Example() {
	data := &dataset.Dataset{Layout: dataset.Layout{Dim: 3, Classes: []string{"north", "south"}}}
	random := rand.New(rand.NewPCG(1, 2))
	for row := range 200 {
		data.Vectors = append(data.Vectors, random.Float32()-0.5, random.Float32()-0.5, float32(1-2*(row%2)))
		data.Labels = append(data.Labels, int32(row%2))
	}
	folder, err := os.MkdirTemp("", "example")
	check(err)
	defer os.RemoveAll(folder)

	ctx, path := context.Background(), filepath.Join(folder, "model.safetensors")
	_, err = hsdiff.Train(ctx, data, hsdiff.TrainOptions{Steps: 20, Output: path})
	check(err)

	model, err := hsdiff.Open(path)
	check(err)
	samples, err := model.Sample(ctx, hsdiff.SampleOptions{PerClass: 2})
	check(err)
	for row := range samples.Len() {
		fmt.Println(samples.Classes[samples.Class(row)], samples.Vector(row)[2] > 0)
	}
	// Output:
	// north true
	// north true
	// south false
	// south false
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}
