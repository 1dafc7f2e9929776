package report

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/metrics"
)

// A Study is a table of arms over several seeds, and the differences between some of them.
type Study struct {
	Title, About   string
	Answers, Notes []string
	// Arms starts with the held-out real rows.
	Arms      []StudyArm
	Contrasts []StudyContrast

	Data, Budget, Preset, Extractor                    string
	FID                                                bool
	Seeds, Samples, HeldOutRows, RealRows, MatchedRows int
}

// A StudyArm has a cell for each figure's key, with the mean and standard deviation over the seeds.
type StudyArm struct {
	Name     string
	Baseline bool
	Cells    map[string]Cell
	// Cosines and Preview come from one seed.
	Cosines []float32
	Preview *dataset.Dataset
	// Curve, if set, names the line of the charts on which the arm is the point at Steps.
	Curve string
	Steps int
}

// A StudyContrast has a cell for each figure's key, with arm A less arm B and the margin of that difference.
type StudyContrast struct {
	Question, A, B string
	Cells          map[string]Cell
}

// A Cell is one figure. BeyondNoise says that it differs from that of real rows or, in a contrast, from zero.
type Cell struct {
	Value, Spread metrics.Figure
	BeyondNoise   bool
}

type column struct {
	Name, key string
	format    func(metrics.Figure) string
}

// columns returns the figures of the paper's tables that the study has.
func (s *Study) columns() []column {
	frechet := "Fréchet"
	if s.FID {
		frechet = "FID"
	}
	// Distances share their decimals: those that give the held-out rows' distance three digits.
	distance := number
	if scale := float64(s.Arms[0].Cells["frechet"].Value); scale > 1e-6 && scale < 1e6 {
		decimals := max(0, 2-int(math.Floor(math.Log10(scale))))
		distance = func(f metrics.Figure) string { return fmt.Sprintf("%.*f", decimals, f) }
	}
	return slices.DeleteFunc([]column{
		{frechet, "frechet", distance}, {frechet + ", all", "frechet_all", distance},
		{"HCR", "hcr", percent}, {"HDS", "hds", fixed}, {"Cosine", "mean_cosine", fixed}, {"Cosine's sd", "cosine_spread", fixed},
		{"Accuracy", "accuracy", percent},
	}, func(c column) bool {
		has := func(a StudyArm) bool { _, ok := a.Cells[c.key]; return ok }
		return !slices.ContainsFunc(s.Arms, has) || c.key == "frechet_all" && s.MatchedRows == s.Samples
	})
}

type shownCell struct {
	reading
	BeyondNoise bool
}

func (c column) read(cells map[string]Cell, signed bool) shownCell {
	cell, ok := cells[c.key]
	if !ok {
		return shownCell{reading: reading{Value: unknown}}
	}
	shown := shownCell{reading{Value: c.format(cell.Value)}, cell.BeyondNoise}
	if signed && cell.Value >= 0 {
		shown.Value = "+" + shown.Value
	}
	if cell.Spread.Known() {
		shown.Spread = strings.TrimSuffix(c.format(cell.Spread), "%")
	}
	return shown
}

// Basis says in a few sentences what the figures were measured on.
func (s *Study) Basis() []string {
	basis := []string{
		fmt.Sprintf("Data: %s. Seeds: %d. Each model: %s of training.", s.Data, s.Seeds, s.Budget),
		fmt.Sprintf("For each seed, %s samples of each arm and %s held-out rows, against %s real rows.",
			count(s.Samples), count(s.HeldOutRows), count(s.RealRows)),
	}
	if s.Preset != "" {
		basis[0] += " Preset: " + s.Preset + "."
	}
	if s.MatchedRows < s.Samples {
		basis = append(basis, fmt.Sprintf("The first distance takes %s rows of each set, as it depends on size; the second takes all samples.", count(s.MatchedRows)))
	}
	if s.Extractor != "" {
		basis = append(basis, "Features from "+s.Extractor+".")
	}
	return basis
}

// WriteText writes the table, the differences and last the answers, where a terminal leaves them in sight.
func (s *Study) WriteText(w io.Writer) error {
	var text strings.Builder
	fmt.Fprintf(&text, "%s\n\n", s.Title)
	table, columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0), s.columns()
	fmt.Fprint(table, "model / sampler × steps")
	for _, c := range columns {
		fmt.Fprint(table, "\t", c.Name)
	}
	for _, a := range s.Arms {
		fmt.Fprint(table, "\n", a.Name)
		for _, c := range columns {
			cell := c.read(a.Cells, false)
			fmt.Fprint(table, "\t", strings.ReplaceAll(cell.String(), " ", ""))
			if cell.BeyondNoise {
				fmt.Fprint(table, "*")
			}
		}
	}
	if err := table.Flush(); err != nil {
		return err
	}
	if s.Seeds > 1 {
		text.WriteString("\n\nMean ± standard deviation over seeds. * Differs from held-out real rows beyond noise.")
		text.WriteString("\n\nDifferences beyond noise (paired t-test, ± its 95% margin):")
		for _, contrast := range s.Contrasts {
			fmt.Fprintf(&text, "\n  %s: %s, less %s\n    %s", contrast.Question, contrast.A, contrast.B, contrast.verdict(columns))
		}
	}
	fmt.Fprintf(&text, "\n\n%s\n", strings.Join(append(s.Basis(), s.Notes...), "\n"))
	if len(s.Answers) > 0 {
		fmt.Fprintf(&text, "\n%s\n", strings.Join(s.Answers, "\n"))
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func (c StudyContrast) verdict(columns []column) string {
	var beyond []string
	tested := 0
	for _, column := range columns {
		cell := column.read(c.Cells, true)
		if cell.Spread != "" {
			tested++
		}
		if cell.BeyondNoise {
			beyond = append(beyond, column.Name+" "+cell.String())
		}
	}
	switch len(beyond) {
	case tested:
		if tested == 0 {
			return "too few runs finished to tell"
		}
	case 0:
		return "all within noise"
	default:
		beyond = append(beyond, "the rest within noise")
	}
	return strings.Join(beyond, "; ")
}
