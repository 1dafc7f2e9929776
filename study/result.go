package study

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hyperspherediff/hsdiff/internal/report"
)

// A Result is a finished study. It marshals to the study's JSON file.
//
// Figures go by the keys of `hsdiff eval`: frechet, kid, precision, recall, hcr, hcr95, hds, accuracy, mean_cosine,
// cosine_spread and copies. frechet takes MatchedRows of every arm, as of the held-out rows; frechet_all takes all samples.
type Result struct {
	Study string   `json:"study"`
	Data  string   `json:"data"`
	Seeds []uint64 `json:"seeds"`
	// Budget is that of each training run, in words.
	Budget     string `json:"budget"`
	Preset     string `json:"preset"`
	Parameters int    `json:"parameters"`
	// Samples of each arm and seed, like HeldOutRows, were scored against RealRows. Counts of rows are the first seed's.
	Samples     int `json:"samples"`
	HeldOutRows int `json:"held_out_rows"`
	RealRows    int `json:"real_rows"`
	MatchedRows int `json:"matched_rows"`
	// Extractor names the source of an image's features. FID says that they make the Fréchet distance FID.
	Extractor string `json:"extractor,omitempty"`
	FID       bool   `json:"fid"`

	// Arms starts with the held-out real rows, a vMF law for each class and the class Gaussian.
	Arms      []Arm      `json:"arms"`
	Contrasts []Contrast `json:"contrasts"`
	// Answers say, for the noise study, whether Gaussian samples are easier.
	Answers []string `json:"answers"`
	// Notes name the arms that failed or learned nothing, and whatever else limits the figures.
	Notes []string `json:"notes"`

	shown report.Study
}

// An Arm is one row of a study's table. The first three have only a name and figures.
type Arm struct {
	Name     string `json:"name"`
	Process  string `json:"process,omitempty"`
	Loss     string `json:"loss,omitempty"`
	Schedule string `json:"schedule,omitempty"`
	Sampler  string `json:"sampler,omitempty"`
	Steps    int    `json:"steps,omitempty"`
	// Figures is empty if every run failed.
	Figures map[string]Estimate `json:"figures"`
	// Runs has one entry for each seed.
	Runs []Outcome `json:"runs,omitempty"`
}

// An Outcome says how one seed of an arm went.
type Outcome struct {
	// TrainedSteps were run, and the weights are those of KeptStep, which did best on the held-out rows.
	TrainedSteps int `json:"trained_steps"`
	KeptStep     int `json:"kept_step"`
	// Failure says why the run has no figures.
	Failure string `json:"failure,omitempty"`
}

// A Contrast answers one question, with the figures of arm A less those of arm B.
type Contrast struct {
	Question    string                `json:"question"`
	A           string                `json:"a"`
	B           string                `json:"b"`
	Differences map[string]Difference `json:"differences"`
}

// WriteText writes the tables for a terminal.
func (r *Result) WriteText(w io.Writer) error { return r.shown.WriteText(w) }

// WriteReport writes one HTML page that needs no network. The page shows real rows.
func (r *Result) WriteReport(w io.Writer) error { return r.shown.WriteHTML(w) }

func (l *lab) summarise(name string, p *plan, runs map[arm][]run) *Result {
	b := runs[heldOutReal][0].Basis
	r := &Result{
		Study: name, Data: l.data.Summary(), Budget: l.Train.Time.String(), Answers: []string{},
		Samples: b.Samples, HeldOutRows: b.HeldOut, RealRows: b.Reals, MatchedRows: b.Matched, Extractor: b.Extractor, FID: b.FID,
	}
	if l.Train.Steps > 0 {
		r.Budget = fmt.Sprintf("%d steps", l.Train.Steps)
	}
	for i := range l.Seeds {
		r.Seeds = append(r.Seeds, l.Train.Seed+uint64(i))
	}
	for _, a := range p.arms {
		row := Arm{a.String(), a.Process, a.Loss, a.Schedule, a.sampler, a.steps, map[string]Estimate{}, nil}
		for _, run := range runs[a] {
			for key := range run.Figures {
				e := estimate(key, runs[a])
				e.FromReal = difference(key, runs[a], runs[heldOutReal])
				row.Figures[key] = e
			}
			if a.baseline == "" {
				row.Runs = append(row.Runs, Outcome{run.Steps, run.KeptStep, run.failure})
				if r.Preset == "" {
					r.Preset, r.Parameters = run.Basis.Preset, run.Basis.Parameters
				}
			}
		}
		r.Arms = append(r.Arms, row)
	}
	for _, pair := range p.pairs {
		c := Contrast{pair.question, pair.a.String(), pair.b.String(), map[string]Difference{}}
		for key := range r.Arms[slices.Index(p.arms, pair.a)].Figures {
			if d := difference(key, runs[pair.a], runs[pair.b]); d.Mean.Known() {
				c.Differences[key] = d
			}
		}
		r.Contrasts = append(r.Contrasts, c)
		if pair.ofEase {
			r.Answers = append(r.Answers, c.ease())
		}
	}
	r.Notes = r.notes(p)
	r.shown = r.present(p, runs)
	return r
}

// ease says whether the Gaussian samples of arm A lie nearer to their class's axis than those of arm B.
func (c Contrast) ease() string {
	hds, ran := c.Differences["hds"]
	cosine := c.Differences["mean_cosine"]
	if !ran {
		return c.Question + ", there is no answer: an arm has no figures."
	}
	figures := fmt.Sprintf("HDS %+.3f ± %.3f, mean cosine %+.4f ± %.4f", hds.Mean, hds.Margin, cosine.Mean, cosine.Margin)
	verdict := "are neither easier nor harder beyond noise"
	word := map[bool]string{true: "easier", false: "harder"}
	switch {
	case !hds.Margin.Known():
		return fmt.Sprintf("%s, Gaussian samples differ by HDS %+.3f and mean cosine %+.4f, which one seed cannot tell from noise.",
			c.Question, hds.Mean, cosine.Mean)
	case hds.BeyondNoise && cosine.BeyondNoise && (hds.Mean > 0) == (cosine.Mean > 0):
		verdict = "are " + word[hds.Mean > 0]
	case hds.BeyondNoise && cosine.BeyondNoise:
		verdict = fmt.Sprintf("are %s by HDS but %s by mean cosine", word[hds.Mean > 0], word[cosine.Mean > 0])
	case hds.BeyondNoise:
		verdict = "are " + word[hds.Mean > 0] + " by HDS, and within noise by mean cosine"
	case cosine.BeyondNoise:
		verdict = "are " + word[cosine.Mean > 0] + " by mean cosine, and within noise by HDS"
	}
	return fmt.Sprintf("%s, Gaussian samples %s: %s.", c.Question, verdict, figures)
}

func (r *Result) notes(p *plan) []string {
	notes := []string{}
	add := func(format string, args ...any) {
		if note := fmt.Sprintf(format, args...); !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	var unlearned []string
	for i, a := range r.Arms {
		failures, untrained := 0, 0
		var reason string
		for _, run := range a.Runs {
			if run.Failure != "" {
				failures, reason = failures+1, run.Failure
			} else if run.KeptStep == 0 {
				untrained++
			}
		}
		if failures > 0 {
			add("%s has no figures for %d of %d seeds: %s.", a.Name, failures, len(a.Runs), strings.TrimSuffix(reason, "."))
		}
		if model := fmt.Sprintf("%v (%d of %d seeds)", p.arms[i].variant, untrained, len(a.Runs)); untrained > 0 && !slices.Contains(unlearned, model) {
			unlearned = append(unlearned, model)
		}
	}
	if unlearned != nil {
		add("Training did not improve on the class Gaussian, so the model is that Gaussian, for: %s.", strings.Join(unlearned, "; "))
	}
	if len(r.Seeds) == 1 {
		add("One seed cannot tell a difference from noise: give --seeds 3 or more.")
	}
	if r.Extractor != "" && !r.FID {
		add("These Fréchet distances are not comparable with the paper's FID, which takes Inception features.")
	}
	return notes
}
