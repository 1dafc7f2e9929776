package report

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/hyperspherediff/hsdiff/metrics"
)

type studyPage struct {
	*Study
	Columns           []column
	Rows, Differences []studyRow
	// Curves names the lines of the StepCharts, in the order of their colours.
	Curves     []string
	StepCharts []*chart
	Cards      []armCard
	// LineValues is how many values of a vector a picture shows. It is 0 for images.
	LineValues int
}

type studyRow struct {
	Name, Detail string
	Baseline     bool
	Cells        []shownCell
}

// An armCard shows what one arm drew.
type armCard struct {
	Name       string
	Thumbnails []thumbnail
	Cosines    *chart
}

// WriteHTML writes the page.
func (s *Study) WriteHTML(w io.Writer) error {
	page := studyPage{Study: s, Columns: s.columns()}
	cells := func(figures map[string]Cell, signed bool) (shown []shownCell) {
		for _, c := range page.Columns {
			shown = append(shown, c.read(figures, signed))
		}
		return shown
	}
	for _, a := range s.Arms {
		page.Rows = append(page.Rows, studyRow{Name: a.Name, Baseline: a.Baseline, Cells: cells(a.Cells, false)})
		if a.Curve != "" && !slices.Contains(page.Curves, a.Curve) {
			page.Curves = append(page.Curves, a.Curve)
		}
	}
	for _, c := range s.Contrasts {
		page.Differences = append(page.Differences, studyRow{Name: c.Question, Detail: c.A + ", less " + c.B, Cells: cells(c.Cells, true)})
	}
	for _, c := range page.Columns {
		if slices.Contains([]string{"frechet", "hds", "mean_cosine"}, c.key) {
			if chart := s.stepChart(c, page.Curves); chart != nil {
				page.StepCharts = append(page.StepCharts, chart)
			}
		}
	}
	painter := newPainter(s.Arms[0].Preview)
	page.Cards, page.LineValues = s.cards(painter), len(painter.mean)
	return render(w, "study.html", page)
}

// cards draws every arm's cosines over those of the held-out rows, on one scale.
func (s *Study) cards(p painter) (cards []armCard) {
	cosines := make([][]float64, len(s.Arms))
	for i, a := range s.Arms {
		for _, cosine := range a.Cosines {
			cosines[i] = append(cosines[i], float64(cosine))
		}
	}
	var x span
	if reals := slices.Sorted(slices.Values(cosines[0])); reals != nil {
		low, high := stat.Quantile(0.02, stat.Empirical, reals, nil), reals[len(reals)-1]
		margin := max(0.25*(high-low), 1e-4)
		x = span{max(-1, low-margin), min(1, high+margin)}
	}
	for i, a := range s.Arms {
		if a.Preview == nil {
			continue
		}
		card := armCard{Name: a.Name}
		if cosines[i] != nil && cosines[0] != nil {
			card.Cosines = histogram("Cosine to the class's axis", cosines[i], cosines[0], x, 5)
			if i == 0 {
				card.Cosines.Series = card.Cosines.Series[:1]
			}
		}
		rows := a.Preview.Len()
		if isShort(a.Preview) {
			rows = 0
		} else if !a.Preview.IsImages() {
			rows = min(rows, 10)
		}
		for row := range rows {
			card.Thumbnails = append(card.Thumbnails, p.thumbnail(a.Preview, row, "Row"))
		}
		cards = append(cards, card)
	}
	return cards
}

// stepChart draws one figure against the logarithm of the step count, with a bar of one spread each way at each point.
// It returns nil if there is no point to draw.
func (s *Study) stepChart(c column, curves []string) *chart {
	// Distances span orders of magnitude.
	scale, title := func(value float64) float64 { return value }, c.Name
	if c.key == "frechet" {
		scale, title = func(value float64) float64 { return math.Log10(max(value, 1e-12)) }, c.Name+", logarithmic"
	}
	var steps, values []float64
	for i, a := range s.Arms {
		if cell, ok := a.Cells[c.key]; ok && (i == 0 || a.Curve != "") {
			low, high := cell.ends(c.key == "frechet")
			values = append(values, scale(low), scale(high))
			if i > 0 {
				steps = append(steps, math.Log2(float64(a.Steps)))
			}
		}
	}
	if steps == nil {
		return nil
	}
	slices.Sort(steps)
	margin := max(0.05*(slices.Max(values)-slices.Min(values)), 1e-4)
	x, y := span{steps[0] - 0.2, steps[len(steps)-1] + 0.2}, span{slices.Min(values) - margin, slices.Max(values) + margin}
	drawn := &chart{Title: title, Y: y.ticks(5)}
	if c.key == "frechet" {
		drawn.Y = nil
		for _, at := range []float64{5, 35, 65, 95} {
			drawn.Y = append(drawn.Y, tick{at, number(metrics.Figure(math.Pow(10, y.low+at/100*(y.high-y.low))))})
		}
	}
	for _, power := range slices.Compact(steps) {
		drawn.X = append(drawn.X, tick{x.at(power), strconv.Itoa(int(math.Round(math.Exp2(power))))})
	}
	height := func(value float64) float64 { return 100 - y.at(scale(value)) }
	if cell, ok := s.Arms[0].Cells[c.key]; ok {
		drawn.Series = append(drawn.Series, series{"target", fmt.Sprintf("M0 %.2fH100", height(float64(cell.Value)))})
	}
	for colour, curve := range curves {
		var points []string
		var bars strings.Builder
		for _, a := range s.Arms {
			if cell, ok := a.Cells[c.key]; ok && a.Curve == curve {
				at := x.at(math.Log2(float64(a.Steps)))
				low, high := cell.ends(c.key == "frechet")
				points = append(points, fmt.Sprintf("%.2f %.2f", at, height(float64(cell.Value))))
				fmt.Fprintf(&bars, "M%.2f %.2fV%.2f", at, height(low), height(high))
			}
		}
		if points != nil {
			style := fmt.Sprint(" curve-", colour)
			drawn.Series = append(drawn.Series, series{"bar" + style, bars.String()}, series{"line" + style, "M" + strings.Join(points, "L") + "h0"})
		}
	}
	return drawn
}

// ends returns the value less and plus its spread. For a positive figure the lower end stays above a third of the value.
func (c Cell) ends(positive bool) (low, high float64) {
	low, high = float64(c.Value), float64(c.Value)
	if c.Spread.Known() {
		low, high = low-float64(c.Spread), high+float64(c.Spread)
	}
	if positive {
		low = max(low, float64(c.Value)/3)
	}
	return low, high
}
