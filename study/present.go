package study

import (
	"slices"

	"github.com/hyperspherediff/hsdiff/internal/report"
)

// present puts the result in the report's terms. Pictures and histograms are those of each arm's first finished run.
func (r *Result) present(p *plan, runs map[arm][]run) report.Study {
	s := report.Study{
		Title: p.title, About: p.about, Answers: r.Answers, Notes: r.Notes,
		Data: r.Data, Budget: r.Budget, Preset: r.Preset, Extractor: r.Extractor, FID: r.FID, Seeds: len(r.Seeds),
		Samples: r.Samples, HeldOutRows: r.HeldOutRows, RealRows: r.RealRows, MatchedRows: r.MatchedRows,
	}
	for i, a := range p.arms {
		row := report.StudyArm{Name: a.String(), Baseline: a.baseline != "", Cells: map[string]report.Cell{}}
		for key, e := range r.Arms[i].Figures {
			row.Cells[key] = report.Cell{Value: e.Mean, Spread: e.Spread, BeyondNoise: e.FromReal.BeyondNoise}
		}
		if first := slices.IndexFunc(runs[a], func(r run) bool { return r.failure == "" }); first >= 0 {
			row.Cosines, row.Preview = runs[a][first].Cosines, runs[a][first].Preview
		}
		if p.byStep && !row.Baseline {
			row.Curve, row.Steps = a.curve(), a.steps
		}
		s.Arms = append(s.Arms, row)
	}
	for _, c := range r.Contrasts {
		row := report.StudyContrast{Question: c.Question, A: c.A, B: c.B, Cells: map[string]report.Cell{}}
		for key, d := range c.Differences {
			row.Cells[key] = report.Cell{Value: d.Mean, Spread: d.Margin, BeyondNoise: d.BeyondNoise}
		}
		s.Contrasts = append(s.Contrasts, row)
	}
	return s
}
