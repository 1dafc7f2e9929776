package hsdiff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/hyperspherediff/hsdiff/cone"
	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
	"github.com/hyperspherediff/hsdiff/internal/extractor"
	"github.com/hyperspherediff/hsdiff/internal/rowset"
	"github.com/hyperspherediff/hsdiff/internal/seeded"
)

const (
	// Of a timed run, the extractor's training ends at the first share and the measuring of images at the second.
	extractorShare, measuringShare = 0.06, 0.095
	// Of a run counted in steps, the extractor takes one for this many, and this many images are measured for each.
	stepsPerExtractorStep, measuredPerStep = 12, 12
	// maxFeatureValues bounds the table of features that the cones are fitted to.
	maxFeatureValues = 1 << 25
	// unmeasured stands for the difficulty of an image that there was no time for.
	unmeasured = -1
)

// imageFeatures is the space in which an image's difficulty is measured.
type imageFeatures struct {
	Packed extractor.Packed `json:"extractor"`
	// Given says that the user brought the extractor, and Rushed that an interrupt cut the work short.
	Given  bool `json:"given,omitempty"`
	Rushed bool `json:"rushed,omitempty"`

	extractor *extractor.Extractor
	cones     classCones
	// difficulties holds that of each row of the training data.
	difficulties []float32
}

// Extractor returns what a model of images measures difficulty with, or nil for a model of vectors. Unless it was
// given to Train, it was trained briefly, on the rows that Split lists as trained.
func (m *Model) Extractor() *Extractor {
	if m.record.Features == nil {
		return nil
	}
	return &Extractor{m.record.Features.extractor}
}

// holds reports whether the features are those of the extractor.
func (f *imageFeatures) holds(e *Extractor) bool {
	packed, err := e.network.Pack()
	return err == nil && f.Packed.Same(packed)
}

// featureCones returns the cones that define difficulty.
func (m *Model) featureCones() classCones {
	if m.record.Features == nil {
		return m.cones
	}
	return m.record.Features.cones
}

// fitFeatures gives a model of images its features, unless it has them. An interrupt only hurries it.
func (m *Model) fitFeatures(ctx context.Context, data *dataset.Dataset, opts TrainOptions) error {
	f := m.record.Features
	if !data.IsImages() || (f != nil && !f.Rushed) {
		return nil
	}
	began, trained := time.Now(), rowset.Others(m.heldOut, data.Len())
	report := func(done float64) {
		if opts.ExtractorProgress != nil {
			opts.ExtractorProgress(done)
		}
	}
	if f == nil || !f.Given {
		f = &imageFeatures{Given: opts.Extractor != nil}
		if err := f.setExtractor(ctx, data, trained, opts, shareOf(opts.Time, extractorShare), func(step, steps int) {
			report(extractorShare / measuringShare * float64(step) / float64(steps))
		}); err != nil {
			return err
		}
	}
	unseen := m.calibrationRows(data, opts.Extractor)
	order, least := m.measuringOrder(data, unseen)
	order = order[:min(len(order), max(min(cmp.Or(opts.Steps*measuredPerStep, math.MaxInt), maxFeatureValues/f.extractor.Dim), least))]
	features, err := f.embed(data, order, func(done int) bool {
		report(1 - (1-extractorShare/measuringShare)*(1-float64(done)/float64(len(order))))
		return done >= least && (ctx.Err() != nil || (opts.Time > 0 && time.Since(began) > shareOf(opts.Time, measuringShare)))
	})
	if err != nil {
		return err
	}
	f.Rushed, m.record.Features = ctx.Err() != nil, f
	return f.fitCones(m, data, order[:features.Len()], unseen, features)
}

// calibrationRows returns, in order, the rows that show how wide the classes are, which the extractor must not have seen.
// A CNN that was trained beforehand held back other rows than the model does.
func (m *Model) calibrationRows(data *dataset.Dataset, given *Extractor) []int {
	if given == nil {
		return m.heldOut
	}
	var chosen []int
	members := rowset.ByClass(data, rowset.All(data.Len()))
	for class, unseen := range rowset.ByClass(data, given.Unseen(data)) {
		if 2*len(unseen) > len(members[class]) { // the axis needs most of them
			unseen = slices.DeleteFunc(unseen, func(row int) bool { _, held := slices.BinarySearch(m.heldOut, row); return !held })
		}
		chosen = append(chosen, unseen...)
	}
	if len(chosen) == 0 {
		return m.heldOut
	}
	slices.Sort(chosen)
	return chosen
}

// embed returns the features of the rows, or of the first so many once that is enough.
func (f *imageFeatures) embed(data *dataset.Dataset, rows []int, enough func(done int) bool) (*dataset.Dataset, error) {
	embedder, err := f.extractor.NewEmbedder(data.Layout, len(rows))
	if err != nil {
		return nil, err
	}
	defer embedder.Close()
	features := &dataset.Dataset{}
	for batch := range slices.Chunk(rows, embedder.BatchSize()) {
		if err := embedder.Append(features, data, batch); err != nil || enough(features.Len()) {
			return features, err
		}
	}
	return features, nil
}

// setExtractor takes the user's extractor, or trains one.
func (f *imageFeatures) setExtractor(ctx context.Context, data *dataset.Dataset, rows []int, opts TrainOptions, limit time.Duration, progress func(int, int)) (err error) {
	var source *extractor.Extractor
	if f.Given {
		source = opts.Extractor.network
	} else {
		steps := extractor.Steps(data)
		if opts.Steps > 0 {
			steps = min(steps, 1+opts.Steps/stepsPerExtractorStep)
		}
		if source, err = extractor.TrainWithin(ctx, data, rows, extractor.Options{Seed: opts.Seed, Steps: steps, Progress: progress}, limit); source == nil {
			return err
		}
	}
	if f.Packed, err = source.Pack(); err == nil {
		f.extractor, err = f.Packed.Unpack()
	}
	if err != nil {
		return badinput.Errorf("the model cannot hold the extractor %s: %w", source.Name, err)
	}
	return nil
}

// measuringOrder lists the rows so that any start of the list is a random draw that favours small classes and
// held-out rows. The least start that will do has two trained rows of each class.
func (m *Model) measuringOrder(data *dataset.Dataset, heldOut []int) (order []int, least int) {
	groups := slices.Concat(rowset.ByClass(data, rowset.Others(heldOut, data.Len())), rowset.ByClass(data, heldOut))
	for i, rows := range groups {
		seeded.Stream(m.record.Settings.Seed, forMeasuring, i, 0).Shuffle(len(rows), func(a, b int) { rows[a], rows[b] = rows[b], rows[a] })
	}
	for turn := 0; len(groups) > 0; turn++ {
		groups = slices.DeleteFunc(groups, func(rows []int) bool { return len(rows) <= turn })
		for _, rows := range groups {
			order = append(order, rows[turn])
		}
		if turn < 2 || len(order) <= 4*cone.MinRows {
			least = len(order)
		}
	}
	return order, least
}

// fitCones ranks each trained row among the others. The cones take their spread from the held-out rows, since a
// trained extractor has drawn the others toward their axes.
func (f *imageFeatures) fitCones(m *Model, data *dataset.Dataset, rows, heldOut []int, features *dataset.Dataset) error {
	var trained, held struct {
		cone.Rows
		rows []int
	}
	for i, row := range rows {
		side := &trained
		if _, isHeld := slices.BinarySearch(heldOut, row); isHeld {
			side = &held
		}
		side.Dim, side.Values = features.Dim, append(side.Values, features.Vector(i)...)
		side.Classes, side.rows = append(side.Classes, int32(data.Class(row))), append(side.rows, row)
	}
	f.difficulties = slices.Repeat([]float32{unmeasured}, data.Len())
	cones, err := cone.Fit(trained.Rows, m.classes())
	if err != nil {
		return f.unusable(err)
	}
	f.setDifficulties(trained.rows, cones)
	if len(held.rows) > 0 {
		if cones, err = cones.Calibrate(held.Rows); err != nil {
			return f.unusable(err)
		}
		f.setDifficulties(held.rows, cones)
	}
	f.cones = newClassCones(m.classes(), features.Dim)
	for class := range m.classes() {
		f.cones.set(class, cones, class)
	}
	return nil
}

// setDifficulties records those of the rows that the cones were measured on.
func (f *imageFeatures) setDifficulties(rows []int, cones *cone.Cones) {
	for k, row := range rows {
		f.difficulties[row] = float32(cones.Difficulties()[k])
	}
}

func (f *imageFeatures) unusable(why error) error {
	return badinput.Errorf("the features from %s cannot be used (%w): check its scaling and output", f.extractor.Name, why)
}

// validate unpacks the extractor of features that were read from a file, and checks that they fit the model.
func (f *imageFeatures) validate(m *Model) (err error) {
	switch {
	case (f != nil) != m.record.Layout.IsImages():
		return errors.New("only a model of images has an extractor, and each has one")
	case f == nil:
		return nil
	case len(f.difficulties) != m.record.Data.Rows:
		return errors.New("the difficulties do not fit the rows")
	}
	if f.extractor, err = f.Packed.Unpack(); err != nil {
		return fmt.Errorf("its extractor: %w", err)
	}
	return f.cones.validate(m.classes(), f.extractor.Dim)
}
