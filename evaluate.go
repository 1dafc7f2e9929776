package hsdiff

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
	"github.com/hyperspherediff/hsdiff/internal/report"
	"github.com/hyperspherediff/hsdiff/internal/rowset"
	"github.com/hyperspherediff/hsdiff/metrics"
)

// EvaluateOptions are the settings of Evaluate. The zero value works.
type EvaluateOptions struct {
	// Holdout is real data that the generator never trained on. Or give the Model that was trained on the real data,
	// to use the rows that it held out. With neither, part of the real data stands in, which cannot calibrate every figure.
	Holdout *dataset.Dataset
	Model   *Model
	// Extractor turns images into features. The default is TrainExtractor's, from Seed and the real rows that are not held out.
	Extractor *Extractor
	Seed      uint64
	// Progress, if set, is told how many units of each stage are done.
	Progress func(stage, units string, done, total int)
}

func (o EvaluateOptions) counter(stage, units string) func(done, total int) {
	return func(done, total int) {
		if o.Progress != nil {
			o.Progress(stage, units, done, total)
		}
	}
}

// An Evaluation holds the figures and the verdict. It marshals to the JSON of `hsdiff eval`.
type Evaluation struct {
	*metrics.Result
	// Extractor names the source of an image's features. FID says that they make the Fréchet distance FID.
	Extractor string `json:"extractor,omitempty"`
	FID       bool   `json:"fid"`

	shown report.Evaluation
}

type (
	// ReportOptions are what a report shows beside the evaluation: a Title, the names of the Real and Generated data,
	// the generator's training Curve, and Frames of the reverse process, as Model.Trajectory gives them. All are optional.
	ReportOptions = report.Options
	// LossPoint is the Train and HeldOut loss at one Step of training. A loss that was not measured there is 0 or NaN.
	LossPoint = report.LossPoint
)

// WriteText writes the figures and the verdict for a terminal.
func (e *Evaluation) WriteText(w io.Writer) error { return e.shown.WriteText(w) }

// WriteReport writes one HTML page that needs no network. The page shows real rows.
func (e *Evaluation) WriteReport(w io.Writer, opts ReportOptions) error {
	return e.shown.WriteHTML(w, opts)
}

// Evaluate scores generated vectors or images, from any generator, against the real ones that it was trained on.
// Of augmented data, only the rows marked dataset.Synthetic are samples. Row.Nearest in the result counts the rows of reals.
func Evaluate(ctx context.Context, reals, generated *dataset.Dataset, opts EvaluateOptions) (*Evaluation, error) {
	if err := opts.check(reals, generated); err != nil {
		return nil, err
	}
	given := generated.Len()
	generated = syntheticRows(generated)
	sets := evaluationSets{reals: reals, generated: generated, holdout: opts.Holdout}
	var trained []int
	if opts.Model != nil {
		rows, heldOut, err := opts.Model.Split(reals)
		if err != nil {
			return nil, err
		}
		if len(heldOut) > 0 {
			trained, sets.reals, sets.holdout = rows, reals.Select(rows), reals.Select(heldOut)
		}
	}
	if sets.holdout == nil {
		sets.setAside = metrics.Split(reals)
	}
	e := &Evaluation{}
	if reals.IsImages() {
		extractor, err := sets.embed(ctx, opts)
		if err != nil {
			return nil, err
		}
		e.Extractor, e.FID = extractor.Name(), extractor.IsFID()
	}

	const million = 1_000_000
	count := opts.counter("comparing", "million pairs")
	var err error
	e.Result, err = metrics.Compare(ctx, sets.reals, sets.generated, metrics.Options{
		Holdout: sets.holdout, SetAside: sets.setAside, Unseen: sets.unseen,
		Progress: func(done, total int) { count((done+million-1)/million, (total+million-1)/million) },
	})
	if err != nil {
		return nil, err
	}
	if left := given - generated.Len(); left > 0 {
		e.Notes = append(e.Notes, fmt.Sprintf("Only the rows that are marked synthetic are judged, and not the other %d.", left))
	}
	if trained != nil {
		for _, rows := range [][]metrics.Row{e.GeneratedRows, e.HoldoutRows} {
			for i := range rows {
				rows[i].Nearest = trained[rows[i].Nearest]
			}
		}
	}
	if sets.holdout == nil {
		sets.holdout = sets.reals.Select(sets.setAside)
	}
	e.shown = report.Evaluation{
		Result: e.Result, Real: reals, Samples: generated, SampleFeatures: sets.generated, HoldoutFeatures: sets.holdout,
		Extractor: e.Extractor, FID: e.FID,
	}
	return e, nil
}

// syntheticRows leaves out the real rows of augmented data.
func syntheticRows(data *dataset.Dataset) *dataset.Dataset {
	for _, extra := range data.Extras {
		if extra.Name == dataset.Synthetic && slices.Contains(extra.Bools, true) {
			return data.Select(slices.DeleteFunc(rowset.All(data.Len()), func(row int) bool { return !extra.Bools[row] }))
		}
	}
	return data
}

var setNames = [...]string{"real", "generated", "held-out"}

func (o EvaluateOptions) check(reals, generated *dataset.Dataset) error {
	switch {
	case o.Holdout != nil && o.Model != nil:
		return badinput.Errorf("give --holdout or --model, not both")
	case o.Extractor != nil && !reals.IsImages():
		return badinput.Errorf("vectors are scored as they are: leave out --extractor")
	}
	for i, set := range []*dataset.Dataset{reals, generated, o.Holdout} {
		if set == nil {
			continue
		}
		if err := set.Validate(); err != nil {
			return fmt.Errorf("the %s data: %w", setNames[i], err)
		}
		if set.IsImages() != reals.IsImages() || !set.IsImages() && set.Dim != reals.Dim {
			return badinput.Errorf("the %s data holds %s, and the real data %s: give the same kind of rows in both",
				setNames[i], rowShape(set.Layout), rowShape(reals.Layout))
		}
	}
	return nil
}

// evaluationSets are the inputs of metrics.Compare. Either holdout or setAside is set.
type evaluationSets struct {
	reals, generated, holdout *dataset.Dataset
	setAside, unseen          []int
}

// embed replaces the images by their features.
func (s *evaluationSets) embed(ctx context.Context, opts EvaluateOptions) (extractor *Extractor, err error) {
	if extractor = opts.Extractor; extractor == nil {
		training := s.reals.Select(rowset.Others(s.setAside, s.reals.Len()))
		extractor, err = TrainExtractor(ctx, training, ExtractorOptions{Seed: opts.Seed, Progress: opts.counter("training the extractor", "steps")})
	} else {
		err = s.holdOutUnseen(extractor)
	}
	if err != nil {
		return nil, err
	}
	s.unseen = extractor.Unseen(s.reals)
	for i, set := range []**dataset.Dataset{&s.reals, &s.generated, &s.holdout} {
		if *set == nil {
			continue
		}
		progress := opts.counter("embedding "+setNames[i]+" images", "images")
		if *set, err = extractor.Embed(ctx, *set, EmbedOptions{Raw: extractor.IsFID(), Progress: progress}); err != nil {
			return nil, err
		}
	}
	return extractor, nil
}

// holdOutUnseen keeps an extractor's own training rows out of the held-out ones. It has drawn them toward their
// classes, so beside them every sample would seem too hard.
func (s *evaluationSets) holdOutUnseen(extractor *Extractor) error {
	if s.holdout != nil {
		unseen := extractor.Unseen(s.holdout)
		if unseen == nil {
			return nil
		}
		s.holdout = s.holdout.Select(unseen)
	} else if unseen := extractor.Unseen(s.reals); unseen != nil {
		s.setAside = []int{}
		for i := 0; i < len(unseen); i += 2 { // the other half measures the cones
			s.setAside = append(s.setAside, unseen[i])
		}
	}
	if len(s.setAside) == 0 && (s.holdout == nil || s.holdout.Len() == 0) {
		return badinput.Errorf("the extractor was trained on every held-out row: leave out --extractor, or give other rows as --holdout")
	}
	return nil
}
