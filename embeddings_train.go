package hsdiff

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/gaussian"
	"github.com/hyperspherediff/hsdiff/internal/network"
	"github.com/hyperspherediff/hsdiff/internal/rowset"
	"github.com/hyperspherediff/hsdiff/internal/train"
)

const (
	// Of a timed run, embedding the images takes at most the first share, and learning the embeddings the second.
	embeddingShare, sourceShare = 0.25, 0.05
	// maxSourceSteps bounds that learning in a run counted in steps.
	maxSourceSteps = 4000
	// codeNoise blurs the code in training, so that the network cannot look an image up by it.
	codeNoise = 0.5
)

// embedded holds the unit embeddings of some rows of the training data, with their labels.
type embedded struct {
	*dataset.Dataset
	// rows holds the data's row for each, and heldOut lists those that are held out.
	rows, heldOut []int
	// places is the inverse of rows.
	places map[int]int
}

// condition returns what the network is told of a row of the data: nothing, if there was no time to embed it.
func (e *embedded) condition(m *Model, s rowScratch, row int) network.Condition {
	place, ok := e.places[row]
	if !ok {
		return m.condition(m.classes())
	}
	return m.embeddingCondition(s.centre, e.Vector(place))
}

// training is condition for a row that the regression was fitted to, whose clean value is in the scratch.
func (e *embedded) training(m *Model, s rowScratch, row int, random *rand.Rand) network.Condition {
	place, ok := e.places[row]
	if !ok || random.Float64() < withheldShare {
		return m.condition(m.classes())
	}
	r := &m.record.Embeddings.regression
	code := r.Code(e.Vector(place))
	r.PredictWithout(s.centre, code, s.clean, e.Len()-len(e.heldOut))
	for k := range code {
		code[k] += float32(codeNoise * random.NormFloat64())
	}
	return network.Condition{Centre: s.centre, Code: code}
}

// prepareEmbeddings returns those of the training data, or nil if the network is told classes. The leader of a run
// first fits to them whatever is unfit. An interrupt only hurries it.
func (m *Model) prepareEmbeddings(ctx context.Context, data *dataset.Dataset, opts TrainOptions) (_ *embedded, err error) {
	if m.record.Embeddings == nil {
		return nil, nil
	}
	report := func(done float64) {
		if opts.EmbeddingProgress != nil {
			opts.EmbeddingProgress(done)
		}
	}
	vectors, e := opts.Embeddings, &embedded{rows: rowset.All(data.Len()), places: map[int]int{}}
	if vectors == nil {
		if vectors, e.rows, err = m.embedImages(ctx, data, opts.Time, func(done float64) { report(done / 2) }); err != nil {
			return nil, err
		}
	}
	e.Dataset = unitVectors(vectors)
	e.Classes, e.IntegerLabels = data.Classes, data.IntegerLabels
	for i, row := range e.rows {
		if e.places[row] = i; data.Labels != nil {
			e.Labels = append(e.Labels, data.Labels[row])
		}
		if _, held := slices.BinarySearch(m.heldOut, row); held {
			e.heldOut = append(e.heldOut, i)
		}
	}
	if !m.record.Embeddings.Unfit || opts.Cluster.Rank() > 0 {
		return e, nil
	}
	if err := m.fitSource(ctx, e, opts, func(p TrainProgress) { report((1 + p.Done) / 2) }); err != nil {
		return nil, err
	}
	m.fitRegression(data, e)
	return e, nil
}

// embedImages returns the extractor's features of all the images or, if those take too much of the time, of a fair part.
func (m *Model) embedImages(ctx context.Context, data *dataset.Dataset, budget time.Duration, report func(float64)) (*dataset.Dataset, []int, error) {
	order, least := m.measuringOrder(data, m.heldOut)
	deadline := time.Now().Add(shareOf(budget, embeddingShare))
	features, err := m.record.Features.embed(data, order, func(done int) bool {
		report(float64(done) / float64(len(order)))
		return done >= least && (ctx.Err() != nil || (budget > 0 && time.Now().After(deadline)))
	})
	if err == nil {
		err = errors.Join(checkLayout(features.Layout), features.Validate())
	}
	if err != nil {
		return nil, nil, m.record.Features.unusable(err)
	}
	return features, order[:features.Len()], nil
}

// sourceProcess keeps the Gaussian baseline Gaussian throughout.
func (m *Model) sourceProcess() string {
	if m.process().lengths == rawLength {
		return m.record.Settings.Process
	}
	return processVMF
}

// fitSource trains the model of the embeddings, on the same rows as that of the images.
func (m *Model) fitSource(ctx context.Context, e *embedded, opts TrainOptions, progress func(TrainProgress)) error {
	own := TrainOptions{
		Steps: min(opts.Steps, maxSourceSteps), Started: time.Now(), Seed: opts.Seed, Process: m.sourceProcess(), Progress: progress,
		NoMixture: true, // which could not vary a new class
	}
	if opts.Time > 0 {
		own.Time = max(shareOf(opts.Time, sourceShare), 1)
	}
	source := fitModel(e.Dataset, rowset.Sums(e.Dataset), e.heldOut, own)
	if err := source.train(ctx, e.Dataset, own, nil); !source.usableAfter(err) {
		return err
	}
	m.record.Embeddings = &embeddingModel{
		Given: m.record.Embeddings.Given, Unfit: ctx.Err() != nil, Source: fileRecord{source.record, source.heldOut}, source: source,
	}
	return nil
}

// fitRegression puts the Gaussian around each embedding's mean image in place of that around each class's.
// Any weights are from before the first step, and belong to an earlier fit.
func (m *Model) fitRegression(data *dataset.Dataset, e *embedded) {
	code, trained := &m.record.Encoding, rowset.Others(e.heldOut, e.Len())
	if code.hasLength() {
		code.LengthGain = 1
	}
	pairs := gaussian.Pairs{Count: len(trained), Dim: len(m.newRow()), EmbeddingDim: e.Dim, Read: func(dst []float64, i int) []float32 {
		code.encode(dst, data, e.rows[trained[i]])
		return e.Vector(trained[i])
	}}
	r := gaussian.FitRegression(pairs)
	around, lengthError := m.gaussian.Around(r, pairs, basisRank(data.Layout, len(trained)))
	if code.hasLength() {
		within := max(lengthError, minLengthVariance)
		code.LengthGain, code.LengthSpread = math.Sqrt(around.Variance()/within), 1
		for i := data.Dim; i < len(r.Slopes); i += pairs.Dim {
			code.LengthSpread += float64(r.Slopes[i]) * float64(r.Slopes[i]) / within
			r.Slopes[i] *= float32(code.LengthGain)
		}
		r.Mean[data.Dim] *= float32(code.LengthGain)
	}
	m.gaussian, m.record.Embeddings.regression, m.record.Training = around, *r, train.State{}
}
