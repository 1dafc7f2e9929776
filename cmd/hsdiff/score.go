package main

import (
	"bufio"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hyperspherediff/hsdiff"
	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/atomicfile"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
)

// outlierLevel is the p-value below which a row is counted as lying outside its cone.
const outlierLevel = 0.01

type scoreCommand struct {
	Model       string `arg:"" help:"A model that train wrote."`
	Data        string `arg:"" help:"Vectors or images like those that it was trained on."`
	Output      string `short:"o" placeholder:"OUT.csv" help:"Write each row's log density and p-value, in the order of the data."`
	CheckLabels bool   `help:"Add the column label_gain: the log density less that without the label. It is low for a wrong label, and doubles the time."`
	JSON        bool   `help:"Print JSON."`
	Seed        uint64 `placeholder:"N" help:"The seed of all randomness."`
	Force       bool   `help:"Replace the output if it exists."`
	dataFlags
}

func (scoreCommand) Help() string {
	return `A low log density marks a row that the model would seldom make. A low p-value marks one that lies further from the axis of its class than real rows do, as a wrongly labelled row often does. --check-labels finds more of those.

Example:

    hsdiff score model.safetensors faces.npz -o scores.csv`
}

func (c scoreCommand) Run(j job) error {
	model, err := hsdiff.Open(c.Model)
	if err != nil {
		return err
	}
	output, err := c.createOutput()
	if err != nil {
		return err
	}
	if output != nil {
		defer output.Abort()
	}
	layout := model.Info().Layout
	data, err := j.load(c.Data, c.rowsFor(layout))
	if err != nil {
		return err
	}
	scores, err := model.Score(j.ctx, data, hsdiff.ScoreOptions{Seed: c.Seed, CheckLabels: c.CheckLabels, Progress: j.counter("scoring", "rows")})
	if err != nil {
		return fmt.Errorf("cannot score %s: %w", c.Data, err)
	}
	j.endProgress()
	if output != nil {
		if err := writeScores(output, scores, layout.Classes, data.Source.SkippedRows); err != nil {
			return fmt.Errorf("cannot write %s: %w", c.Output, err)
		}
		if err := output.Commit(); err != nil {
			return err
		}
		j.say("Wrote %s: %d rows.", c.Output, data.Len()+len(data.Source.SkippedRows))
	}
	return c.print(scores, model.Info())
}

// createOutput starts the CSV file before any work, if one is asked for.
func (c scoreCommand) createOutput() (*atomicfile.File, error) {
	if c.Output == "" && c.CheckLabels {
		return nil, badinput.Errorf("--check-labels adds a column to the scores: give -o, such as scores.csv")
	}
	if c.Output == "" {
		return nil, nil
	}
	if !strings.EqualFold(filepath.Ext(c.Output), ".csv") {
		return nil, badinput.Errorf("scores are written as CSV: give a name that ends in .csv, not %s", c.Output)
	}
	if err := checkNotInput(c.Output, c.Model, c.Data, c.Labels); err != nil {
		return nil, err
	}
	return atomicfile.CreateNew(c.Output, c.Force)
}

// writeScores gives every row of the input a line, with no values if the row was skipped.
func writeScores(w io.Writer, scores *hsdiff.Scores, classes []string, skipped []int) error {
	out, scored := bufio.NewWriter(w), 0
	skipped = slices.Sorted(slices.Values(skipped))
	header := "row,class,log_density,p_value"
	if scores.LabelGain != nil {
		header += ",label_gain"
	}
	fmt.Fprintln(out, header)
	for row := range len(scores.LogDensity) + len(skipped) {
		if _, found := slices.BinarySearch(skipped, row); found {
			fmt.Fprintf(out, "%d%s\n", row, strings.Repeat(",", strings.Count(header, ",")))
			continue
		}
		class := ""
		if len(classes) > 0 {
			class = dataset.CSVCell(classes[scores.Classes[scored]])
		}
		fmt.Fprintf(out, "%d,%s,%.4f,%.4g", row, class, scores.LogDensity[scored], scores.PValue[scored])
		if scores.LabelGain != nil {
			fmt.Fprintf(out, ",%.4f", scores.LabelGain[scored])
		}
		fmt.Fprintln(out)
		scored++
	}
	return out.Flush()
}

func (c scoreCommand) print(scores *hsdiff.Scores, model hsdiff.Info) error {
	rows := len(scores.PValue)
	outside := len(slices.DeleteFunc(slices.Clone(scores.PValue), func(p float64) bool { return p >= outlierLevel }))
	if c.JSON {
		return printJSON(struct {
			*hsdiff.Scores
			Rows    int `json:"rows"`
			Outside int `json:"outside_cone"`
		}{scores, rows, outside})
	}
	measure, method := "per unit volume", "the flow, with an estimated divergence"
	if scores.PerArea {
		measure = "per unit area of the sphere"
	}
	switch {
	case scores.Bound:
		method = "the variational bound, so the true figure is lower"
	case model.Components > 0 && model.Kept.Step == 0:
		method = "the mixture, in closed form"
	case scores.Exact:
		method = "the flow"
	}
	return printLines([][2]string{
		{"nll", fmt.Sprintf("%.4f nats a row, %s", scores.NLL, measure)},
		{"from", method},
		{"outside cone", fmt.Sprintf("%d of %d rows have a p-value below %v", outside, rows, outlierLevel)},
	}, nil, nil)
}
