package hsdiff

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/diffusion"
	"github.com/hyperspherediff/hsdiff/internal/network"
	"github.com/hyperspherediff/hsdiff/internal/parallel"
	"github.com/hyperspherediff/hsdiff/internal/rowset"
	"github.com/hyperspherediff/hsdiff/internal/seeded"
	"github.com/hyperspherediff/hsdiff/internal/train"
)

const (
	// withheldShare of the rows are shown without their class, which teaches the network guidance.
	withheldShare = 0.1
	// untoldShare of the others are shown without their difficulty, which likelihoods and plain samples do without.
	untoldShare = 0.25
	// A check denoises this many held-out rows, repeating them with other noise if there are fewer.
	checkedImages, checkedVectors = 256, 2048
)

// batcher turns rows of the data into noisy batches. A batch depends on the seed and its step alone.
type batcher struct {
	model   *Model
	data    *dataset.Dataset
	trained []int
	counts  []int       // trained rows in each class
	codes   [][]float32 // of each class
	scale   float64
	batch   network.Batch
	scratch []rowScratch // of each worker
	rowAt   func(position int) int
	// embeddings, if set, are told in place of the classes.
	embeddings *embedded
	// A rank of a team makes only the rows of a batch from first up to end.
	team       train.Team
	first, end int
}

type rowScratch struct{ clean, target, noisy, centre []float64 }

func newBatcher(m *Model, data *dataset.Dataset, cluster Cluster) *batcher {
	b := &batcher{
		model: m, data: data, trained: rowset.Others(m.heldOut, data.Len()), scale: m.scale(),
	}
	b.team, b.first, b.end = cluster.team(m.record.Settings.BatchSize)
	b.batch = m.denoiser().NewBatch(b.end-b.first, true)
	b.rowAt = seeded.Epochs(m.record.Settings.Seed, forOrder, b.trained)
	for class, rows := range rowset.ByClass(data, b.trained) {
		b.counts, b.codes = append(b.counts, len(rows)), append(b.codes, m.gaussian.Code(m.gaussian.Mean(class)))
	}
	for range parallel.Workers() {
		b.scratch = append(b.scratch, rowScratch{m.newRow(), m.newRow(), m.newRow(), m.newRow()})
	}
	return b
}

// training returns the batch of a step. Its noise levels cover their law evenly, which steadies the gradient.
func (b *batcher) training(step int) []network.Array {
	settings := b.model.record.Settings
	rows := make([]int, b.end-b.first)
	for i := range rows {
		rows[i] = b.rowAt(step*settings.BatchSize + b.first + i)
	}
	parallel.For(len(b.scratch), len(rows), func(worker, i int) {
		random := seeded.Stream(settings.Seed, forTraining, step, b.first+i)
		class, s := b.data.Class(rows[i]), b.scratch[worker]
		noisy := b.setNoisy(s, i, rows[i], (float64(b.first+i)+random.Float64())/float64(settings.BatchSize), random)
		if b.embeddings != nil {
			b.batch.SetCondition(i, b.embeddings.training(b.model, s, rows[i], random))
			return
		}
		// The only row of a class is its mean, and would teach the network to copy the mean.
		if b.counts[class] == 1 || (len(b.counts) > 1 && random.Float64() < withheldShare) {
			b.batch.SetCondition(i, network.Condition{Centre: b.model.centre(s.centre, len(b.counts))})
			b.model.setBase(b.batch, i, noisy, len(b.counts))
			return
		}
		// The mean of the class's other rows, as a new row would find it: c + (c − x) / (n − 1).
		others := float64(b.counts[class] - 1)
		floats.Scale(1+1/others, b.model.centre(s.centre, class))
		floats.AddScaled(s.centre, -1/others, s.clean)
		b.setCondition(s, i, rows[i], random.Float64() >= untoldShare)
		b.model.setBase(b.batch, i, noisy, class)
	})
	return b.batch
}

func (b *batcher) heldOutBatches() int {
	rows := checkedVectors
	if b.data.IsImages() {
		rows = checkedImages
	}
	return max(rows/b.model.record.Settings.BatchSize, 1)
}

// heldOut returns one of the fixed batches of a check. Each spans all the held-out rows and all noise levels.
func (b *batcher) heldOut(index int) []network.Array {
	settings, batches, rows := b.model.record.Settings, b.heldOutBatches(), b.model.heldOut
	total := batches * settings.BatchSize
	parallel.For(len(b.scratch), b.end-b.first, func(worker, i int) {
		position, s := index*settings.BatchSize+b.first+i, b.scratch[worker]
		row := rows[position*len(rows)/total]
		_, quantile := math.Modf(0.5 + float64(position)*math.Phi) // evenly spread, whatever the order of the rows
		noisy := b.setNoisy(s, i, row, quantile, seeded.Stream(settings.Seed, forHeldOut, position, 0))
		if b.embeddings != nil {
			b.batch.SetCondition(i, b.embeddings.condition(b.model, s, row))
			return
		}
		b.model.centre(s.centre, b.data.Class(row))
		b.setCondition(s, i, row, position%int(1/untoldShare) > 0)
		b.model.setBase(b.batch, i, noisy, b.data.Class(row))
	})
	return b.batch
}

// setCondition tells the batch a row's class, whose centre is in the scratch, and if told is set its difficulty.
func (b *batcher) setCondition(s rowScratch, i, row int, told bool) {
	m, class := b.model, b.data.Class(row)
	c := network.Condition{Centre: s.centre, Code: b.codes[class]}
	switch {
	case !told || !m.toldDifficulty():
	case !b.data.IsImages():
		angle := math.Acos(cosine(s.clean[:b.data.Dim], s.centre[:b.data.Dim]))
		c = m.withDifficulty(c, class, m.cones.difficulty(class, angle), angle)
	case m.record.Features.difficulties[row] != unmeasured:
		c = m.withDifficulty(c, class, float64(m.record.Features.difficulties[row]), 0)
	}
	b.batch.SetCondition(i, c)
}

// setNoisy puts a row of the data in the batch, with noise at the given quantile of its law.
func (b *batcher) setNoisy(s rowScratch, i, row int, quantile float64, random *rand.Rand) diffusion.Observation {
	b.model.record.Encoding.encode(s.clean, b.data, row)
	process, target := b.model.process().noise, s.clean
	noisy := process.Corrupt(s.noisy, s.clean, b.sigma(quantile), random)
	if retargeter, ok := process.(diffusion.Retargeter); ok {
		target = s.target
		copy(target, s.clean)
		retargeter.Retarget(target, noisy)
	}
	b.batch.SetClean(i, target)
	b.batch.SetNoisy(i, noisy)
	return noisy
}

// sigma returns the noise level at a quantile of those that training sees.
func (b *batcher) sigma(quantile float64) float64 {
	const tail = 1e-6
	quantile = min(max(quantile, tail), 1-tail)
	if ablation := schedules[b.model.record.Settings.Schedule]; ablation != nil {
		return ablation(b.data.Dim, b.scale, quantile)
	}
	return b.scale * math.Exp(b.model.record.Settings.Noise.quantile(quantile))
}
