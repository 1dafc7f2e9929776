package metrics

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// judgeInvented stands in for the tests that need real rows of the samples' own classes.
// trainedFeatures says that the features come from an extractor that was trained on the real classes.
func (c *comparison) judgeInvented(trainedFeatures bool) {
	got, want := &c.Invented.Generated, &c.Invented.Real
	for _, class := range got.Classes {
		c.UnknownClasses = append(c.UnknownClasses, class.Label)
	}
	c.judgeLengths()
	c.judgeLookalikes()
	c.uncalibrated("frechet", "kid", "recall", "coverage")
	if c.Invented.HeldOut {
		c.judgePrecision()
		c.note("Fréchet distance, KID, recall and coverage change with the number of classes in a set, so they are not judged.")
	} else {
		c.uncalibrated("precision", "density")
		c.note("The held-out rows are of real classes, so they lie nearer to the real rows than any new class could. " +
			"To judge how real the samples look, give rows of other real classes as the held-out data.")
	}
	if trainedFeatures && !c.Invented.HeldOut {
		c.uncalibrated("consistency", "separation", "max_cosine", "nearest_real", "max_nearest_real")
		c.note("The extractor was trained on the real classes, which makes them tighter and farther apart than any others. " +
			"Those held-out classes, or an extractor trained elsewhere, would also calibrate consistency and separation.")
		return
	}

	const leastConsistency, leastSeparation = 0.05, 0.1
	tell := func(fault Fault, figure string, got, want Figure, words string) {
		c.find(fault, figure, nil, "Invented classes %s (%s %.2f; real classes: %.2f).", words, figure, got, want)
	}
	switch samples, reals := got.values(consistency), want.values(consistency); {
	case exceeds(reals, samples, leastConsistency):
		tell(Inconsistent, "consistency", got.Consistency, want.Consistency, "vary more than real ones")
	case exceeds(samples, reals, leastConsistency):
		tell(LowVariety, "consistency", got.Consistency, want.Consistency, "vary less than real ones")
	}
	if exceeds(want.separations, got.separations, leastSeparation) {
		tell(Crowded, "separation", got.Separation, want.Separation, "lie closer together than real ones")
	}
}

// exceeds reports whether the first values are higher than the second, by at least so much and beyond chance.
func exceeds(high, low []float64, least float64) bool {
	return stat.Mean(high, nil)-stat.Mean(low, nil) >= least && rankSurprise(high, slices.Clone(low)) > surprise
}

// judgeLookalikes names every lookalike, since one is enough to show a real person. They are a fault if there are
// more than among real classes.
func (c *comparison) judgeLookalikes() {
	got, want := &c.Invented.Generated, &c.Invented.Real
	var labels []string
	for _, class := range got.Classes {
		if class.Lookalike {
			labels = append(labels, class.Label)
		}
	}
	if labels == nil {
		return
	}
	sum := func(s *Identities) moments {
		count := floats.Sum(s.values(isLookalike))
		return moments{float64(s.Count), count, count}
	}
	const format = "%s could pass for %s (%s of those invented; real classes: %s). If the samples are meant to be of real classes, their labels do not match."
	args := []any{
		capitalise(nameClasses(labels)), plural(len(labels), "a real class", "real classes"), percent(float64(got.Lookalikes)), percent(float64(want.Lookalikes)),
	}
	const least, glaring = 0.02, 0.1 // a test cannot speak for a few classes, and need not where no real one is a lookalike
	excess := float64(got.Lookalikes - want.Lookalikes)
	proven := excess >= least && (contrast{}).with(sum(got), sum(want)).surprise() > surprise
	if !proven && (excess < glaring || want.Lookalikes > 0) {
		c.note(format, args...)
		return
	}
	c.find(Lookalike, "lookalikes", nil, format, args...)
	c.Findings[len(c.Findings)-1].Classes = labels
}
