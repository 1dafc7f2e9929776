package hsdiff

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
	"github.com/hyperspherediff/hsdiff/internal/gaussian"
	"github.com/hyperspherediff/hsdiff/internal/rowset"
)

// The values of TrainOptions.Condition.
const byClass, byEmbedding = "class", "embedding"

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
