package selfcheck

import (
	"math"
	"slices"

	"github.com/hyperspherediff/hsdiff/diffusion"
	"github.com/hyperspherediff/hsdiff/internal/network"
	"github.com/hyperspherediff/hsdiff/internal/seeded"
)

// RandomWeights draws every weight. The layers that training starts at zero would hide most of a network.
func RandomWeights(specs []network.Spec) network.Weights {
	weights := network.Weights{}
	for _, spec := range specs {
		spec.Spread = 0.5 / math.Sqrt(float64(network.Array{Dims: spec.Dims[:len(spec.Dims)-1]}.Shape().Size()))
		weights[spec.Name] = spec.Initial(1)
	}
	return weights
}

// RandomBatch returns the training batch of a step: rows near the class means, with noise of about their own size.
func RandomBatch(d network.Denoiser, rows, step int) network.Batch {
	random, batch, g := seeded.Stream(1, 0, step, 0), d.NewBatch(rows, true), d.Gaussian
	near := func(centre []float64, variance float64) []float64 {
		row := slices.Clone(centre)
		for i := range row {
			row[i] += math.Sqrt(variance) * random.NormFloat64()
		}
		return row
	}
	for row := range rows {
		mean, centre := g.Mean(row%g.Classes()), make([]float64, g.Dim+1)
		for i, x := range mean {
			centre[i] = float64(x)
		}
		clean, noise := near(centre, g.Variance()), g.Variance()*math.Exp(random.NormFloat64())
		difficulty := &network.Difficulty{Quantile: random.Float64(), Gain: 0.5 + random.Float64()}
		batch.SetCondition(row, network.Condition{Centre: centre, Code: g.Code(mean), Difficulty: difficulty})
		batch.SetClean(row, clean)
		batch.SetNoisy(row, diffusion.Observation{Point: near(clean, noise), Variance: noise, LengthVariance: noise})
	}
	return batch
}
