// Package metrics tells how good generated vectors are, by giving each figure beside its value for real rows that the
// generator never saw. For images, pass their features.
package metrics

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
	"github.com/hyperspherediff/hsdiff/internal/rowset"
)

// Options are the optional inputs of Compare.
type Options struct {
	// Holdout is real data that the generator never trained on. Without it, Split sets a fifth of the real rows aside.
	Holdout *dataset.Dataset
	// SetAside, if there is no Holdout, lists in order the real rows to set aside in place of those.
	SetAside []int
	// Unseen lists the real rows that a trained feature extractor did not see. An extractor draws its own training
	// rows toward their class, so only these measure how wide a class is. Nil means all rows.
	Unseen []int
	// Progress, if set, is told how many of the pairs of rows have been compared.
	Progress func(done, total int)
}

// leastRealRows gives every real row a ball, even with another row left out.
const leastRealRows = ballNeighbours + 2

// A comparison is the work behind one Result.
type comparison struct {
	Result
	search
	reals              view
	realFit            func() gaussian
	hoods              []neighbourhood
	generated, holdout *scored
	// peers are real rows, each placed against the others. They add to the evidence of the held-out rows.
	peers []Row
	// byClass says that the two sets have different shares of the classes.
	byClass bool
}

// A scored set is the generated or the held-out one.
type scored struct {
	all     view
	cloud   *cloud
	rows    []Row
	nearest []closest
	matched *spread
}

// Compare scores generated vectors against the real ones that their generator was trained on, and gives a verdict.
// Classes are matched by the text of their labels. The result does not depend on the number of cores.
func Compare(ctx context.Context, reals, generated *dataset.Dataset, options Options) (*Result, error) {
	if err := checkSets(reals, generated, options.Holdout); err != nil {
		return nil, err
	}
	whole, holdout, unseen := reals, options.Holdout, options.Unseen
	var kept, heldOut []int
	if holdout == nil {
		if heldOut = options.SetAside; heldOut == nil {
			heldOut = Split(whole)
		}
		kept = rowset.Others(heldOut, whole.Len())
		reals, holdout, unseen = whole.Select(kept), whole.Select(heldOut), placesIn(kept, unseen)
	}
	if reals.Len() < leastRealRows || holdout.Len() == 0 {
		return nil, badinput.Errorf("%d real rows are too few to judge samples by: give at least %d", whole.Len(), leastRealRows+1)
	}

	sets, labelled := shareClasses(reals, generated, holdout)
	c := &comparison{
		Result: Result{
			Labelled: labelled, RealRows: reals.Len(),
			Findings: []Finding{}, Notes: []string{}, Uncalibrated: []string{}, MissingClasses: []string{}, UnknownClasses: []string{},
		},
		search:    search{ctx: ctx, progress: options.Progress},
		reals:     shuffled(sets[0], realShuffle),
		generated: &scored{all: shuffled(sets[1], sampleShuffle)},
		holdout:   &scored{all: shuffled(sets[2], holdoutShuffle)},
	}
	if labelled && !shareAClass(sets[0], sets[1]) {
		c.Invented = &Invented{}
	}
	everySample := c.searchNeighbours(kept, heldOut)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if own, found := duplicateShare(c.peers), duplicateShare(c.holdout.rows); heldOut == nil && found > own+0.5 {
		return nil, badinput.Errorf("%s of the held-out rows are also among the real rows: "+
			"hold out only rows that the generator never trained on, and leave them out of the real data", percent(found))
	}
	if err := c.placeInCones(unseen); err != nil {
		return nil, err
	}
	if c.Invented != nil {
		c.scoreInvented()
	}
	c.score(everySample, whole)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	c.judge(options.Unseen != nil)
	c.annotate(heldOut != nil, whole.Labels != nil || generated.Labels != nil)
	result := c.Result // a copy, so that the work can be freed
	result.GeneratedRows, result.HoldoutRows = c.generated.rows, c.holdout.rows
	return &result, nil
}

func checkSets(reals, generated, holdout *dataset.Dataset) error {
	for i, set := range []*dataset.Dataset{reals, generated, holdout} {
		name := []string{"real", "generated", "held-out"}[i]
		switch {
		case set == nil && i == 2:
			continue
		case set == nil || set.Len() == 0:
			return badinput.Errorf("the %s data has no rows", name)
		case set.IsImages():
			return badinput.Errorf("the %s data holds images: pass their features", name)
		case set.Dim != reals.Dim:
			return badinput.Errorf("the %s rows have %d values and the real rows %d: give both in the same space", name, set.Dim, reals.Dim)
		}
		if err := set.Validate(); err != nil {
			return fmt.Errorf("the %s data: %w", name, err)
		}
	}
	return nil
}

// placesIn returns the places in a sorted list of those of the rows that it holds.
func placesIn(sorted, rows []int) (places []int) {
	for _, row := range rows {
		if place, found := slices.BinarySearch(sorted, row); found {
			places = append(places, place)
		}
	}
	return places
}

// searchNeighbours makes every pass over pairs of rows, and returns the spread of all the samples.
// If the real data was split, kept and heldOut say which of its rows went where.
func (c *comparison) searchNeighbours(kept, heldOut []int) (everySample *spread) {
	generated, holdout := c.generated, c.holdout
	someSamples, someHeldOut, byClass := match(generated.all, holdout.all)
	if c.Invented != nil { // a held-out class may have an invented one's label, and is not that class
		rows := min(generated.all.len(), holdout.all.len())
		someSamples, someHeldOut, byClass = generated.all.slice(0, rows), holdout.all.slice(0, rows), false
	}
	c.MatchedRows, c.byClass = someSamples.len(), byClass
	n, samples := c.reals.len(), generated.all.len()
	within := func(rows int) int { return rows * (rows - 1) / 2 }
	c.total = within(n) + within(samples) + within(c.MatchedRows) + n*(samples+holdout.all.len()) + samples*len(heldOut)
	if c.MatchedRows < samples {
		c.total += within(c.MatchedRows)
	}

	centre := c.reals.mean()
	reals := newCloud(c.reals.data, centre)
	var nearest []closest
	c.hoods, nearest = c.neighbours(reals)
	c.peers = make([]Row, n)
	for i, found := range nearest {
		c.peers[i] = Row{Gap: gap(found.distance, c.hoods[found.row].radiusWithout(found.distance))}
	}

	place := func(set *scored, members view, others ...*spread) {
		set.matched = c.newSpread(set.cloud, members, centre, n)
		var balls []int
		balls, set.nearest = c.against(set.cloud, reals, c.hoods, append(others, set.matched)...)
		set.rows = make([]Row, len(balls))
		for i, found := range set.nearest {
			set.rows[i] = Row{Nearest: found.row, Gap: gap(found.distance, c.hoods[found.row].radius()), balls: balls[i], repeat: math.NaN()}
			if kept != nil {
				set.rows[i].Nearest = kept[found.row]
			}
		}
	}
	generated.cloud, holdout.cloud = newCloud(generated.all.data, centre), newCloud(holdout.all.data, centre)
	place(holdout, someHeldOut)
	if c.MatchedRows < samples {
		everySample = c.newSpread(generated.cloud, generated.all, centre, n)
		place(generated, someSamples, everySample)
	} else {
		place(generated, someSamples)
		everySample = generated.matched
	}
	if heldOut != nil {
		c.searchSplit(heldOut)
	}
	generated.cloud, holdout.cloud = nil, nil
	c.markCopies()
	return everySample
}
