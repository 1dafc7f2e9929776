package metrics

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/hyperspherediff/hsdiff/dataset"
)

// A measure gives one value for a row, or NaN where it does not apply. Most figures are the mean of one.
type measure func(*Row) float64

func isPrecise(r *Row) float64 { return indicator(r.balls > 0) }
func density(r *Row) float64   { return float64(r.balls) / ballNeighbours }
func isCopy(r *Row) float64    { return indicator(r.Copy) }
func isRepeat(r *Row) float64  { return r.repeat }
func isCorrect(r *Row) float64 { return r.correct }
func cosine(r *Row) float64    { return r.Cosine }
func length(r *Row) float64    { return r.length }

func isOutside(r *Row) float64  { return ifInCones(r, indicator(r.SubCone == SubCones)) }
func isBeyond95(r *Row) float64 { return ifInCones(r, indicator(r.beyond95)) }
func isMiddling(r *Row) float64 {
	return ifInCones(r, indicator(r.SubCone > 0 && r.SubCone < SubCones-1))
}

// ease is the weight of HDS: 1, 0.75, 0.5, 0.25 and 0 from the innermost sub-cone, and 0 outside.
func ease(r *Row) float64 { return ifInCones(r, max(0, 1-float64(r.SubCone)/(SubCones-1))) }

func ifInCones(r *Row, value float64) float64 {
	if math.IsNaN(r.Cosine) {
		return math.NaN()
	}
	return value
}

func indicator(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// known returns the values that are not NaN.
func known(n int, value func(i int) float64) []float64 {
	values := make([]float64, 0, n)
	for i := range n {
		if v := value(i); !math.IsNaN(v) {
			values = append(values, v)
		}
	}
	return values
}

// meanOf is NaN for no rows.
func meanOf(v view, value func(row int) float64) float64 {
	return stat.Mean(known(v.len(), func(i int) float64 { return value(v.rows[i]) }), nil)
}

// score fills in the figures, overall and for each class. whole is the real data before any split.
func (c *comparison) score(everySample *spread, whole *dataset.Dataset) {
	generated, holdout := c.generated, c.holdout
	c.realFit = lazyFit(c.reals)
	var tasks []func() // the longest first
	if split := whole.Len() > c.reals.len(); split || everySample != generated.matched {
		fit := c.realFit
		if split {
			fit = lazyFit(shuffled(whole, realShuffle))
		}
		tasks = append(tasks, func() { c.AllRows = c.sized(generated, everySample, generated.all, c.reals, fit) })
	} else {
		defer func() { c.AllRows = c.Generated.Sized }()
	}
	tasks = append(tasks,
		func() { c.Holdout = c.scores(holdout, holdout.all, holdout.matched.members, c.reals, c.realFit) },
		func() {
			c.Generated = c.scores(generated, generated.all, generated.matched.members, c.reals, c.realFit)
		})
	if len(c.Classes) > 1 {
		tasks = append(tasks, c.classTasks()...)
	}
	each(len(tasks), func(i int) {
		if c.ctx.Err() == nil {
			tasks[i]()
		}
	})
	if len(c.Classes) == 1 {
		c.Classes[0].Generated, c.Classes[0].Holdout = c.Generated, c.Holdout
	}
	c.averageCones(&c.Generated, func(class *Class) *Scores { return &class.Generated })
	c.averageCones(&c.Holdout, func(class *Class) *Scores { return &class.Holdout })
}

func (c *comparison) classTasks() (tasks []func()) {
	generated, holdout := c.generated, c.holdout
	reals, samples, heldOut := c.reals.byClass(), generated.all.byClass(), holdout.all.byClass()
	for i := range c.Classes {
		tasks = append(tasks, func() {
			fit, size := lazyFit(reals[i]), min(samples[i].len(), heldOut[i].len())
			c.Classes[i].Generated = c.scores(generated, samples[i], samples[i].slice(0, size), reals[i], fit)
			c.Classes[i].Holdout = c.scores(holdout, heldOut[i], heldOut[i].slice(0, size), reals[i], fit)
		})
	}
	return tasks
}

// averageCones gives every class the same weight in the figures that the paper defines so.
func (c *comparison) averageCones(overall *Scores, of func(*Class) *Scores) {
	average := func(figure func(*Scores) Figure) Figure {
		return Figure(stat.Mean(known(len(c.Classes), func(i int) float64 { return float64(figure(of(&c.Classes[i]))) }), nil))
	}
	overall.HCR = average(func(s *Scores) Figure { return s.HCR })
	overall.HCR95 = average(func(s *Scores) Figure { return s.HCR95 })
	overall.HDS = average(func(s *Scores) Figure { return s.HDS })
}

// scores measures some rows of a set against some real rows. matched is the part of them that the Sized figures take.
func (c *comparison) scores(set *scored, rows, matched, reals view, fit func() gaussian) Scores {
	values := func(m measure) []float64 {
		return known(rows.len(), func(i int) float64 { return m(&set.rows[rows.rows[i]]) })
	}
	mean := func(m measure) Figure { return Figure(stat.Mean(values(m), nil)) }
	deviation := func(m measure) Figure { return Figure(stat.PopStdDev(values(m), nil)) }
	distance, spread := kid(reals, rows)
	return Scores{
		Rows:  rows.len(),
		Sized: c.sized(set, set.matched, matched, reals, fit),
		KID:   Figure(distance), KIDSpread: Figure(spread),
		Precision: mean(isPrecise), Density: mean(density),
		HCR: mean(isOutside), HCR95: mean(isBeyond95), HDS: mean(ease),
		Accuracy:   mean(isCorrect),
		MeanCosine: mean(cosine), CosineSpread: deviation(cosine),
		MeanLength: mean(length), LengthSpread: deviation(length),
		Copies: mean(isCopy),
	}
}

func (c *comparison) sized(set *scored, sp *spread, rows, reals view, fit func() gaussian) Sized {
	return Sized{
		Frechet:  Figure(fitGaussian(rows).frechet(fit())),
		Recall:   Figure(sp.recall(reals)),
		Coverage: Figure(sp.coverage(reals)),
		Repeats: Figure(meanOf(rows, func(row int) float64 {
			if sp.radius[row] == nowhere {
				return math.NaN()
			}
			return c.isRepeat(set, sp, row)
		})),
	}
}
