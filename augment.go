package hsdiff

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
	"github.com/hyperspherediff/hsdiff/internal/rowset"
)

const (
	// In a timed run, training ends at the first share of the time and drawing at the second.
	trainingShare, drawingShare = 0.55, 0.95
	// maxAugmentedValues bounds the result, which is held in memory.
	maxAugmentedValues = 1 << 32
)

// AugmentOptions are the choices of Augment. The zero value balances the classes within ten minutes.
type AugmentOptions struct {
	// PerClass is the number of rows that each class is brought up to. The default is that of the largest class.
	PerClass int
	// Model is the generator. It may have been trained on other data with the same classes. The default is to train one.
	Model *Model
	// Holdout is real data that the generator never trained on, for the Trial. The default is the rows that it held out.
	Holdout *dataset.Dataset
	// Difficulty is the part of each class to draw from.
	Difficulty Band

	// Time bounds the call, from Started or else from now. With a Model, the default is no bound.
	Time    time.Duration
	Started time.Time
	// Steps, in place of Time, is how long to train. The result then depends on the data and options alone.
	Steps int
	Seed  uint64

	// TrainProgress, if set, is called after every step of training, and Progress is told of the other stages.
	TrainProgress func(TrainProgress)
	Progress      func(stage, units string, done, total int)
}

// An Augmentation holds new rows, and an account of them. It marshals to the JSON of `hsdiff augment`.
type Augmentation struct {
	// Added holds the synthetic rows, one class after another. dataset.Join or dataset.Extend puts them after the real ones.
	Added *dataset.Dataset `json:"-"`
	// Model is the generator. It is nil if none was given and there was nothing to add.
	Model *Model `json:"-"`

	PerClass int              `json:"per_class"`
	Classes  []AugmentedClass `json:"classes"`
	// Trial is nil if there was nothing to add, or no row to test on.
	Trial *Trial `json:"trial"`
	// Notes say what fell short, and why.
	Notes []string `json:"notes"`
}

// AugmentedClass counts the rows of one class.
type AugmentedClass struct {
	Label string `json:"label"`
	Real  int    `json:"real"`
	Added int    `json:"added"`
	// Short is the number of rows that the class still lacks.
	Short int `json:"short"`
	// Samples are dropped as near-copies of real rows, for lying deeper in another class than held-out real rows
	// do, or for missing the difficulty that was asked.
	Copies       int `json:"dropped_copies"`
	InOtherClass int `json:"dropped_in_other_class"`
	OutOfBand    int `json:"dropped_out_of_band"`
}

// Validate reports what Augment would refuse in the options, so that a caller can know before loading data.
func (o AugmentOptions) Validate() error {
	switch {
	case o.PerClass < 0:
		return badinput.Errorf("--per-class must be positive")
	case o.Model != nil && o.Steps > 0:
		return badinput.Errorf("the model is trained already: give --model or --steps, not both")
	}
	return cmp.Or(o.Difficulty.validate(), TrainOptions{Time: o.Time, Steps: o.Steps}.Validate())
}

// Augment makes rows that bring every class of the data up to one size. It drops the samples that would mislead a
// classifier and draws others, a bounded number of times, and then tries whether a simple classifier gains.
func Augment(ctx context.Context, data *dataset.Dataset, opts AugmentOptions) (*Augmentation, error) {
	if opts.Started.IsZero() {
		opts.Started = time.Now()
	}
	if opts.Model == nil && opts.Steps == 0 {
		opts.Time = cmp.Or(opts.Time, defaultTrainTime)
	}
	if err := cmp.Or(opts.Validate(), checkAugmentable(data, opts.PerClass)); err != nil {
		return nil, err
	}
	a := &augmenter{ctx: ctx, data: data, opts: opts, model: opts.Model, counts: data.Counts()}
	a.target = cmp.Or(opts.PerClass, slices.Max(a.counts))
	if err := cmp.Or(a.matchModel(), a.matchHoldout()); err != nil {
		return nil, err
	}
	if slices.Min(a.counts) >= a.target {
		result := a.result(a.newHarvest())
		result.note("every class has %d rows or more, so none was added: give a larger --per-class", a.target)
		return result, nil
	}
	if err := a.prepare(); err != nil {
		return nil, err
	}
	harvest, err := a.fill("drawing", rowset.All(data.Len()))
	if err != nil {
		return nil, err
	}
	result := a.result(harvest)
	return result, a.try(result, harvest)
}

func checkAugmentable(data *dataset.Dataset, perClass int) error {
	isMarked := func(e dataset.Extra) bool { return e.Name == dataset.Synthetic && slices.Contains(e.Bools, true) }
	switch err := checkTrainable(data); {
	case err != nil:
		return err
	case len(data.Classes) == 0:
		return badinput.Errorf("the data has no labels: say where they are with --labels, or use train and sample")
	case slices.ContainsFunc(data.Extras, isMarked):
		return badinput.Errorf("the data holds synthetic rows already: give the data that it was made from")
	case len(data.Classes) == data.Len():
		return badinput.Errorf("every row has a label of its own, so nothing shows how a class varies: choose other --labels")
	}
	perClass = cmp.Or(perClass, slices.Max(data.Counts()))
	if most := maxAugmentedValues / data.Dim / len(data.Classes); perClass > most {
		return badinput.Errorf("%d classes of %d rows are too many to hold: give a --per-class of at most %d", len(data.Classes), perClass, most)
	}
	return nil
}

// augmenter is the state of one call of Augment.
type augmenter struct {
	ctx    context.Context
	opts   AugmentOptions
	data   *dataset.Dataset
	counts []int
	target int

	model *Model
	// modelClass holds the model's index of each class of the data.
	modelClass []int
	// heldOut lists the rows of the data that the model is known not to have trained on.
	heldOut []int
	// holdout is that of the options, with the data's classes.
	holdout *dataset.Dataset
	// features holds the data's rows in the space where samples are judged.
	features *dataset.Dataset
}

// matchModel finds the data's classes in the given model.
func (a *augmenter) matchModel() (err error) {
	if a.model == nil {
		a.modelClass = rowset.All(len(a.counts))
		return nil
	}
	layout := a.model.record.Layout
	if !sameShape(layout, a.data.Layout) {
		return badinput.Errorf("the data holds %s, and the model makes %s: give a model of such data, or none", rowShape(a.data.Layout), rowShape(layout))
	}
	a.modelClass = placesOf(a.data.Classes, layout.Classes)
	for class, place := range a.modelClass {
		if place < 0 && a.counts[class] < a.target {
			return badinput.Errorf("the model has no class %q: give a model of these classes, or none", a.data.Classes[class])
		}
	}
	_, a.heldOut, _ = a.model.Split(a.data) // of other data, it may have seen any row
	return nil
}

// placesOf returns where each name is among the known ones, or −1.
func placesOf(names, known []string) []int {
	index, places := make(map[string]int, len(known)), make([]int, len(names))
	for i, name := range known {
		index[name] = i + 1
	}
	for i, name := range names {
		places[i] = index[name] - 1
	}
	return places
}

// prepare trains a model if none was given, and finds the features of the real rows.
func (a *augmenter) prepare() (err error) {
	if a.model == nil {
		opts := TrainOptions{
			Time: shareOf(a.opts.Time, trainingShare), Started: a.opts.Started, Steps: a.opts.Steps, Seed: a.opts.Seed, Progress: a.opts.TrainProgress,
		}
		sums := rowset.Sums(a.data)
		if a.heldOut = rowset.HeldOut(a.data, sums, opts.Seed); a.holdout == nil {
			a.heldOut = rowset.WithEveryClass(a.heldOut, a.data, sums, opts.Seed)
		}
		a.model = fitModel(a.data, sums, a.heldOut, opts)
		if err := a.model.train(a.ctx, a.data, opts, nil); err != nil {
			return err
		}
	}
	a.features, err = a.featuresOf(a.data, "embedding real images")
	return err
}

func (a *augmenter) featuresOf(data *dataset.Dataset, stage string) (*dataset.Dataset, error) {
	if !data.IsImages() {
		return data, nil
	}
	return a.model.Extractor().Embed(a.ctx, data, EmbedOptions{Progress: func(done, total int) { a.progress(stage, "images", done, total) }})
}

func (a *augmenter) progress(stage, units string, done, total int) {
	if a.opts.Progress != nil {
		a.opts.Progress(stage, units, done, total)
	}
}

// overruns reports whether a timed run would be beyond this share of its time after so much more.
func (a *augmenter) overruns(share float64, more time.Duration) bool {
	const grace = time.Second
	return a.opts.Time > 0 && time.Since(a.opts.Started)+more > shareOf(a.opts.Time, share)+grace
}

func (a *augmenter) result(h *harvest) *Augmentation {
	result := &Augmentation{Added: concat(a.data.Layout, h.rows), Model: a.model, PerClass: a.target, Classes: h.classes, Notes: []string{}}
	short := slices.DeleteFunc(slices.Clone(h.classes), func(c AugmentedClass) bool { return c.Short == 0 })
	switch {
	case len(short) == 0:
	case h.late:
		result.note("the time ran out with %d of the %d classes short of %d rows: give more --time", len(short), len(h.classes), a.target)
	default:
		result.note("%d of the %d classes, such as %q, are short of %d rows, since nearly all their samples were dropped",
			len(short), len(h.classes), short[0].Label, a.target)
	}
	return result
}

func (a *Augmentation) note(format string, args ...any) {
	a.Notes = append(a.Notes, fmt.Sprintf(format, args...))
}
