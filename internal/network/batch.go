package network

import (
	"cmp"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hyperspherediff/hsdiff/diffusion"
)

// The arrays of a Batch, each with one row a sample. The clean ones are the targets of training.
const (
	noisyPoint = iota
	noiseVariance
	noisyLength
	lengthNoiseVariance
	classMean
	classLength
	classCode
	classKnown
	difficulty
	spreadGain
	baseEstimate
	cleanDirection
	cleanLength
	batchArrays
)

// Condition is what the denoiser is told about a row besides its noisy value.
type Condition struct {
	// Centre is the mean of the row's class, or of all rows, followed by that of the length if the process has one.
	Centre []float64
	// Class is the index by which a base other than the Gaussian knows it. The network does not see it.
	Class int
	// Code places the class among the others. It is nil where the class is withheld.
	Code []float32
	// Difficulty is nil where it is withheld.
	Difficulty *Difficulty
}

// Difficulty says how far a row lies from its class's axis.
type Difficulty struct {
	// Quantile is the share of the class that lies nearer.
	Quantile float64
	// Gain multiplies the class's covariance around the Centre.
	Gain float64
}

// Batch holds the denoiser's inputs. Different rows may be set at the same time.
type Batch []Array

// NewBatch returns a batch of the given number of rows, with room for the targets if it is for training.
func (d Denoiser) NewBatch(rows int, training bool) Batch {
	widths := map[int]int{
		noisyPoint: d.Gaussian.Dim, classMean: d.Gaussian.Dim, cleanDirection: d.Gaussian.Dim,
		classCode: cmp.Or(d.CodeSize, d.Gaussian.CodeSize()), difficulty: 3,
	}
	if d.HasBase {
		widths[baseEstimate] = d.Gaussian.Dim
	}
	batch := make(Batch, cleanDirection, batchArrays)
	if training {
		batch = batch[:batchArrays]
	}
	for i := range batch {
		batch[i] = NewArray(rows, max(widths[i], 1))
	}
	return batch
}

// SetNoisy sets what is observed of a row.
func (b Batch) SetNoisy(row int, noisy diffusion.Observation) {
	b.setRow(row, noisyPoint, noisyLength, noisy.Point)
	b[noiseVariance].Values[row] = float32(noisy.Variance)
	b[lengthNoiseVariance].Values[row] = float32(noisy.LengthVariance)
}

// SetCondition sets what is known of a row's class and difficulty.
func (b Batch) SetCondition(row int, condition Condition) {
	b.setRow(row, classMean, classLength, condition.Centre)
	clear(b[classCode].Row(row))
	b[classKnown].Values[row] = 0
	if condition.Code != nil {
		copy(b[classCode].Row(row), condition.Code)
		b[classKnown].Values[row] = 1
	}
	clear(b[difficulty].Row(row))
	b[spreadGain].Values[row] = 1
	if d := condition.Difficulty; d != nil {
		const tail = 0.002 // the normal score tells the hardest rows apart, and must stay finite
		score := distuv.UnitNormal.Quantile(min(max(d.Quantile, tail), 1-tail))
		copy(b[difficulty].Row(row), []float32{1, float32(4*d.Quantile - 2), float32(score)})
		b[spreadGain].Values[row] = float32(d.Gain)
	}
}

// SetBase sets the estimate that the network corrects, for a Denoiser that has a base.
func (b Batch) SetBase(row int, estimate []float64) {
	b.setRow(row, baseEstimate, baseEstimate, estimate)
}

// SetClean sets a row's target.
func (b Batch) SetClean(row int, clean []float64) { b.setRow(row, cleanDirection, cleanLength, clean) }

// setRow splits values into a direction and, if one is left over, a length.
func (b Batch) setRow(row, direction, length int, values []float64) {
	dst := b[direction].Row(row)
	for i, value := range values[:len(dst)] {
		dst[i] = float32(value)
	}
	if len(values) > len(dst) {
		b[length].Values[row] = float32(values[len(dst)])
	}
}
