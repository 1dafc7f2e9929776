package report

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/hyperspherediff/hsdiff/metrics"
)

const unknown = "–"

func number(f metrics.Figure) string {
	switch size := math.Abs(float64(f)); {
	case !f.Known():
		return unknown
	case size >= 1e6 || size > 0 && size < 1e-3:
		return strconv.FormatFloat(float64(f), 'e', 1, 64)
	case size >= 1000:
		return fmt.Sprintf("%.0f", f)
	}
	return strings.TrimSuffix(fmt.Sprintf("%#.3g", f), ".")
}

func fixed(f metrics.Figure) string {
	if !f.Known() {
		return unknown
	}
	return fmt.Sprintf("%.3f", f)
}

func percent(f metrics.Figure) string {
	if !f.Known() {
		return unknown
	}
	return fmt.Sprintf("%.1f%%", 100*f)
}

// A metric says how to show one of the scores.
type metric struct {
	Name, Meaning string
	key           string
	value, spread func(*metrics.Scores) metrics.Figure
	format        func(metrics.Figure) string
	// full is the value that fills a bar, unless one is larger.
	full float64
}

func (e *Evaluation) metrics() []metric {
	type scores = *metrics.Scores
	type value = metrics.Figure
	frechet := "Fréchet distance"
	if e.FID {
		frechet = "FID"
	}
	all := []metric{
		{frechet, "Gap in mean and covariance", "frechet",
			func(s scores) value { return s.Frechet }, nil, number, 0},
		{"KID", "Kernel distance, ± its standard error", "kid",
			func(s scores) value { return s.KID }, func(s scores) value { return s.KIDSpread }, number, 0},
		{"Precision", "Samples that lie near real rows", "precision",
			func(s scores) value { return s.Precision }, nil, percent, 1},
		{"Density", "How crowded with real rows those places are", "density",
			func(s scores) value { return s.Density }, nil, fixed, 1},
		{"Recall", "Real rows within the samples' reach", "recall",
			func(s scores) value { return s.Recall }, nil, percent, 1},
		{"Coverage", "Real rows with a sample close by", "coverage",
			func(s scores) value { return s.Coverage }, nil, percent, 1},
		{"HDS", "Above 0.5 is easier than real data, below is harder", "hds",
			func(s scores) value { return s.HDS }, nil, fixed, 1},
		{"HCR", "Samples outside their class's widest cone", "hcr",
			func(s scores) value { return s.HCR }, nil, percent, 0.25},
		{"HCR 95%", "Samples outside the cone that holds 95% of the class", "hcr95",
			func(s scores) value { return s.HCR95 }, nil, percent, 0.25},
		{"Cosine", "To the class's axis: mean ± spread", "mean_cosine",
			func(s scores) value { return s.MeanCosine }, func(s scores) value { return s.CosineSpread }, fixed, 1},
		{"Accuracy", "Samples nearest to their own class's axis", "accuracy",
			func(s scores) value { return s.Accuracy }, nil, percent, 1},
		{"Length", "Of the vectors: mean ± spread", "mean_length",
			func(s scores) value { return s.MeanLength }, func(s scores) value { return s.LengthSpread }, fixed, 0},
		{"Copies", "Near-copies of a training row", "copies",
			func(s scores) value { return s.Copies }, nil, percent, 0.25},
		{"Repeats", "Near-copies of another sample", "repeats",
			func(s scores) value { return s.Repeats }, nil, percent, 0.25},
	}
	isUnit := func(s scores) bool { return math.Abs(float64(s.MeanLength)-1)+float64(s.LengthSpread) < 5e-4 }
	return slices.DeleteFunc(all, func(m metric) bool {
		needsRealClass := slices.Contains([]string{"hds", "hcr", "hcr95", "mean_cosine", "accuracy"}, m.key)
		return needsRealClass && e.Invented != nil || m.key == "accuracy" && !e.Labelled || m.key == "mean_length" && isUnit(&e.Generated) && isUnit(&e.Holdout)
	})
}

func (m metric) shows(finding metrics.Finding) bool { return finding.Figure == m.key }

// A figure is one line of the table.
type figure struct {
	metric
	Generated, Holdout    reading
	AtFault, Uncalibrated bool
}

type reading struct {
	Value, Spread string
	// Bar is a percentage of the bar's width.
	Bar float64
}

func (m metric) reading(value, spread metrics.Figure, full float64) reading {
	r := reading{Value: m.format(value)}
	if spread.Known() {
		r.Spread = m.format(spread)
	}
	if value.Known() && value > 0 {
		r.Bar = math.Round(1000*float64(value)/full) / 10
	}
	return r
}

func (r reading) String() string {
	if r.Spread == "" {
		return r.Value
	}
	return r.Value + " ± " + r.Spread
}

func (e *Evaluation) figures() (figures []figure) {
	for _, m := range e.metrics() {
		full := m.full
		for _, s := range []*metrics.Scores{&e.Generated, &e.Holdout} {
			if m.value(s).Known() {
				full = max(full, float64(m.value(s)))
			}
			if m.key == "kid" && s.KIDSpread.Known() {
				full = max(full, 10*float64(s.KIDSpread)) // so that noise does not fill the bar
			}
		}
		read := func(s *metrics.Scores) reading {
			if m.spread == nil {
				return m.reading(m.value(s), metrics.Figure(math.NaN()), full)
			}
			return m.reading(m.value(s), m.spread(s), full)
		}
		figures = append(figures, figure{
			metric: m, Generated: read(&e.Generated), Holdout: read(&e.Holdout),
			AtFault:      slices.ContainsFunc(e.Findings, func(f metrics.Finding) bool { return len(f.Classes) == 0 && m.shows(f) }),
			Uncalibrated: slices.Contains(e.Uncalibrated, m.key),
		})
	}
	return figures
}

// Basis says in a few sentences what the figures were measured on.
func (e *Evaluation) Basis() []string {
	basis := []string{fmt.Sprintf("%s samples and %s held-out rows, each against %s real rows.",
		count(e.Generated.Rows), count(e.Holdout.Rows), count(e.RealRows))}
	if e.Extractor != "" {
		basis = append(basis, "Features from "+e.Extractor+".")
	}
	frechet := e.metrics()[0].Name
	if e.MatchedRows < max(e.Generated.Rows, e.Holdout.Rows) {
		basis = append(basis, fmt.Sprintf("%s, recall, coverage and repeats depend on size, so they take %s rows of each set.", frechet, count(e.MatchedRows)))
	}
	if e.MatchedRows < e.Generated.Rows {
		basis = append(basis, fmt.Sprintf("On all samples: %s %s, recall %s, coverage %s.",
			frechet, number(e.AllRows.Frechet), percent(e.AllRows.Recall), percent(e.AllRows.Coverage)))
	}
	return basis
}

// WriteText writes the table, the notes and last the verdict, where a terminal leaves it in sight.
func (e *Evaluation) WriteText(w io.Writer) error {
	var text strings.Builder
	basis := e.Basis()
	writeFigures(&text, "generated", "held-out", e.figures())
	if e.Invented != nil {
		writeFigures(&text, "invented", "real classes", e.inventedFigures())
		basis = append(basis, e.InventedBasis())
	}
	fmt.Fprintf(&text, "%s\n\n%s\n", strings.Join(append(basis, e.Notes...), "\n"), e.Summary())
	for _, finding := range e.Findings {
		fmt.Fprintf(&text, "  - %s\n", finding.Text)
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func writeFigures(text *strings.Builder, left, right string, figures []figure) {
	const line = "%1s %-16s %20s %20s%s\n"
	fmt.Fprintf(text, line, "", "", left, right, "")
	for _, f := range figures {
		mark, remark := "", ""
		if f.AtFault {
			mark = "!"
		}
		if f.Uncalibrated {
			remark = "  (not calibrated)"
		}
		fmt.Fprintf(text, line, mark, f.Name, f.Generated, f.Holdout, remark)
	}
	text.WriteByte('\n')
}
