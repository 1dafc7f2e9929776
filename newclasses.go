package hsdiff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/axes"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
	"github.com/hyperspherediff/hsdiff/internal/seeded"
	"github.com/hyperspherediff/hsdiff/sphere"
)

const (
	maxNewClasses = 1_000_000
	minMaxCosine  = 0.01
	// usualNearness is the share of real classes that are no nearer to another than new ones may be by default.
	// The rest often include one person under two names.
	usualNearness = 0.95
)

// Placement is how far the invention of classes has come.
type Placement struct {
	Done, Total int
	// MaxCosine is the limit that all the classes so far meet. RealCosine is what the real classes suggest for it.
	MaxCosine, RealCosine float64
}

// checkNewClasses refuses new classes that the model cannot give.
func (m *Model) checkNewClasses(opts SampleOptions) error {
	switch {
	case opts.NewClasses < 0 || opts.NewClasses > maxNewClasses:
		return badinput.Errorf("--new-classes %d is out of range: give 1 to %d", opts.NewClasses, maxNewClasses)
	case opts.NewClasses == 0 && opts.MaxCosine != 0:
		return badinput.Errorf("--max-cosine keeps new classes apart: give --new-classes too, or leave it out")
	case opts.NewClasses == 0:
		return nil
	case m.classes() < 2:
		return badinput.Errorf("--new-classes learns how classes differ from a model of two or more: train one on labelled data")
	case m.record.Layout.IsImages() && m.record.Embeddings == nil:
		return badinput.Errorf("this model knows images only by their class, so it cannot draw new ones: train it with --condition embedding")
	case m.mixture != nil:
		return badinput.Errorf("the model's mixture knows its own classes alone: for --new-classes, train one with --no-mixture")
	case opts.Total > 0 && opts.Total < opts.NewClasses && len(opts.Classes) == 0:
		return badinput.Errorf("-n %d leaves some of the %d new classes without a sample: give more, or --per-class", opts.Total, opts.NewClasses)
	}
	return checkRange("--max-cosine", opts.MaxCosine, minMaxCosine, 1)
}

// withNewLabels returns the layout with so many labels in place of its own, and unlike any of those. Integers go on
// from the greatest.
func withNewLabels(layout dataset.Layout, count int) dataset.Layout {
	greatest := int64(-1)
	for _, label := range layout.Classes {
		number, err := strconv.ParseInt(label, 10, 64)
		layout.IntegerLabels = layout.IntegerLabels && err == nil && number <= math.MaxInt64-maxNewClasses
		greatest = max(greatest, number)
	}
	prefix := "new-"
	// Folders are named after labels, and some file systems ignore case.
	for slices.ContainsFunc(layout.Classes, func(label string) bool { return strings.HasPrefix(strings.ToLower(label), prefix) }) {
		prefix += "new-"
	}
	layout.Classes = make([]string, count)
	for i := range layout.Classes {
		if layout.IntegerLabels {
			layout.Classes[i] = strconv.FormatInt(greatest+1+int64(i), 10)
		} else {
			layout.Classes[i] = fmt.Sprintf("%s%0*d", prefix, len(strconv.Itoa(count-1)), i)
		}
	}
	return layout
}

// invent returns a view of a model of vectors whose classes are new, with the labels of the layout. The network is told
// a class by its mean, so it needs no change. Each class has the length and the cone of a real one, picked at random.
func (m *Model) invent(ctx context.Context, layout dataset.Layout, opts SampleOptions) (*Model, error) {
	invented, err := m.inventAxes(ctx, opts)
	if err != nil {
		return nil, err
	}
	view, g := *m, *m.gaussian
	view.gaussian, view.cones, view.record.Layout = &g, classCones{Axes: invented.Values}, layout
	g.Means, view.record.Encoding.Lengths = make([]float32, 0, len(invented.Values)+g.Dim), nil
	lengths, mean := m.record.Encoding.Lengths, make([]float64, g.Dim)
	for class := range invented.Len() {
		lender := seeded.Stream(opts.Seed, forLending, class, 0).IntN(m.classes())
		norm, narrowing := float32(sphere.Normalize(convert(mean, m.gaussian.Mean(lender)))), float32(m.narrowing(lender))
		for _, value := range invented.Row(class) {
			g.Means = append(g.Means, norm*value)
		}
		for _, radius := range m.cones.radii(lender) {
			view.cones.Radii = append(view.cones.Radii, narrowing*radius)
		}
		view.cones.LeastP = append(view.cones.LeastP, m.cones.LeastP[lender])
		view.record.Encoding.Lengths = append(view.record.Encoding.Lengths, lengths[lender])
	}
	g.Means = append(g.Means, m.gaussian.Mean(m.classes())...)
	view.record.Encoding.Lengths = append(view.record.Encoding.Lengths, lengths[m.classes()])
	return &view, nil
}

func (m *Model) inventAxes(ctx context.Context, opts SampleOptions) (axes.Table, error) {
	reals := axes.Table{Dim: m.record.Layout.Dim, Values: m.cones.Axes}
	usual, loosest := m.defaultLimits(reals)
	invented, err := axes.Fit(reals, m.gaussian).Invent(ctx, reals, axes.Request{
		Count: opts.NewClasses, Limit: cmp.Or(opts.MaxCosine, usual), Loosest: cmp.Or(opts.MaxCosine, loosest),
		Stream: func(candidate int) *rand.Rand { return seeded.Stream(opts.Seed, forAxes, candidate, 0) },
		Progress: func(done int, limit float64) {
			if opts.Placing != nil {
				opts.Placing(Placement{done, opts.NewClasses, limit, usual})
			}
		},
	})
	crowded, is := errors.AsType[*axes.CrowdedError](err)
	if !is {
		return invented, err
	}
	why, remedy := "", "raise --max-cosine, or leave it out"
	if opts.MaxCosine == 0 {
		why, remedy = ", above which classes begin to merge", "give a higher --max-cosine"
	}
	return invented, badinput.Errorf("%d new classes do not fit at cosines up to %.3g%s: room was running out after %d. Ask for fewer, or %s",
		opts.NewClasses, crowded.Limit, why, crowded.Placed, remedy)
}

// defaultLimits returns the cosine up to which real classes usually come to each other, and that up to which new ones
// may if they must: two classes are then as alike as two rows of one.
func (m *Model) defaultLimits(reals axes.Table) (usual, loosest float64) {
	var nearest, pairs []float64
	for class, match := range axes.NearestOther(reals) {
		nearest, pairs = append(nearest, float64(match.Cosine)), append(pairs, m.pairCosine(class))
	}
	quantile := func(p float64, cosines []float64) float64 {
		slices.Sort(cosines)
		return min(max(math.Round(100*stat.Quantile(p, stat.Empirical, cosines, nil))/100, minMaxCosine), 1-minMaxCosine)
	}
	usual = quantile(usualNearness, nearest)
	return usual, max(usual, quantile(0.5, pairs))
}

// pairCosine returns the typical cosine p between two rows of a class. Its cone lies around the mean of n rows, to which
// a new row has the squared cosine q = n p² / (1 + (n − 1) p).
func (m *Model) pairCosine(class int) float64 {
	n := max(float64(m.record.Data.Counts[class])*(1-float64(len(m.heldOut))/float64(max(m.record.Data.Rows, 1))), 1)
	q := math.Pow(max(math.Cos(m.cones.radius(class, 0.5)), 0), 2)
	return min((q*(n-1)+math.Sqrt(q*q*(n-1)*(n-1)+4*n*q))/(2*n), 1)
}

// narrowing returns what takes the error of a class's axis out of its cone. An invented axis has none.
func (m *Model) narrowing(class int) float64 {
	median := m.cones.radius(class, 0.5)
	if median < minRadius || median >= math.Pi/2 {
		return 1
	}
	return min(math.Acos(math.Sqrt(m.pairCosine(class)))/median, 1)
}
