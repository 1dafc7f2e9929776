package hsdiff

import (
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/network"
	"github.com/hyperspherediff/hsdiff/internal/train"
)

// preset is a size of network, for both kinds of data.
type preset struct {
	mlpWidth, mlpBlocks   int
	unetWidth, unetBlocks int
}

var presets = map[string]preset{
	"small":  {mlpWidth: 256, mlpBlocks: 3, unetWidth: 48, unetBlocks: 1},
	"medium": {mlpWidth: 512, mlpBlocks: 4, unetWidth: 64, unetBlocks: 1},
	"large":  {mlpWidth: 1024, mlpBlocks: 6, unetWidth: 96, unetBlocks: 2},
}

// defaultPreset gives a longer run a larger network.
func defaultPreset(opts TrainOptions) string {
	if opts.Time >= 20*time.Minute {
		return "medium"
	}
	return "small"
}

func (p preset) settings(layout dataset.Layout) settings {
	if !layout.IsImages() {
		return settings{
			Shape:     network.Shape{Widths: []int{p.mlpWidth}, Blocks: p.mlpBlocks, Context: 64},
			BatchSize: 256,
			Optimiser: train.Optimiser{Adam: 1.5e-3},
		}
	}
	side := max(layout.Height, layout.Width)
	shape := network.Shape{Widths: []int{p.unetWidth, 2 * p.unetWidth}, Blocks: p.unetBlocks, Patch: 2, Context: 64}
	switch {
	case side <= 16:
		shape.Patch = 1
	case side > 64:
		shape.Patch = 4
	}
	if side > 32 {
		shape.Widths = append(shape.Widths, 2*p.unetWidth)
	}
	return settings{Shape: shape, BatchSize: 32, Optimiser: train.Optimiser{Adam: 4e-3, Muon: 0.02}}
}

// noiseLaw returns the law of log(σ / s) in training.
func noiseLaw(dataset.Layout) distuv.Normal { return distuv.Normal{Mu: 0.2, Sigma: 1.3} }

// basisRank returns how many directions the class Gaussian gives a variance of their own.
func basisRank(layout dataset.Layout, rows int) int {
	const maxFullRank, maxBasisValues = 1024, 1 << 21
	switch {
	case layout.IsImages():
		// A basis near the size of the data fits the training rows far better than any others.
		return max(min(256, layout.Dim, rows/8, maxBasisValues/layout.Dim), 1)
	case layout.Dim <= maxFullRank:
		return layout.Dim
	}
	return max(min(maxFullRank/2, maxBasisValues/layout.Dim), 1)
}
