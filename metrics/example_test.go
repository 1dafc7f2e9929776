package metrics_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/metrics"
)

func ExampleCompare() {
	rng := rand.New(rand.NewPCG(1, 2))
	draw := func(rows int) *dataset.Dataset {
		data := &dataset.Dataset{Layout: dataset.Layout{Dim: 32}}
		for range rows * data.Dim {
			data.Vectors = append(data.Vectors, float32(1+rng.NormFloat64()))
		}
		return data
	}
	train, heldOut, samples := draw(2000), draw(500), draw(500)
	copy(samples.Vectors, train.Vectors[:50*train.Dim]) // a generator that has memorised 50 rows

	result, err := metrics.Compare(context.Background(), train, samples, metrics.Options{Holdout: heldOut})
	if err != nil {
		log.Fatal(err)
	}
	for _, finding := range result.Findings {
		fmt.Println(finding.Text)
	}
	// Output: 10% of samples copy a training row (held-out rows: 0%).
}
