package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"text/tabwriter"
	"time"

	"github.com/hyperspherediff/hsdiff"
	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/atomicfile"
)

type augmentCommand struct {
	Data       string      `arg:"" help:"Labelled vectors, places or images."`
	Output     string      `short:"o" required:"" placeholder:"OUT" help:"Where to write the real rows and the new ones. With the data's own ending, it has the data's columns."`
	Balance    bool        `xor:"count" help:"Bring every class up to the size of the largest. This is the default."`
	PerClass   positive    `xor:"count" placeholder:"N" help:"Bring every class up to this many rows, real ones included."`
	Model      string      `placeholder:"MODEL" help:"The generator. The default is to train one."`
	Holdout    string      `placeholder:"DATA" help:"Real rows to score a classifier on, which the generator never saw. The default is those that it holds out."`
	Difficulty hsdiff.Band `placeholder:"LO:HI" help:"Draw from this part of each class: 0.8:1 is the hardest fifth."`
	Time       span        `placeholder:"10m" help:"End within this time, loading included. The default is 10m, or no limit with --model."`
	Steps      positive    `placeholder:"N" help:"Train up to this step in place of --time, for a result that repeats exactly."`
	Seed       uint64      `placeholder:"N" help:"The seed of all randomness."`
	JSON       bool        `help:"Print the report as JSON."`
	Force      bool        `help:"Replace the output if it exists."`

	dataFlags
	HoldoutLabels string `group:"Data" placeholder:"FILE|COLUMN" help:"Where the held-out rows' labels are, if not where --labels says."`
}

func (augmentCommand) Help() string {
	return `The real rows come first, unchanged, and the column "synthetic" marks the new ones. Samples that copy a real row or lie deep in another class are dropped. The report says whether a simple classifier gained.

Example:

    hsdiff augment faces.npz -o more.npz --per-class 200`
}

func (c augmentCommand) Run(j job) (err error) {
	opts := hsdiff.AugmentOptions{
		PerClass: int(c.PerClass), Difficulty: c.Difficulty, Time: time.Duration(c.Time), Started: j.started, Steps: int(c.Steps), Seed: c.Seed,
		TrainProgress: j.trainProgress, Progress: j.stageProgress,
	}
	reading := c.options()
	if c.Model != "" {
		if opts.Model, err = hsdiff.Open(c.Model); err != nil {
			return err
		}
		reading = shapedLike(reading, opts.Model.Info().Layout)
	}
	if err := cmp.Or(opts.Validate(), checkHoldout(c.Holdout, c.HoldoutLabels),
		checkNotInput(c.Output, c.Data, c.Labels, c.Holdout, c.HoldoutLabels, c.Model)); err != nil {
		return err
	}
	if isFile(c.Output) { // an empty folder will do, which Extend finds out
		if err := atomicfile.CheckNew(c.Output, c.Force); err != nil {
			return err
		}
	}
	data, err := j.load(c.Data, reading)
	if err != nil {
		return err
	}
	if c.Holdout != "" {
		if opts.Holdout, err = c.loadLikeReal(j, c.Data, c.Holdout, c.HoldoutLabels, shapedLike(reading, data.Layout)); err != nil {
			return err
		}
	}
	output, err := dataset.Extend(c.Output, data, dataset.WriteOptions{Force: c.Force})
	if err != nil {
		return err
	}
	defer output.Abort()
	for _, note := range output.Notes {
		j.say("Note: %s.", note)
	}
	result, err := hsdiff.Augment(j.ctx, data, opts)
	if err != nil {
		return fmt.Errorf("cannot augment %s: %w", c.Data, err)
	}
	if err := output.Finish(result.Added); err != nil {
		return err
	}
	j.say("Wrote %s: %d real rows, then %d synthetic ones.", c.Output, data.Len(), result.Added.Len())
	if c.JSON {
		return printJSON(result)
	}
	return printAugmentation(result, opts.Difficulty != hsdiff.Band{})
}

func printAugmentation(a *hsdiff.Augmentation, banded bool) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	line := func(name string, cells ...any) {
		for _, cell := range cells[:len(cells)-1] {
			name += fmt.Sprint("\t", cell)
		}
		if banded {
			name += fmt.Sprint("\t", cells[len(cells)-1])
		}
		fmt.Fprintln(table, name)
	}
	line("class", "real", "added", "short", "dropped: copies", "in another class", "out of band")
	classes := slices.Clone(a.Classes)
	if len(classes) > listedClasses { // those in trouble come first
		slices.SortStableFunc(classes, func(p, q hsdiff.AugmentedClass) int {
			return cmp.Or(q.Short-p.Short, q.Copies+q.InOtherClass-p.Copies-p.InOtherClass)
		})
	}
	for _, c := range classes[:min(len(classes), listedClasses)] {
		line(strconv.Quote(c.Label), c.Real, c.Added, c.Short, c.Copies, c.InOtherClass, c.OutOfBand)
	}
	if more := len(classes) - listedClasses; more > 0 {
		fmt.Fprintf(table, "… and %d more classes, which --json lists\n", more)
	}
	if t := a.Trial; t != nil {
		fmt.Fprintf(table, "\nA linear classifier, on %d rows of %d classes that the generator never saw:\n", t.Rows, t.Classes)
		fmt.Fprintln(table, "trained on\tbalanced accuracy\tmacro-F1")
		for i, scores := range []hsdiff.ClassifierScores{t.Real, t.Weighted, t.Augmented} {
			name := []string{"real rows", "real rows, classes weighted", "real and synthetic rows"}[i]
			fmt.Fprintf(table, "%s\t%.1f%%\t%.1f%%\n", name, 100*scores.BalancedAccuracy, 100*scores.MacroF1)
		}
		verdict := map[string]string{"gained": "It gained", "lost": "It lost", "unclear": "These rows cannot tell whether it gained"}[t.Verdict]
		fmt.Fprintf(table, "%s: %+.1f points of balanced accuracy (chance: ±%.1f) and %+.1f of macro-F1.\n", verdict,
			100*(t.Augmented.BalancedAccuracy-t.Real.BalancedAccuracy), 100*t.Chance, 100*(t.Augmented.MacroF1-t.Real.MacroF1))
	}
	for _, note := range a.Notes {
		fmt.Fprintf(table, "Note: %s.\n", note)
	}
	return table.Flush()
}
