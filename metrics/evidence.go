package metrics

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// surprise is the least −log p at which one overall test speaks. The bound on p is loose, so that a dozen tests
// together raise a false alarm on fewer than one run in a hundred. Tests of single classes add log(classes).
const surprise = 6

// moments sums the values of a measure, which must lie between 0 and 1.
type moments struct{ n, sum, squares float64 }

func (m moments) plus(o moments) moments {
	return moments{m.n + o.n, m.sum + o.sum, m.squares + o.squares}
}

func (m moments) mean() float64 { return m.sum / m.n }

func valuesByClass(rows []Row, classes int, of measure) [][]float64 {
	all := make([][]float64, classes)
	for i := range rows {
		if value := of(&rows[i]); !math.IsNaN(value) {
			all[rows[i].Class] = append(all[rows[i].Class], value)
		}
	}
	return all
}

func momentsByClass(rows []Row, classes int, of measure) []moments {
	all := make([]moments, classes)
	for class, values := range valuesByClass(rows, classes, of) {
		all[class] = moments{float64(len(values)), floats.Sum(values), floats.Dot(values, values)}
	}
	return all
}

func pooled(byClass []moments) (total moments) {
	for _, m := range byClass {
		total = total.plus(m)
	}
	return total
}

// A contrast is a permutation test of whether samples score higher than real rows, summed over strata.
type contrast struct {
	// excess is the samples' sum less what it would be on average if the two groups were dealt out afresh,
	// and variance is its variance under such dealing.
	excess, variance float64
	weight           float64
}

func (c contrast) with(samples, reals moments) contrast {
	if samples.n == 0 || reals.n == 0 {
		return c
	}
	both := samples.plus(reals)
	weight := samples.n * reals.n / both.n
	return contrast{
		c.excess + samples.sum - samples.n*both.mean(),
		c.variance + weight*max(0, both.squares-both.sum*both.mean())/(both.n-1),
		c.weight + weight,
	}
}

// difference is between the means of samples and of real rows.
func (c contrast) difference() float64 { return c.excess / c.weight }

// surprise is a lower bound on −log p by Bernstein's inequality, which, unlike a z-test, holds for rare events and few rows.
func (c contrast) surprise() float64 {
	if !(c.excess > 0) {
		return 0
	}
	return c.excess * c.excess / (2 * (c.variance + c.excess/3))
}

// rankSurprise is z²/2 of Mann and Whitney's test that samples score higher. Ties count against it. It sorts reals.
func rankSurprise(samples, reals []float64) float64 {
	slices.Sort(reals)
	n, m := float64(len(samples)), float64(len(reals))
	excess := -n * m / 2
	for _, value := range samples {
		below, _ := slices.BinarySearch(reals, value)
		excess += float64(below)
	}
	if excess <= 0 {
		return 0
	}
	return 6 * excess * excess / (n * m * (n + m + 1))
}

// A test asks whether a measure is higher among the samples than among real rows.
type test struct {
	measure measure
	// least is the smallest difference worth telling. It is doubled for a single class.
	least float64
	// peers are real rows that add their evidence to that of the held-out rows, which must still agree.
	peers []Row
	// rank, if set, is what the measure is a coarse form of. Ranking by it can prove a small class at fault.
	rank measure
	// anyClass compares the sets as wholes even where their shares of the classes differ.
	anyClass bool
}

// An outcome says whether a test spoke for all the samples and, if not, for which classes.
type outcome struct {
	overall bool
	classes []int
	// samples and heldOut are the means of the measure where it spoke.
	samples, heldOut float64
}

func (c *comparison) run(t test) outcome {
	classes := len(c.Classes)
	samples := momentsByClass(c.generated.rows, classes, t.measure)
	heldOut := momentsByClass(c.holdout.rows, classes, t.measure)
	peers := momentsByClass(t.peers, classes, t.measure)
	agrees := func(direct contrast, least float64) bool {
		return direct.difference() >= least && direct.excess > math.Sqrt(direct.variance)
	}

	var direct, supported contrast
	if c.byClass && !t.anyClass {
		for i := range samples {
			direct, supported = direct.with(samples[i], heldOut[i]), supported.with(samples[i], heldOut[i].plus(peers[i]))
		}
	} else {
		direct = direct.with(pooled(samples), pooled(heldOut))
		supported = supported.with(pooled(samples), pooled(heldOut).plus(pooled(peers)))
	}
	if agrees(direct, t.least) && supported.surprise() > surprise {
		return outcome{overall: true, samples: pooled(samples).mean(), heldOut: pooled(heldOut).mean()}
	}

	var found outcome
	var inSamples, inHeldOut moments
	byRank := make([]float64, classes)
	if t.rank != nil {
		reals := valuesByClass(slices.Concat(c.holdout.rows, t.peers), classes, t.rank)
		for i, values := range valuesByClass(c.generated.rows, classes, t.rank) {
			byRank[i] = rankSurprise(values, reals[i])
		}
	}
	for i := range samples {
		direct, supported = contrast{}.with(samples[i], heldOut[i]), contrast{}.with(samples[i], heldOut[i].plus(peers[i]))
		if agrees(direct, 2*t.least) && max(supported.surprise(), byRank[i]) > surprise+math.Log(float64(classes)) {
			found.classes = append(found.classes, i)
			inSamples, inHeldOut = inSamples.plus(samples[i]), inHeldOut.plus(heldOut[i])
		}
	}
	found.samples, found.heldOut = inSamples.mean(), inHeldOut.mean()
	return found
}
