package diffusion_test

import (
	"fmt"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/hyperspherediff/hsdiff/diffusion"
	"github.com/hyperspherediff/hsdiff/sphere"
	"github.com/hyperspherediff/hsdiff/vmf"
)

// pole is the exact denoiser of a vMF law around the first axis. In real use a network takes its place.
type pole struct{ kappa float64 }

func (p pole) Denoise(dst [][]float64, noisy []diffusion.Observation) error {
	for i, row := range dst {
		floats.ScaleTo(row, 1/noisy[i].Variance, noisy[i].Point)
		row[0] += p.kappa
		floats.Scale(vmf.MeanCosine(len(row), sphere.Normalize(row)), row)
	}
	return nil
}

func ExampleFlow() {
	const dim, rows = 64, 1000
	centre := make([]float64, dim)
	centre[0] = 0.8
	job := diffusion.Job{
		Process: diffusion.VMF{}, Denoiser: pole{vmf.Concentration(dim, 0.8)},
		Scale: 0.075, // √((1 − 0.8²) / 64)
		Steps: diffusion.FlowSteps,
	}
	for i := range uint64(rows) {
		job.Centres, job.Streams = append(job.Centres, centre), append(job.Streams, rand.New(rand.NewPCG(1, i)))
	}
	samples, err := diffusion.Flow(job)
	if err != nil {
		panic(err)
	}
	var sum float64
	for _, sample := range samples {
		sum += sample[0]
	}
	fmt.Printf("mean cosine to the pole: %.2f\n", sum/rows)
	// Output: mean cosine to the pole: 0.80
}
