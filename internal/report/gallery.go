package report

import (
	"cmp"
	"math"
	"slices"

	"github.com/hyperspherediff/hsdiff/metrics"
)

// perLine is how many rows of a class stand side by side.
const perLine = 8

// A gallery holds the pictures of single rows.
type gallery struct {
	Classes []gridRow
	// LineValues is how many values of a vector a picture shows. It is 0 for images, and for rows too short to draw.
	LineValues int
	Neighbours []neighbourPair
}

type gridRow struct {
	shownClass
	Real, Generated []thumbnail
	// SubCones goes from the axis outward, and ends with the samples outside every cone.
	SubCones [metrics.SubCones + 1]subCone
}

type subCone struct {
	Percent    float64
	Thumbnails []thumbnail
}

type neighbourPair struct {
	Sample, Real thumbnail
	metrics.Row
}

func (e *Evaluation) gallery(shown []shownClass) (g gallery) {
	p := newPainter(e.Real)
	g.LineValues = len(p.mean)
	samples := func(rows []int) (thumbnails []thumbnail) {
		for _, row := range rows {
			thumbnails = append(thumbnails, p.thumbnail(e.Samples, row, "Sample"))
		}
		return thumbnails
	}

	const neighbours = 12
	byGap := rowsWhere(len(e.GeneratedRows), func(int) bool { return true })
	slices.SortStableFunc(byGap, func(a, b int) int { return cmp.Compare(e.GeneratedRows[a].Gap, e.GeneratedRows[b].Gap) })
	for i, sample := range samples(byGap[:min(neighbours, len(byGap))]) {
		row := e.GeneratedRows[byGap[i]]
		g.Neighbours = append(g.Neighbours, neighbourPair{sample, p.thumbnail(e.Real, row.Nearest, "Real row"), row})
	}

	const perSubCone = 2
	for _, class := range shown {
		lines := max(1, 6/len(shown))
		line := gridRow{shownClass: class, Generated: samples(evenly(class.samples, lines*perLine))}
		reals := rowsWhere(e.Real.Len(), func(row int) bool { return !e.Labelled || e.Real.Classes[e.Real.Class(row)] == class.Label })
		for _, row := range evenly(reals, lines*perLine) {
			line.Real = append(line.Real, p.thumbnail(e.Real, row, "Real row"))
		}
		for m := range line.SubCones {
			inside := slices.DeleteFunc(slices.Clone(class.samples), func(row int) bool { return e.GeneratedRows[row].SubCone != m })
			slices.SortStableFunc(inside, func(a, b int) int { return cmp.Compare(e.GeneratedRows[b].Cosine, e.GeneratedRows[a].Cosine) })
			line.SubCones[m].Percent = math.Round(100 * float64(len(inside)) / float64(len(class.samples)))
			if e.Real.IsImages() {
				line.SubCones[m].Thumbnails = samples(evenly(inside, lines*perSubCone))
			}
		}
		g.Classes = append(g.Classes, line)
	}
	return g
}
