// Package report presents an evaluation: as text for a terminal, and as one HTML page that needs no network.
package report

import (
	"cmp"
	"io"
	"slices"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/metrics"
)

// An Evaluation is a result with the data behind it.
type Evaluation struct {
	*metrics.Result
	// Real and Samples are images or vectors. Row.Nearest indexes Real.
	Real, Samples *dataset.Dataset
	// SampleFeatures and HoldoutFeatures are the vectors that were scored.
	SampleFeatures, HoldoutFeatures *dataset.Dataset
	// Extractor names the source of the features. It is empty for vectors. FID says that it is Inception-v3.
	Extractor string
	FID       bool
}

// Options hold what a page shows beside the evaluation. All may be left out.
type Options struct {
	Title string
	// Real and Generated name the two data sets.
	Real, Generated string
	// Curve is the generator's loss during training.
	Curve []LossPoint
	// Frames holds the same few images at each step of the solver, from noise to samples.
	Frames []*dataset.Dataset
}

// A LossPoint is the loss at one step of training. A loss that was not measured there is 0 or NaN.
type LossPoint struct {
	Step           int
	Train, HeldOut float64
}

type evaluationPage struct {
	*Evaluation
	Options
	Figures    []figure
	New        *inventedSection
	Shown      []shownClass
	Cosines    *chart
	Gaps       *chart
	Training   *chart
	Film       *film
	Gallery    gallery
	Scene      scene
	ClassTable classTable
}

// WriteHTML writes the page.
func (e *Evaluation) WriteHTML(w io.Writer, options Options) error {
	options.Title = cmp.Or(options.Title, "How good are these samples?")
	order := e.classesByConcern()
	shown := e.showClasses(order)
	return render(w, "evaluation.html", evaluationPage{
		Evaluation: e, Options: options,
		Figures:    e.figures(),
		New:        e.inventedSection(),
		Shown:      shown,
		Cosines:    cosineHistogram(e.GeneratedRows, e.HoldoutRows, nil),
		Gaps:       e.gapHistogram(),
		Training:   lossChart(options.Curve),
		Film:       newFilm(options.Frames),
		Gallery:    e.gallery(shown),
		Scene:      e.scene(shown),
		ClassTable: e.classTable(order),
	})
}

// faultsByLabel gives the findings about single classes.
func (e *Evaluation) faultsByLabel() map[string][]metrics.Finding {
	faults := map[string][]metrics.Finding{}
	for _, finding := range e.Findings {
		for _, label := range finding.Classes {
			faults[label] = append(faults[label], finding)
		}
	}
	return faults
}

// classesByConcern puts the classes at fault first, and otherwise keeps their order.
func (e *Evaluation) classesByConcern() []int {
	faults, order := e.faultsByLabel(), make([]int, len(e.Classes))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return len(faults[e.Classes[b].Label]) - len(faults[e.Classes[a].Label]) })
	return order
}

// mostShown is how many classes get pictures: as many as there are colours in the style sheet.
const mostShown = 12

// A shownClass is one that the pictures show.
type shownClass struct {
	*metrics.Class
	Colour           int
	AtFault          bool
	Cosines          *chart
	samples, heldOut []int
}

// showClasses picks the first classes that have both real rows and samples; among many, those with the most samples.
func (e *Evaluation) showClasses(order []int) []shownClass {
	faults := e.faultsByLabel()
	order = slices.DeleteFunc(slices.Clone(order), func(i int) bool { return e.Classes[i].Axis == nil || e.Classes[i].Generated.Rows == 0 })
	slices.SortStableFunc(order, func(i, j int) int {
		a, b := &e.Classes[i], &e.Classes[j]
		return cmp.Or(len(faults[b.Label])-len(faults[a.Label]), b.Generated.Rows-a.Generated.Rows, b.Holdout.Rows-a.Holdout.Rows)
	})
	order = order[:min(len(order), mostShown)]
	slices.Sort(order)

	shown := make([]shownClass, len(order))
	for i, class := range order {
		shown[i] = shownClass{
			Class: &e.Classes[class], Colour: i, AtFault: faults[e.Classes[class].Label] != nil,
			Cosines: cosineHistogram(e.GeneratedRows, e.HoldoutRows, &class),
			samples: rowsWhere(len(e.GeneratedRows), func(row int) bool { return e.GeneratedRows[row].Class == class }),
			heldOut: rowsWhere(len(e.HoldoutRows), func(row int) bool { return e.HoldoutRows[row].Class == class }),
		}
	}
	return shown
}

func rowsWhere(rows int, holds func(row int) bool) (found []int) {
	for row := range rows {
		if holds(row) {
			found = append(found, row)
		}
	}
	return found
}

// evenly picks up to n rows at even steps, so that a page shows neither the best nor merely the first.
func evenly(rows []int, n int) []int {
	picked := make([]int, min(n, len(rows)))
	for i := range picked {
		picked[i] = rows[(2*i+1)*len(rows)/(2*len(picked))]
	}
	return picked
}
