package hsdiff_test

import (
	"context"
	"fmt"
	"log"

	"github.com/hyperspherediff/hsdiff"
	"github.com/hyperspherediff/hsdiff/dataset"
)

// Started by mpirun -n 4, this program trains one model on four ranks. Started alone, it is rank 0 of 1.
func ExampleJoinCluster() {
	cluster, err := hsdiff.JoinCluster()
	if err != nil {
		log.Fatal(err)
	}
	data := &dataset.Dataset{Layout: dataset.Layout{Dim: 2}}
	for i := range 40 {
		data.Vectors = append(data.Vectors, 1, float32(i)/40)
	}
	model, err := hsdiff.Train(context.Background(), data, hsdiff.TrainOptions{Steps: 5, Cluster: cluster})
	if err := cluster.Leave(err); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("rank %d of %d: %d steps\n", cluster.Rank(), cluster.Size(), model.Info().Steps)
	// Output: rank 0 of 1: 5 steps
}

// Most programs ask for "auto".
func ExampleUseDevice() {
	description, err := hsdiff.UseDevice("cpu")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("running on", description)
	// Output: running on the CPU
}
