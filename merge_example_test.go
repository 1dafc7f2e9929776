package hsdiff_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hyperspherediff/hsdiff"
	"github.com/hyperspherediff/hsdiff/dataset"
)

// Each turn of the loop could run on another machine.
func ExampleMerge() {
	ctx := context.Background()
	data := &dataset.Dataset{Layout: dataset.Layout{Dim: 2}, Vectors: []float32{1, 0.1, 1, 0.2, 1, 0.4, 1, 0.7}}
	model, err := hsdiff.Train(ctx, data, hsdiff.TrainOptions{Steps: 1, BatchSize: 4})
	check(err)
	folder, err := os.MkdirTemp("", "shards")
	check(err)
	defer os.RemoveAll(folder)

	for index := range 3 {
		opts := hsdiff.SampleOptions{Total: 10, Shard: hsdiff.Shard{Index: index, Count: 3}}
		written, err := model.SampleTo(ctx, filepath.Join(folder, fmt.Sprint(index, ".npz")), opts, dataset.WriteOptions{})
		check(err)
		fmt.Println(opts.Shard, written.Rows)
	}
	written, err := hsdiff.Merge(ctx, []string{folder}, filepath.Join(folder, "all.csv"), hsdiff.MergeOptions{})
	check(err)
	fmt.Println("merged", written.Rows)
	// Output:
	// 0/3 4
	// 1/3 3
	// 2/3 3
	// merged 10
}
