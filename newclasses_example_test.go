package hsdiff_test

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/hyperspherediff/hsdiff"
	"github.com/hyperspherediff/hsdiff/internal/synthetic"
)

// Invent classes of images. A model of vectors needs no Condition for it.
func ExampleModel_Sample_newClasses() {
	ctx, photos := context.Background(), synthetic.Images(rand.New(rand.NewPCG(1, 2)), 8, 8, 1, 6, 6, 6)
	model, err := hsdiff.Train(ctx, photos, hsdiff.TrainOptions{Condition: "embedding", Steps: 1, BatchSize: 4})
	check(err)

	invented, err := model.Sample(ctx, hsdiff.SampleOptions{NewClasses: 3, PerClass: 2})
	check(err)
	fmt.Println(invented.Classes, invented.Counts())

	likenesses, err := model.Sample(ctx, hsdiff.SampleOptions{Embeddings: photos.Select([]int{0, 17})})
	check(err)
	fmt.Println(likenesses.Classes, likenesses.Labels)
	// Output:
	// [new-0 new-1 new-2] [2 2 2]
	// [c0 c1 c2] [0 2]
}
