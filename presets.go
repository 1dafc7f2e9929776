package hsdiff

import (
	"cmp"
	"time"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/network"
	"github.com/hyperspherediff/hsdiff/internal/train"
)

// The defaults here were chosen for quality per second on a CPU; docs/training.md gives the evidence.

// PaperImageSize is the side, in pixels, of the images that the preset "paper" is meant for.
const PaperImageSize = 32

const (
	defaultTrainTime = 10 * time.Minute
	paperPreset      = "paper"
	paperSteps       = 100_000
)

var presets = map[string]func(dataset.Layout) settings{
	"small":     sizes{mlpWidth: 256, mlpBlocks: 3, unetWidth: 32, unetBlocks: 1, imageBatch: 32, imageNoise: noiseLaw{0.8, 1.3}}.settings,
	"medium":    sizes{mlpWidth: 384, mlpBlocks: 4, unetWidth: 48, unetBlocks: 1, imageBatch: 48, imageNoise: noiseLaw{1.4, 1.2}}.settings,
	"large":     sizes{mlpWidth: 768, mlpBlocks: 6, unetWidth: 64, unetBlocks: 2, imageBatch: 48, imageNoise: noiseLaw{1.4, 1.2}}.settings,
	paperPreset: paperSettings,
}

// WithDefaults returns the options with the budget that Train gives them if they have none.
func (o TrainOptions) WithDefaults() TrainOptions {
	switch {
	case o.Steps > 0 || o.Time > 0:
	case o.Preset == paperPreset:
		o.Steps = paperSteps
	default:
		o.Time = defaultTrainTime
	}
	return o
}

// preset returns the one asked for, or else a network that grows with the time.
func (o TrainOptions) preset() string {
	switch {
	case o.Time >= 45*time.Minute:
		return cmp.Or(o.Preset, "large")
	case o.Time >= 4*time.Minute:
		return cmp.Or(o.Preset, "medium")
	}
	return cmp.Or(o.Preset, "small")
}

// sizes is a preset's size of network, for both kinds of data.
type sizes struct {
	mlpWidth, mlpBlocks   int
	unetWidth, unetBlocks int
	imageBatch            int
	// High noise teaches an image's layout and low noise its texture, of which a longer run sees enough anyway.
	imageNoise noiseLaw
}

func (p sizes) settings(layout dataset.Layout) settings {
	if !layout.IsImages() {
		return settings{
			Shape:     network.Shape{Widths: []int{p.mlpWidth}, Blocks: p.mlpBlocks, Context: 64},
			BatchSize: 256,
			Optimiser: train.Optimiser{Adam: 0.384 / float64(p.mlpWidth)}, // twice this can stall on clumped data
			Noise:     noiseLaw{Mean: 0.2, Spread: 1.3},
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
	slower := 32 / float64(p.unetWidth)
	return settings{Shape: shape, BatchSize: p.imageBatch, Optimiser: train.Optimiser{Adam: 4e-3 * slower, Muon: 0.012 * slower}, Noise: p.imageNoise}
}

// paperSettings are those of App. H. It gives no widths, so the U-Net has those usual for 32×32 images (Ho et al. 2020).
func paperSettings(layout dataset.Layout) settings {
	s := sizes{mlpWidth: 1024, mlpBlocks: 8, imageNoise: noiseLaw{0.8, 1.3}}.settings(layout)
	if layout.IsImages() {
		s.Shape = network.Shape{Widths: []int{128, 256, 256, 256}, Blocks: 2, Patch: 1, Attention: 16}
	}
	s.Shape.Context, s.BatchSize, s.Optimiser = 512, 128, train.Optimiser{Adam: 1e-4}
	return s
}

// basisRank returns how many directions the class Gaussian gives a variance of their own.
func basisRank(layout dataset.Layout, rows int) int {
	// Every call of the network reads the basis twice, which for large images would cost more than the U-Net.
	const maxFullRank, maxVectorBasis, maxImageBasis = 1024, 1 << 21, 800_000
	switch {
	case layout.IsImages():
		// A basis near the size of the data fits the training rows far better than any others.
		return max(min(256, layout.Dim, rows/8, maxImageBasis/layout.Dim), 1)
	case layout.Dim <= maxFullRank:
		return layout.Dim
	}
	return min(maxFullRank/2, maxVectorBasis/layout.Dim)
}
