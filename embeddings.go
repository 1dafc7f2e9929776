package hsdiff

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
	"github.com/hyperspherediff/hsdiff/internal/gaussian"
	"github.com/hyperspherediff/hsdiff/internal/network"
	"github.com/hyperspherediff/hsdiff/internal/rowset"
	"github.com/hyperspherediff/hsdiff/internal/train"
)

const (
	byClass, byEmbedding = "class", "embedding"

	// Of a timed run, embedding the images takes at most the first share, and learning the embeddings the second.
	embeddingShare, sourceShare = 0.25, 0.05
	// maxSourceSteps bounds that learning in a run counted in steps.
	maxSourceSteps = 4000
	// codeNoise blurs the code in training, so that the network cannot look an image up by it.
	codeNoise = 0.5
)

// embeddingModel is what a model of images needs to tell its network an image's embedding in place of its class.
type embeddingModel struct {
	// Given says that the user brought the embeddings. Unfit says that all below is missing, or was cut short.
	Given  bool       `json:"given,omitempty"`
	Unfit  bool       `json:"unfit,omitempty"`
	Source fileRecord `json:"source"`

	// source draws the embeddings of each class, and regression gives an embedding's code and mean image.
	source     *Model
	regression gaussian.Regression
}

func (o TrainOptions) byEmbedding() bool { return o.Condition == byEmbedding || o.Embeddings != nil }

func (o TrainOptions) checkCondition() error {
	if o.Condition == byClass && o.Embeddings != nil {
		return badinput.Errorf("--embeddings belongs to --condition embedding: give that, or leave it out")
	}
	return checkChoice("--condition", o.Condition, map[string]bool{byClass: true, byEmbedding: true})
}

// checkEmbeddings refuses embeddings that cannot be those of the data.
func (o TrainOptions) checkEmbeddings(data *dataset.Dataset) error {
	given := o.Embeddings
	switch {
	case o.byEmbedding() && !data.IsImages():
		return badinput.Errorf("vectors are their own embeddings, and any model of them takes --new-classes: leave out --condition and --embeddings")
	case given == nil:
		return nil
	case given.IsImages():
		return badinput.Errorf("--embeddings holds images: give a vector for each image, such as hsdiff embed writes")
	case given.Len() != data.Len():
		return badinput.Errorf("--embeddings has %d rows, and the data has %d images: give one for each, in the same order", given.Len(), data.Len())
	}
	if err := errors.Join(checkLayout(given.Layout), given.Validate()); err != nil {
		return fmt.Errorf("--embeddings: %w", err)
	}
	if given.Labels == nil || data.Labels == nil || !slices.Equal(slices.Sorted(slices.Values(given.Classes)), slices.Sorted(slices.Values(data.Classes))) {
		return nil
	}
	for row := range data.Len() {
		if got, want := given.Classes[given.Class(row)], data.Classes[data.Class(row)]; got != want {
			return badinput.Errorf("row %d (from 0) of --embeddings is of class %q, and that image of %q: give them in the same order", row, got, want)
		}
	}
	return nil
}

// conflict names what the options ask for that the run to resume did not.
func (e *embeddingModel) conflict(opts TrainOptions) error {
	switch {
	case e == nil && opts.byEmbedding():
		return errors.New("it was trained with --condition class, not embedding")
	case e == nil:
		return nil
	case opts.Condition == byClass:
		return errors.New("it was trained with --condition embedding, not class")
	case e.Given && opts.Embeddings == nil:
		return errors.New("it was trained with --embeddings")
	case !e.Given && opts.Embeddings != nil:
		return errors.New("it was trained without --embeddings")
	case e.Given:
		if given := unitVectors(opts.Embeddings); describeData(given, rowset.Sums(given)).RowsHash != e.source.record.Data.RowsHash {
			return errors.New("it was trained with other --embeddings")
		}
	}
	return nil
}

// unitVectors returns a copy of the vectors at unit length, without labels.
func unitVectors(data *dataset.Dataset) *dataset.Dataset {
	return &dataset.Dataset{Layout: dataset.Layout{Dim: data.Dim}, Vectors: encoding{}.directions(nil, data, rowset.Others(nil, data.Len()))}
}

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
	vectors, e := opts.Embeddings, &embedded{rows: rowset.Others(nil, data.Len()), places: map[int]int{}}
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
	order, least := m.measuringOrder(data, rowset.Others(m.heldOut, data.Len()))
	deadline := time.Now().Add(time.Duration(embeddingShare * float64(budget)))
	features, err := m.record.Features.embed(data, order, func(done int) bool {
		report(float64(done) / float64(len(order)))
		return done >= least && (ctx.Err() != nil || (budget > 0 && time.Now().After(deadline)))
	})
	if err == nil {
		err = errors.Join(checkLayout(features.Layout), features.Validate())
	}
	if err != nil {
		return nil, nil, badinput.Errorf("the features from %s cannot be used (%w): check its scaling and output", m.Extractor().Name(), err)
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
		own.Time = max(time.Duration(sourceShare*float64(opts.Time)), 1)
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

// tensors names what a model's file holds of this, weights aside.
func (e *embeddingModel) tensors() map[string]*[]float32 {
	r := &e.regression
	tensors := map[string]*[]float32{"origin": &r.Origin, "whitening": &r.Whitening, "mean": &r.Mean, "slopes": &r.Slopes}
	for name, values := range e.source.statistics() {
		tensors[name] = values
	}
	return tensors
}

// validate checks what was read from a file.
func (e *embeddingModel) validate(m *Model) error {
	if e == nil {
		return nil
	}
	own, layout := e.source.record.Layout, m.record.Layout
	if !layout.IsImages() || own.IsImages() || !slices.Equal(own.Classes, layout.Classes) || (!e.Given && own.Dim != m.record.Features.extractor.Dim) ||
		e.Source.Settings.Schedule != defaultSchedule || e.Source.Settings.Process != m.sourceProcess() {
		return errors.New("its embeddings do not fit its images")
	}
	if err := e.source.validateRecord(); err != nil {
		return fmt.Errorf("its embeddings: %w", err)
	}
	return e.regression.Validate(own.Dim, len(m.newRow()))
}
