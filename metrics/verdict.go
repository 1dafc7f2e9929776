package metrics

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// A Fault is a way in which samples can differ from real rows.
type Fault string

// The faults, in the order in which findings are given.
const (
	Copied       Fault = "copied"
	Repeated     Fault = "repeated"
	Unrealistic  Fault = "unrealistic"
	Mislabelled  Fault = "mislabelled"
	TooEasy      Fault = "too_easy"
	TooHard      Fault = "too_hard"
	TooEven      Fault = "too_even"
	WrongLength  Fault = "wrong_length"
	LowVariety   Fault = "low_variety"
	Shifted      Fault = "shifted"
	MissingClass Fault = "missing_class"
	UnknownClass Fault = "unknown_class"
	// Only invented classes can have these.
	Lookalike    Fault = "lookalike"
	Inconsistent Fault = "inconsistent"
	Crowded      Fault = "crowded"
)

// A Finding is a fault that is both beyond sampling noise and large enough to matter.
type Finding struct {
	Fault Fault `json:"fault"`
	// Figure is the JSON key of the score that shows the fault, if one does.
	Figure string `json:"figure,omitempty"`
	// Text is one plain sentence.
	Text string `json:"text"`
	// Classes holds the labels at fault. It is empty if the finding is about all the samples.
	Classes []string `json:"classes,omitempty"`
}

// Summary gives the verdict in one sentence.
func (r *Result) Summary() string {
	switch len(r.Findings) {
	case 0:
		if r.Invented != nil {
			return "No fault found in those figures of the invented classes that real data calibrates."
		}
		return "No fault found: the samples score like held-out real rows."
	case 1:
		return "The samples differ from real data in one way."
	}
	return fmt.Sprintf("The samples differ from real data in %d ways.", len(r.Findings))
}

func opposite(m measure) measure { return func(r *Row) float64 { return 1 - m(r) } }

func (c *comparison) judge(trainedFeatures bool) {
	c.judgeShare(Copied, "copies", test{measure: isCopy, least: max(0.01, float64(c.Holdout.Copies)/2), peers: c.peers, anyClass: true},
		"copy a training row")
	c.judgeShare(Repeated, "repeats", test{measure: isRepeat, least: max(0.02, float64(c.Holdout.Repeats)/2), anyClass: true},
		"repeat another sample")
	if c.Invented != nil {
		c.judgeInvented(trainedFeatures)
		return
	}
	c.judgePrecision()
	c.judgeShare(Mislabelled, "accuracy", test{measure: opposite(isCorrect), least: 0.03}, "look more like another class than their own")
	c.judgeDifficulty()
	c.judgeLengths()
	c.judgeVariety()
	c.judgeFrechet()
	c.judgeClasses()
}

func (c *comparison) find(fault Fault, figure string, classes []int, format string, args ...any) {
	c.Findings = append(c.Findings, Finding{fault, figure, fmt.Sprintf(format, args...), c.labels(classes)})
}

func (c *comparison) labels(classes []int) []string {
	labels := []string{}
	for _, class := range classes {
		labels = append(labels, c.Classes[class].Label)
	}
	return labels
}

// judgeShare runs a test of a measure that is 0 or 1, and reports whether it found the fault.
func (c *comparison) judgeShare(fault Fault, figure string, t test, predicate string) bool {
	found := c.run(t)
	where := ""
	if found.classes != nil {
		where = " of " + nameClasses(c.labels(found.classes))
	} else if !found.overall {
		return false
	}
	c.find(fault, figure, found.classes, "%s of samples%s %s (held-out rows: %s).", percent(found.samples), where, predicate, percent(found.heldOut))
	return true
}

func (c *comparison) judgePrecision() {
	c.judgeShare(Unrealistic, "precision", test{measure: opposite(isPrecise), least: 0.05}, "lie far from any real row")
}

func (c *comparison) judgeDifficulty() {
	const least = 0.05
	tell := func(fault Fault, found outcome, samples, heldOut float64, words string) {
		subject := "Samples are"
		switch {
		case found.overall:
		case found.classes == nil:
			return
		default:
			subject = capitalise(nameClasses(c.labels(found.classes))) + plural(len(found.classes), " is", " are")
		}
		c.find(fault, "hds", found.classes, "%s %s (HDS %.2f; held-out rows: %.2f).", subject, words, samples, heldOut)
	}
	easy := c.run(test{measure: ease, rank: cosine, least: least, peers: c.peers})
	hard := c.run(test{measure: opposite(ease), rank: opposite(cosine), least: least, peers: c.peers})
	tell(TooEasy, easy, easy.samples, easy.heldOut, "too easy: nearer the class's mean than real rows")
	tell(TooHard, hard, 1-hard.samples, 1-hard.heldOut, "too hard: farther from the class's mean than real rows")
	if !hard.overall && hard.classes == nil {
		c.judgeShare(TooHard, "hcr95", test{measure: isBeyond95, least: least, peers: c.peers}, "lie outside the cone that holds 95% of their class")
	}
	c.judgeShare(TooEven, "mean_cosine", test{measure: isMiddling, least: 2 * least, peers: c.peers},
		"are of middling difficulty, which leaves too few easy and hard ones")
}

// judgeLengths counts the vectors beyond the real quartiles of length. The margin keeps rounding out of it for unit vectors.
func (c *comparison) judgeLengths() {
	const margin, least = 1.01, 0.1
	lengths := known(len(c.peers), func(i int) float64 { return c.peers[i].length })
	slices.Sort(lengths)
	low, high := stat.Quantile(0.25, stat.Empirical, lengths, nil)/margin, stat.Quantile(0.75, stat.Empirical, lengths, nil)*margin
	isLong := func(r *Row) float64 { return indicator(r.length > high) }
	isShort := func(r *Row) float64 { return indicator(r.length < low) }
	isUsual := func(r *Row) float64 { return 1 - isLong(r) - isShort(r) }
	judge := func(m measure, format string, args ...any) bool {
		return c.judgeShare(WrongLength, "mean_length", test{measure: m, least: least, peers: c.peers}, fmt.Sprintf(format, args...))
	}
	long, short := judge(isLong, "are vectors longer than %.3g", high), judge(isShort, "are vectors shorter than %.3g", low)
	if !long && !short {
		judge(isUsual, "keep to lengths between %.3g and %.3g", low, high)
	}
}

func (c *comparison) judgeVariety() {
	samples, heldOut := c.generated.matched, c.holdout.matched
	falls := func(got, want Figure, least float64, a, b tally) bool {
		drop := float64(want - got)
		// The jackknife sees no noise where nearly nothing is reached, so allow for two real rows either way.
		variance := a.variance(samples.members) + b.variance(heldOut.members) + 4/float64(c.RealRows*c.RealRows)
		return drop >= least*float64(want) && drop*drop > 2*surprise*variance
	}
	switch generated, holdout := &c.Generated, &c.Holdout; {
	case falls(generated.Recall, holdout.Recall, 0.15, samples.recalled, heldOut.recalled):
		c.find(LowVariety, "recall", nil, "Samples lack variety: they reach %s of real rows (recall; held-out rows: %s).",
			percent(float64(generated.Recall)), percent(float64(holdout.Recall)))
	case falls(generated.Coverage, holdout.Coverage, 0.1, samples.covered, heldOut.covered):
		c.find(LowVariety, "coverage", nil, "Samples miss parts of the data: %s of real rows have one nearby (coverage; held-out rows: %s).",
			percent(float64(generated.Coverage)), percent(float64(holdout.Coverage)))
	}
}

// judgeFrechet catches a wrong mean or covariance that the other tests miss. For equal laws the distance is a sum of
// squared normal errors, with a standard deviation under 2 tr Σ / rows; heavy tails add noise in proportion to it.
func (c *comparison) judgeFrechet() {
	const leastShare = 0.005 // of the real variance
	got, want, rows := float64(c.Generated.Frechet), float64(c.Holdout.Frechet), float64(c.MatchedRows)
	trace := c.realFit().trace
	noise := 12*trace*(1/rows+1/float64(c.RealRows)) + 4*want/math.Sqrt(rows)
	if got-want > noise+max(want/2, leastShare*trace) {
		c.find(Shifted, "frechet", nil, "The samples' mean or covariance is off (Fréchet distance %.3g; held-out rows: %.3g).", got, want)
	}
}

// judgeClasses lists every class that one side lacks. That is a fault unless chance explains it.
func (c *comparison) judgeClasses() {
	var missing, unlikely, unknown []int
	for i, class := range c.Classes {
		switch {
		case class.RealRows > 0 && class.Generated.Rows == 0:
			missing = append(missing, i)
			// Each real row of the class could as well have been a sample.
			surpriseOfNone := float64(class.RealRows) * math.Log1p(float64(c.Generated.Rows)/float64(c.RealRows))
			if surpriseOfNone > surprise+math.Log(float64(len(c.Classes))) {
				unlikely = append(unlikely, i)
			}
		case class.RealRows == 0 && class.Generated.Rows > 0:
			unknown = append(unknown, i)
		}
	}
	c.MissingClasses, c.UnknownClasses = c.labels(missing), c.labels(unknown)
	tell := func(fault Fault, classes []int, atFault bool, format string) {
		if atFault {
			c.find(fault, "", classes, format, nameClasses(c.labels(classes)))
		} else if classes != nil {
			c.note(format, nameClasses(c.labels(classes)))
		}
	}
	isUnknown := func(r *Row) float64 { return indicator(c.Classes[r.Class].RealRows == 0) }
	tell(MissingClass, missing, unlikely != nil, "There are no samples of %s.")
	tell(UnknownClass, unknown, c.run(test{measure: isUnknown, anyClass: true}).overall,
		"There are no real rows of %s, so those samples are left out of the cone figures and accuracy.")
}
