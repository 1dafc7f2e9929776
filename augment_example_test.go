package hsdiff_test

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/hyperspherediff/hsdiff"
	"github.com/hyperspherediff/hsdiff/dataset"
)

// Balance a rare class against a common one. To keep a file's other columns, write the rows with dataset.Extend.
func ExampleAugment() {
	data := &dataset.Dataset{Layout: dataset.Layout{Dim: 3, Classes: []string{"common", "rare"}}}
	random := rand.New(rand.NewPCG(1, 2))
	for row := range 110 {
		class := row / 100
		data.Vectors = append(data.Vectors, random.Float32()-0.5, random.Float32()-0.5, float32(1-2*class))
		data.Labels = append(data.Labels, int32(class))
	}
	result, err := hsdiff.Augment(context.Background(), data, hsdiff.AugmentOptions{Steps: 5})
	check(err)
	fmt.Println(data.Counts(), "became", dataset.Join(data, result.Added).Counts())
	// Output: [100 10] became [100 100]
}
