package study_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"os"

	"github.com/hyperspherediff/hsdiff"
	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/study"
)

// Run the paper's Table 6 on vectors held in memory (dataset.Load reads them from a file), with a token budget.
func ExampleRun() {
	data := &dataset.Dataset{Layout: dataset.Layout{Dim: 3, Classes: []string{"north", "south"}}}
	random := rand.New(rand.NewPCG(1, 2))
	for row := range 200 {
		data.Vectors = append(data.Vectors, random.Float32()-0.5, random.Float32()-0.5, float32(1-2*(row%2)))
		data.Labels = append(data.Labels, int32(row%2))
	}
	folder, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(folder)

	result, err := study.Run(context.Background(), data, "schedule", study.Options{
		Folder: folder, Train: hsdiff.TrainOptions{Steps: 5}, Seeds: 2, Samples: 20,
	})
	if err != nil {
		log.Panic(err)
	}
	for _, arm := range result.Arms {
		fmt.Printf("%s: %d values of HDS\n", arm.Name, len(arm.Figures["hds"].Values))
	}
	// Output:
	// held-out real: 2 values of HDS
	// per-class vMF: 2 values of HDS
	// class Gaussian: 2 values of HDS
	// hybrid / vmf × 128: 2 values of HDS
	// hybrid, constant schedule / vmf × 128: 2 values of HDS
	// hybrid, cot schedule / vmf × 128: 2 values of HDS
}
