package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/hyperspherediff/hsdiff"
	"github.com/hyperspherediff/hsdiff/internal/atomicfile"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
)

type evalCommand struct {
	Real      string `arg:"" help:"The real data that the generator was trained on."`
	Generated string `arg:"" help:"The samples, from any generator."`
	Holdout   string `xor:"held" placeholder:"DATA" help:"Real rows that the generator never trained on."`
	Model     string `xor:"held" placeholder:"MODEL" help:"The model that was trained on the real data, to use the rows that it held out."`
	Report    string `placeholder:"FILE.html" help:"Also write a page with pictures."`
	JSON      bool   `help:"Print every figure, overall and for each class, as JSON."`
	Seed      uint64 `placeholder:"N" help:"The seed of the default extractor."`
	Force     bool   `help:"Replace the report if it exists."`

	dataFlags
	GeneratedLabels string `group:"Data" placeholder:"FILE|COLUMN" help:"Where the samples' labels are, if not where --labels says."`
	HoldoutLabels   string `group:"Data" placeholder:"FILE|COLUMN" help:"Likewise for the held-out rows."`
	extractorFlags
}

func (evalCommand) Help() string {
	return `Each figure stands beside its value for real rows that the generator never saw. Good samples match it.

Example:

    hsdiff eval faces.npz new.npz --model model.safetensors --report report.html`
}

func (c evalCommand) Run(j job) (err error) {
	if err := checkHoldout(c.Holdout, c.HoldoutLabels); err != nil {
		return err
	}
	var page *atomicfile.File
	if c.Report != "" {
		if page, err = c.createReport(); err != nil {
			return err
		}
		defer page.Abort()
	}
	evaluation, err := c.evaluate(j)
	if err != nil {
		return err
	}
	if page != nil {
		if err := evaluation.WriteReport(page, hsdiff.ReportOptions{Real: filepath.Base(c.Real), Generated: filepath.Base(c.Generated)}); err != nil {
			return err
		}
		if err := page.Commit(); err != nil {
			return err
		}
		j.say("Wrote %s.", c.Report)
	}
	j.endProgress()
	if c.JSON {
		return printJSON(evaluation)
	}
	return evaluation.WriteText(os.Stdout)
}

func (c evalCommand) createReport() (*atomicfile.File, error) {
	if ending := strings.ToLower(filepath.Ext(c.Report)); ending != ".html" && ending != ".htm" {
		return nil, badinput.Errorf("--report %s: give a name that ends in .html", c.Report)
	}
	if err := checkNotInput(c.Report, c.Real, c.Generated, c.Holdout, c.Model, c.Extractor, c.Labels, c.GeneratedLabels, c.HoldoutLabels); err != nil {
		return nil, err
	}
	return atomicfile.CreateNew(c.Report, c.Force)
}

func (c evalCommand) evaluate(j job) (_ *hsdiff.Evaluation, err error) {
	opts := hsdiff.EvaluateOptions{Seed: c.Seed, Progress: j.stageProgress}
	if opts.Extractor, err = c.open(); err != nil {
		return nil, err
	}
	reading := withExtractor(c.options(), opts.Extractor)
	if c.Model != "" {
		if opts.Model, err = hsdiff.Open(c.Model); err != nil {
			return nil, err
		}
		reading = shapedLike(reading, opts.Model.Info().Layout)
	}
	reals, err := j.load(c.Real, reading)
	if err != nil {
		return nil, err
	}
	reading = shapedLike(reading, reals.Layout)
	generated, err := c.loadLikeReal(j, c.Real, c.Generated, c.GeneratedLabels, reading)
	if err != nil {
		return nil, err
	}
	if c.Holdout != "" {
		if opts.Holdout, err = c.loadLikeReal(j, c.Real, c.Holdout, c.HoldoutLabels, reading); err != nil {
			return nil, err
		}
	}
	evaluation, err := hsdiff.Evaluate(j.ctx, reals, generated, opts)
	if err != nil {
		return nil, fmt.Errorf("%s against %s: %w", c.Generated, c.Real, err)
	}
	return evaluation, nil
}
