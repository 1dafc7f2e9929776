package study

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hyperspherediff/hsdiff/metrics"
)

// An Estimate is one figure of one arm.
type Estimate struct {
	// Mean and Spread, the standard deviation, are over the seeds that gave the figure. One seed gives no spread.
	Mean   metrics.Figure `json:"mean"`
	Spread metrics.Figure `json:"spread"`
	// Values holds the figure of each seed, which is NaN if the run failed.
	Values []metrics.Figure `json:"values"`
	// FromReal is this figure less that of the held-out real rows.
	FromReal Difference `json:"from_real"`
}

// A Difference compares one figure of two arms seed by seed, since arms of one seed share their split and extractor.
type Difference struct {
	Mean metrics.Figure `json:"mean"`
	// Margin is half the 95% confidence interval of a paired t-test. It is NaN with fewer than two seeds.
	// It is at least 1% of a distance, or 0.001 of another figure: arms that share their random numbers can differ
	// steadily by amounts that mean nothing.
	Margin metrics.Figure `json:"margin"`
	// BeyondNoise says that the interval leaves out zero.
	BeyondNoise bool `json:"beyond_noise"`
}

var (
	// counted lists the figures that are shares of the samples, and so move in steps of one sample.
	counted = []string{"precision", "hcr", "hcr95", "hds", "accuracy", "copies"}
	// distances lists the figures whose scale depends on the features.
	distances = []string{"frechet", "frechet_all", "kid"}
)

func estimate(key string, runs []run) Estimate {
	var e Estimate
	var known []float64
	for _, r := range runs {
		value, ok := r.Figures[key]
		if ok {
			known = append(known, value)
		} else {
			value = math.NaN()
		}
		e.Values = append(e.Values, metrics.Figure(value))
	}
	mean, spread := meanAndSpread(known)
	e.Mean, e.Spread = metrics.Figure(mean), metrics.Figure(spread)
	return e
}

func meanAndSpread(values []float64) (mean, spread float64) {
	if len(values) < 2 {
		return stat.Mean(values, nil), math.NaN()
	}
	return stat.MeanStdDev(values, nil)
}

func difference(key string, a, b []run) Difference {
	var gaps []float64
	var step, size float64
	for seed := range a {
		x, hasX := a[seed].Figures[key]
		y, hasY := b[seed].Figures[key]
		if hasX && hasY {
			gaps, step, size = append(gaps, x-y), 1/float64(a[seed].Basis.Samples), size+math.Abs(y)
		}
	}
	mean, spread := meanAndSpread(gaps)
	if len(gaps) < 2 {
		return Difference{Mean: metrics.Figure(mean), Margin: metrics.Figure(math.NaN())}
	}
	if slices.Contains(counted, key) {
		spread = max(spread, step) // a few seeds can differ by the same few samples by chance
	}
	n := float64(len(gaps))
	least := 0.001
	if slices.Contains(distances, key) {
		least = 0.01 * size / n
	}
	margin := max(least, distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975)*spread/math.Sqrt(n))
	return Difference{metrics.Figure(mean), metrics.Figure(margin), math.Abs(mean) > margin}
}
