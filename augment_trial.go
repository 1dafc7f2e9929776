package hsdiff

import (
	"fmt"
	"math"
	"slices"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
	"github.com/hyperspherediff/hsdiff/internal/linear"
	"github.com/hyperspherediff/hsdiff/internal/rowset"
)

// ClassifierScores are a classifier's BalancedAccuracy and MacroF1, from 0 to 1.
type ClassifierScores = linear.Scores

// A Trial scores softmax regression, on vectors or on the features of images, with rows that the generator never saw.
type Trial struct {
	// Rows and Classes count what it was scored on.
	Rows    int `json:"rows"`
	Classes int `json:"classes"`
	// It was trained on the Real rows, on those with every class Weighted the same, and on the Augmented rows.
	Real      ClassifierScores `json:"real"`
	Weighted  ClassifierScores `json:"weighted"`
	Augmented ClassifierScores `json:"augmented"`
	// Chance is two standard deviations of the difference in balanced accuracy between Real and Augmented.
	Chance float64 `json:"chance"`
	// Verdict is "gained" or "lost" if that difference is larger, and otherwise "unclear".
	Verdict string `json:"verdict"`
}

// matchHoldout gives the held-out data the classes of the real data.
func (a *augmenter) matchHoldout() error {
	given := a.opts.Holdout
	if given == nil {
		return nil
	}
	switch err := given.Validate(); {
	case err != nil:
		return fmt.Errorf("the held-out data: %w", err)
	case !sameShape(given.Layout, a.data.Layout):
		return badinput.Errorf("the held-out data holds %s, and the real data %s: give the same kind of rows in both", rowShape(given.Layout), rowShape(a.data.Layout))
	case len(given.Labels) == 0:
		return badinput.Errorf("the held-out data has no labels: say where they are with --holdout-labels")
	}
	places, labels := placesOf(given.Classes, a.data.Classes), make([]int32, given.Len())
	for row, class := range given.Labels {
		if labels[row] = int32(places[class]); labels[row] < 0 {
			return badinput.Errorf("the held-out data has the class %q, and the real data does not: check --holdout-labels, or take those rows out", given.Classes[class])
		}
	}
	known := slices.Sorted(slices.Values(rowset.Sums(a.data)))
	unseen := slices.DeleteFunc(rowset.Sums(given), func(sum uint32) bool { _, seen := slices.BinarySearch(known, sum); return seen })
	if 2*len(unseen) < given.Len() {
		return badinput.Errorf("%d of the %d held-out rows are also in the real data: hold out only rows that it lacks", given.Len()-len(unseen), given.Len())
	}
	a.holdout = &dataset.Dataset{Layout: a.data.Layout, Vectors: given.Vectors, Pixels: given.Pixels, Labels: labels}
	return nil
}

// try adds the Trial to the result, or else a note on why there is none.
func (a *augmenter) try(result *Augmentation, h *harvest) (err error) {
	reals, test := a.features, a.features.Select(a.heldOut)
	if a.holdout != nil {
		if test, err = a.featuresOf(a.holdout, "embedding held-out images"); err != nil {
			return err
		}
	}
	tested, helped, missing := test.Counts(), 0, 0
	for class, c := range result.Classes {
		helped += min(c.Added, 1)
		missing += min(c.Added, 1) * (1 - min(tested[class], 1))
	}
	switch {
	case helped == 0 || len(tested) < 2:
		return nil
	case missing == helped:
		result.note("no class that got new rows has any that the generator is known not to have seen, so no classifier was tried: give --holdout")
		return nil
	case missing > 0:
		result.note("%d of the classes that got new rows have none held out, so the classifier's scores miss what they gained: give --holdout", missing)
	}
	if a.holdout == nil {
		trained := rowset.Others(a.heldOut, a.data.Len())
		if reals = reals.Select(trained); h.placed { // the samples must owe nothing to the rows that test them
			if h, err = a.fill("drawing for the trial", trained); err != nil {
				return err
			}
		}
	}
	var predicted [3][]int32
	for i, rows := range []*dataset.Dataset{reals, reals, concat(reals.Layout, append([]dataset.Dataset{*reals}, h.features...))} {
		if a.overruns(1, 0) {
			result.note("the time ran out before a classifier was tried: give more --time")
			return nil
		}
		a.progress("trying a classifier", "fits", i, len(predicted))
		classifier, err := linear.Fit(a.ctx, rows, i == 1, a.opts.Seed)
		if err != nil {
			return err
		}
		predicted[i] = classifier.Predict(test)
	}
	t := &Trial{
		Rows: test.Len(), Classes: len(slices.DeleteFunc(tested, func(rows int) bool { return rows == 0 })),
		Real: linear.Score(test.Labels, predicted[0]), Weighted: linear.Score(test.Labels, predicted[1]), Augmented: linear.Score(test.Labels, predicted[2]),
		Chance: 2 * linear.ChanceDifference(test.Labels, predicted[0], predicted[2]), Verdict: "lost",
	}
	switch gain := t.Augmented.BalancedAccuracy - t.Real.BalancedAccuracy; {
	case math.Abs(gain) <= t.Chance:
		t.Verdict = "unclear"
	case gain > 0:
		t.Verdict = "gained"
	}
	result.Trial = t
	return nil
}
