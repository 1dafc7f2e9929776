package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/hyperspherediff/hsdiff/metrics"
)

// A chart is drawn in a square of side 100 that the page stretches. Its labels are HTML, so they stay legible on a phone.
type chart struct {
	Title  string
	Series []series
	X, Y   []tick
	// Mark is a labelled vertical line.
	Mark *tick
}

// A series is an SVG path. Style names its CSS classes.
type series struct{ Style, Path string }

type tick struct {
	At    float64
	Label string
}

// A span maps values to 0..100.
type span struct{ low, high float64 }

func (s span) at(value float64) float64 { return math.Round(1e4*(value-s.low)/(s.high-s.low)) / 100 }

// ticks returns at most n round values.
func (s span) ticks(n int) (ticks []tick) {
	least := (s.high - s.low) / float64(n)
	power := math.Floor(math.Log10(least))
	multiples := []float64{1, 2, 5, 10}
	step := math.Pow(10, power)
	step *= multiples[slices.IndexFunc(multiples, func(m float64) bool { return m == 10 || m*step >= least })]
	decimals := max(0, int(math.Ceil(-math.Log10(step)-1e-9)))
	for i := int(math.Ceil(s.low / step)); float64(i)*step <= s.high; i++ {
		ticks = append(ticks, tick{s.at(float64(i) * step), strconv.FormatFloat(float64(i)*step, 'f', decimals, 64)})
	}
	return ticks
}

// histogram draws the share of each set in each bin; values beyond the span go into the end bins.
func histogram(title string, generated, heldOut []float64, x span, ticks int) *chart {
	bins := min(48, max(8, int(2*math.Sqrt(float64(min(len(generated), len(heldOut)))))))
	shares := func(values []float64) []float64 {
		heights := make([]float64, bins)
		for _, value := range values {
			heights[int(min(float64(bins-1), max(0, x.at(value)/100*float64(bins))))] += 1 / float64(len(values))
		}
		return heights
	}
	heights := [][]float64{shares(heldOut), shares(generated)}
	y := span{0, 1.12 * floats.Max(slices.Concat(heights...))}
	c := &chart{Title: title, X: x.ticks(ticks)}
	for i, style := range []string{"area real", "area generated"} {
		var path strings.Builder
		path.WriteString("M0 100")
		for bin, height := range heights[i] {
			fmt.Fprintf(&path, "V%.1fH%.1f", 100-y.at(height), 100*float64(bin+1)/float64(bins))
		}
		c.Series = append(c.Series, series{style, path.String() + "V100"})
	}
	return c
}

func valuesOf[Row any](rows []Row, value func(Row) float64) (values []float64) {
	for _, row := range rows {
		if v := value(row); !math.IsNaN(v) {
			values = append(values, v)
		}
	}
	return values
}

// cosineHistogram draws one class, or all if class is nil. It returns nil if no sample has a class with an axis.
func cosineHistogram(generated, heldOut []metrics.Row, class *int) *chart {
	cosine := func(row metrics.Row) float64 {
		if class != nil && row.Class != *class {
			return math.NaN()
		}
		return row.Cosine
	}
	samples, reals := valuesOf(generated, cosine), valuesOf(heldOut, cosine)
	if samples == nil {
		return nil
	}
	low, high := 1.0, -1.0
	for _, values := range [][]float64{samples, reals} {
		if slices.Sort(values); values != nil {
			low, high = min(low, stat.Quantile(0.015, stat.Empirical, values, nil)), max(high, values[len(values)-1])
		}
	}
	margin, ticks := max(0.04*(high-low), 1e-4), 8
	if class != nil {
		ticks = 5
	}
	return histogram("Cosine to the class's axis", samples, reals, span{max(-1, low-margin), min(1, high+margin)}, ticks)
}

func (e *Evaluation) gapHistogram() *chart {
	gap := func(row metrics.Row) float64 { return row.Gap }
	x := span{0, 2}
	c := histogram("Gap to the nearest training row", valuesOf(e.GeneratedRows, gap), valuesOf(e.HoldoutRows, gap), x, 4)
	c.X[len(c.X)-1].Label += "+"
	c.Mark = &tick{x.at(e.CopyThreshold), "copies"}
	return c
}

// lossChart returns nil unless there are two steps to join.
func lossChart(curve []LossPoint) *chart {
	measured := func(loss float64) bool { return loss != 0 && metrics.Figure(loss).Known() }
	var losses []float64
	for _, point := range curve {
		losses = append(losses, slices.DeleteFunc([]float64{point.Train, point.HeldOut}, func(loss float64) bool { return !measured(loss) })...)
	}
	if losses == nil || curve[0].Step >= curve[len(curve)-1].Step {
		return nil
	}
	low, high := slices.Min(losses), slices.Max(losses)
	margin := max(0.05*(high-low), 1e-6*math.Abs(high))
	x, y := span{0, float64(curve[len(curve)-1].Step)}, span{low - margin, high + margin}
	line := func(style string, loss func(LossPoint) float64) series {
		var points []string
		for _, point := range curve {
			if measured(loss(point)) {
				points = append(points, fmt.Sprintf("%.2f %.2f", x.at(float64(point.Step)), 100-y.at(loss(point))))
			}
		}
		if points == nil {
			return series{Style: style}
		}
		return series{style, "M" + strings.Join(points, "L") + "h0"}
	}
	return &chart{Title: "Loss by training step", X: x.ticks(5), Y: y.ticks(5), Series: []series{
		line("line generated", func(p LossPoint) float64 { return p.Train }),
		line("line real", func(p LossPoint) float64 { return p.HeldOut }),
	}}
}
