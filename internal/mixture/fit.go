package mixture

import (
	"math/rand/v2"
	"slices"

	"github.com/hyperspherediff/hsdiff/internal/parallel"
)

const (
	// MaxRows is the most rows worth giving to Fit.
	MaxRows = 1 << 15
	// A layer starts with at most maxSeeds components, and is fitted to at most rowsPerSeed rows for each.
	maxSeeds, rowsPerSeed = 1024, 64
	// Fewer rows can neither place nor judge a mixture, and more classes would make a table of their weights.
	minRows, maxClasses = 30, 256
	// A layer must gain this many nats a row on the held-out rows, and if one of this size does not, finer ones are not tried.
	leastGain, tellingSize = 0.005, 64
	// iterations is the number of steps of expectation maximisation for a layer.
	iterations = 10
	// Data is sharp if a blur of this share of its scale, which is about what a network resolves, costs this many nats
	// for each dimension of the sphere.
	networkBlur, sharpLoss = 0.1, 0.1
	// sameGap is the 1 − cosine up to which two rows are the same but for rounding.
	sameGap = 1e-14
)

// Row is a unit vector and its class.
type Row struct {
	Direction []float64
	Class     int
}

// Data is what a mixture is fitted to.
type Data struct {
	// Trained places the components, and should be in random order. HeldOut weighs the layers.
	Trained, HeldOut []Row
	Classes          int
	// Scale is the root mean variance of a coordinate within a class.
	Scale float64
}

// Fit returns a mixture for data that is sharp, and otherwise none. It fits ever finer layers until they stop gaining
// on the held-out rows or hurry says so for good, and blends them with the weights that suit those rows best.
func Fit(data Data, random *rand.Rand, hurry func() bool) Parameters {
	if min(len(data.Trained), len(data.HeldOut)) < minRows || data.Classes > maxClasses {
		return Parameters{}
	}
	leastGap := typicalGap(data.Trained) / 8
	b := newBlend(data)
	sharp := func(degree float64) bool {
		return b.beats(b.blurred(networkBlur*data.Scale), degree*sharpLoss*float64(len(data.Trained[0].Direction)-1), degree*3)
	}
	for _, size := range layerSizes(len(data.Trained)) {
		if size > 4*tellingSize && !sharp(0.25) { // the largest layers take most of the time
			break
		}
		rows := data.Trained[:min(len(data.Trained), max(size, 16)*rowsPerSeed)]
		l := seedLayer(rows, size, data.Classes, leastGap, random)
		for i := 0; i < iterations && len(l.kappas) > 0 && !hurry(); i++ {
			l = l.improve(rows, leastGap)
		}
		if hurry() { // its centres may still be the rows that seeded it
			break
		}
		// Each new share flatters the held-out rows by about a nat (Akaike 1974), and half of them end at zero.
		chance := float64(len(multiples)) / float64(len(data.HeldOut))
		if trial := b.with(l).with(l.bridges()); trial.beats(b, max(leastGain, chance), 1) {
			b = trial
		} else if size >= tellingSize {
			break
		}
	}
	if !sharp(1) {
		return Parameters{}
	}
	return b.parameters()
}

// layerSizes rises fourfold to the most that the rows can fill. That comes twice, since two fits err in different ways.
func layerSizes(rows int) []int {
	sizes := []int{min(maxSeeds, rows/3)}
	for size := sizes[0]; size > 0; size /= 4 {
		sizes = append(sizes, size)
	}
	slices.Reverse(sizes)
	return sizes
}

// typicalGap returns the median of 1 − cosine from a row to the nearest that differs from it.
func typicalGap(rows []Row) float64 {
	gaps := slices.Repeat([]float64{2}, min(len(rows), 500))
	parallel.For(parallel.Workers(), len(gaps), func(_, i int) {
		for _, other := range rows {
			if gap := 1 - dot(rows[i].Direction, other.Direction); gap < gaps[i] && gap > sameGap {
				gaps[i] = gap
			}
		}
	})
	slices.Sort(gaps)
	return gaps[len(gaps)/2]
}
