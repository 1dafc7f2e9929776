package metrics

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/axes"
	"github.com/hyperspherediff/hsdiff/sphere"
)

// Invented scores samples none of whose labels is a real class: do their classes behave as real ones do?
type Invented struct {
	Generated Identities `json:"generated"`
	Real      Identities `json:"real"`
	// HeldOut says that Real describes classes that only the held-out data has, and not those of the real rows.
	HeldOut bool `json:"held_out"`
}

// Identities holds the figures of a set of classes. Unless they say otherwise, they are means of those of Identity.
type Identities struct {
	Count             int    `json:"count"`
	Consistency       Figure `json:"consistency"`
	ConsistencySpread Figure `json:"consistency_spread"`
	// Separation shrinks as classes are added, so here it is measured among equally many of both sets.
	Separation       Figure `json:"separation"`
	SeparationSpread Figure `json:"separation_spread"`
	// MaxCosine is the greatest between any two of the set's classes.
	MaxCosine         Figure `json:"max_cosine"`
	NearestReal       Figure `json:"nearest_real"`
	NearestRealSpread Figure `json:"nearest_real_spread"`
	// MaxNearestReal is the greatest NearestReal of a class, and Lookalikes the share of classes that are one.
	MaxNearestReal Figure     `json:"max_nearest_real"`
	Lookalikes     Figure     `json:"lookalikes"`
	Classes        []Identity `json:"classes"`

	separations []float64
}

// An Identity holds the figures of one class.
type Identity struct {
	Label string `json:"label"`
	Rows  int    `json:"rows"`
	// Consistency is the mean cosine between two of its rows.
	Consistency Figure `json:"consistency"`
	// Separation is one less the cosine between its axis and the nearest other of its set.
	Separation Figure `json:"separation"`
	// NearestReal is the cosine between its axis and that of NearestLabel, the nearest real class other than itself.
	NearestReal  Figure `json:"nearest_real"`
	NearestLabel string `json:"nearest_label"`
	// Lookalike says that its axis is as near to that one as a typical row of that class is.
	Lookalike bool `json:"lookalike"`
}

// A census holds the axes of some classes of one set, in an order in which every prefix is a fair sample.
type census struct {
	axes    axes.Table
	classes []int
	found   []Identity
}

func takeCensus(data *dataset.Dataset, counts func(class int) bool) census {
	c, members := census{axes: axes.Table{Dim: data.Dim}}, shuffled(data, realShuffle).byClass()
	row, sum := make([]float64, data.Dim), make([]float64, data.Dim)
	for _, class := range hashOrder(len(members), realShuffle) {
		if members[class].len() == 0 || !counts(class) {
			continue
		}
		clear(sum)
		for i := range members[class].rows {
			widen(row, members[class].vector(i))
			sphere.Normalize(row)
			floats.Add(sum, row)
		}
		n, length := float64(members[class].len()), sphere.Normalize(sum)
		identity := Identity{Label: data.Classes[class], Rows: members[class].len(), Consistency: Figure(math.NaN())}
		if n > 1 {
			identity.Consistency = Figure((length*length - n) / (n * (n - 1)))
		}
		c.classes, c.found = append(c.classes, class), append(c.found, identity)
		for _, value := range sum {
			c.axes.Values = append(c.axes.Values, float32(value))
		}
	}
	return c
}

// shareAClass takes sets whose labels index one list.
func shareAClass(a, b *dataset.Dataset) bool {
	counts := classCounts(a)
	return slices.ContainsFunc(b.Labels, func(class int32) bool { return counts[class] > 0 })
}

func (c *comparison) scoreInvented() {
	isReal := func(class int) bool { return c.Classes[class].RealRows > 0 }
	isNew := func(class int) bool { return !isReal(class) }
	reals, invented, others := takeCensus(c.reals.data, isReal), takeCensus(c.generated.all.data, isNew), takeCensus(c.holdout.all.data, isNew)
	const leastHeldOutClasses = 3
	c.Invented.HeldOut = others.axes.Len() >= leastHeldOutClasses
	othersToReals := axes.Nearest(others.axes, reals.axes)
	if !c.Invented.HeldOut {
		others, othersToReals = reals, axes.NearestOther(reals.axes)
	}
	common := min(invented.axes.Len(), others.axes.Len())
	c.Invented.Generated = c.identities(invented, axes.Nearest(invented.axes, reals.axes), reals, common)
	c.Invented.Real = c.identities(others, othersToReals, reals, common)
}

func cosineOf(match axes.Match) float64 {
	if match.Index < 0 {
		return math.NaN()
	}
	return min(float64(match.Cosine), 1)
}

// identities completes a census, given each class's nearest real one. Its mean separation is among the first few classes.
func (c *comparison) identities(set census, nearest []axes.Match, reals census, few int) Identities {
	const typicalEdge = SubCones / 2 // of the sub-cone that holds the median row
	for i, neighbour := range axes.NearestOther(set.axes) {
		identity := &set.found[i]
		identity.Separation, identity.NearestReal = Figure(1-cosineOf(neighbour)), Figure(cosineOf(nearest[i]))
		if nearest[i].Index >= 0 {
			class := &c.Classes[reals.classes[nearest[i].Index]]
			identity.NearestLabel, identity.Lookalike = class.Label, float64(identity.NearestReal) >= math.Cos(class.Edges[typicalEdge])
		}
	}
	s, among := Identities{Count: len(set.found)}, axes.NearestOther(set.axes.Slice(0, few))
	order := slices.Sorted(slices.Values(set.classes))
	s.Classes = make([]Identity, s.Count)
	for i, class := range set.classes {
		place, _ := slices.BinarySearch(order, class)
		s.Classes[place] = set.found[i]
	}
	s.separations = known(few, func(i int) float64 { return 1 - cosineOf(among[i]) })
	s.Consistency, s.ConsistencySpread = meanAndSpread(s.values(consistency))
	s.Separation, s.SeparationSpread = meanAndSpread(s.separations)
	s.NearestReal, s.NearestRealSpread = meanAndSpread(s.values(nearestReal))
	s.MaxCosine = greatest(s.values(func(i *Identity) float64 { return 1 - float64(i.Separation) }))
	s.MaxNearestReal = greatest(s.values(nearestReal))
	s.Lookalikes, _ = meanAndSpread(s.values(isLookalike))
	return s
}

func consistency(i *Identity) float64 { return float64(i.Consistency) }
func nearestReal(i *Identity) float64 { return float64(i.NearestReal) }
func isLookalike(i *Identity) float64 { return indicator(i.Lookalike) }

func (s *Identities) values(of func(*Identity) float64) []float64 {
	return known(len(s.Classes), func(i int) float64 { return of(&s.Classes[i]) })
}

func meanAndSpread(values []float64) (mean, spread Figure) {
	return Figure(stat.Mean(values, nil)), Figure(stat.PopStdDev(values, nil))
}

func greatest(values []float64) Figure {
	if len(values) == 0 {
		return Figure(math.NaN())
	}
	return Figure(floats.Max(values))
}
