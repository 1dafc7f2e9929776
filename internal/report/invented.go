package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/rowset"
	"github.com/hyperspherediff/hsdiff/metrics"
)

// inventedFigures is the table of invented classes. Its Holdout column is for real classes.
func (e *Evaluation) inventedFigures() (figures []figure) {
	if e.Invented == nil {
		return nil
	}
	type set = *metrics.Identities
	type value = metrics.Figure
	none := value(math.NaN())
	for _, line := range []struct {
		name, meaning, key string
		format             func(value) string
		read               func(set) (mean, spread value)
	}{
		{"Consistency", "Cosine between two rows of a class", "consistency", fixed,
			func(s set) (_, _ value) { return s.Consistency, s.ConsistencySpread }},
		{"Separation", "One less the cosine to the nearest other class", "separation", fixed,
			func(s set) (_, _ value) { return s.Separation, s.SeparationSpread }},
		{"Closest pair", "The greatest cosine between two classes", "max_cosine", fixed,
			func(s set) (_, _ value) { return s.MaxCosine, none }},
		{"Nearest real", "Cosine to the nearest real class", "nearest_real", fixed,
			func(s set) (_, _ value) { return s.NearestReal, s.NearestRealSpread }},
		{"Closest to real", "The greatest of those", "max_nearest_real", fixed,
			func(s set) (_, _ value) { return s.MaxNearestReal, none }},
		{"Lookalikes", "Classes as near to a real one as its own rows are", "lookalikes", percent,
			func(s set) (_, _ value) { return s.Lookalikes, none }},
	} {
		m := metric{Name: line.name, Meaning: line.meaning, key: line.key, format: line.format}
		read := func(s set) reading {
			mean, spread := line.read(s)
			return m.reading(mean, spread, max(1, float64(mean)))
		}
		figures = append(figures, figure{
			metric: m, Generated: read(&e.Invented.Generated), Holdout: read(&e.Invented.Real),
			AtFault: slices.ContainsFunc(e.Findings, m.shows), Uncalibrated: slices.Contains(e.Uncalibrated, m.key),
		})
	}
	return figures
}

// InventedBasis says what the figures of invented classes were measured on.
func (e *Evaluation) InventedBasis() string {
	got, want, source := e.Invented.Generated.Count, e.Invented.Real.Count, "the real rows"
	if e.Invented.HeldOut {
		source = "the held-out rows alone"
	}
	return fmt.Sprintf("No sample has a real label, so their classes count as invented: %s, beside %s of %s. Separation takes %s of each.",
		count(got), count(want), source, count(min(got, want)))
}

// inventedSection is what a page shows of invented classes.
type inventedSection struct {
	Figures                  []figure
	Consistency, NearestReal *chart
	Pairs                    []inventedPair
}

// An inventedPair shows rows of an invented class beside those of the nearest real one.
type inventedPair struct {
	metrics.Identity
	Generated, Real []thumbnail
}

func (e *Evaluation) inventedSection() *inventedSection {
	if e.Invented == nil {
		return nil
	}
	s := &inventedSection{
		Figures:     e.inventedFigures(),
		Consistency: e.identityHistogram("Consistency", func(i metrics.Identity) metrics.Figure { return i.Consistency }),
		NearestReal: e.identityHistogram("Cosine to the nearest real class", func(i metrics.Identity) metrics.Figure { return i.NearestReal }),
	}
	if isShort(e.Real) {
		return s
	}
	p := newPainter(e.Real)
	strips := func(data *dataset.Dataset, kind string) func(label string) []thumbnail {
		members := rowset.ByClass(data, rowset.All(data.Len()))
		return func(label string) (strip []thumbnail) {
			for _, row := range evenly(members[slices.Index(data.Classes, label)], perLine) {
				strip = append(strip, p.thumbnail(data, row, kind))
			}
			return strip
		}
	}
	samples, reals, classes := strips(e.Samples, "Sample"), strips(e.Real, "Real row"), e.inventedByNearness()
	nearest := min(mostShown/3, len(classes))
	places := rowset.All(len(classes))
	for _, i := range slices.Concat(places[:nearest], evenly(places[nearest:], mostShown-nearest)) {
		s.Pairs = append(s.Pairs, inventedPair{classes[i], samples(classes[i].Label), reals(classes[i].NearestLabel)})
	}
	return s
}

// inventedByNearness puts the classes nearest to a real one first.
func (e *Evaluation) inventedByNearness() []metrics.Identity {
	return slices.SortedStableFunc(slices.Values(e.Invented.Generated.Classes), func(a, b metrics.Identity) int {
		return cmp.Compare(b.NearestReal, a.NearestReal)
	})
}

// identityHistogram returns nil if no invented class has the figure.
func (e *Evaluation) identityHistogram(title string, of func(metrics.Identity) metrics.Figure) *chart {
	value := func(i metrics.Identity) float64 { return float64(of(i)) }
	invented, reals := valuesOf(e.Invented.Generated.Classes, value), valuesOf(e.Invented.Real.Classes, value)
	if invented == nil {
		return nil
	}
	const margin = 0.02
	both := slices.Concat(invented, reals)
	return histogram(title, invented, reals, span{floats.Min(both) - margin, floats.Max(both) + margin}, 5)
}

func (e *Evaluation) inventedTable() classTable {
	table, faults := classTable{Columns: []string{"Rows", "Consistency", "Separation", "Nearest real"}}, e.faultsByLabel()
	for _, class := range e.inventedByNearness() {
		table.Rows = append(table.Rows, classRow{class.Label, nameFaults(faults[class.Label]), [][3]any{
			{count(class.Rows), "", false}, {fixed(class.Consistency), "", false}, {fixed(class.Separation), "", false},
			{fixed(class.NearestReal), class.NearestLabel, class.Lookalike},
		}})
	}
	return table
}
