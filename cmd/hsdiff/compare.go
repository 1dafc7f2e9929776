package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/hyperspherediff/hsdiff/study"
)

type compareCommand struct {
	Data    string   `arg:"" help:"A file or folder of vectors or images."`
	Output  string   `short:"o" required:"" placeholder:"DIR" help:"The folder for the results, and for the models that studies share."`
	Study   []string `default:"noise" placeholder:"NAME" help:"One or more of noise, losses, schedule and samplers, or all. The default is noise."`
	Seeds   positive `placeholder:"N" help:"How many times everything is repeated. The default is 3."`
	Samples positive `placeholder:"N" help:"Samples of each arm and seed. The default is 1000."`
	Force   bool     `help:"Discard the studies in the folder, and start afresh."`
	trainFlags
	extractorFlags
	dataFlags
}

func (compareCommand) Help() string {
	return `The training flags apply to each model, and here --time is 1m by default. For each seed, noise trains 5 models and all
four studies train 9. The same command picks up where it stopped.

Example:

    hsdiff compare faces.npz -o studies --study noise,samplers --steps 2000`
}

func (c compareCommand) Run(j job) (err error) {
	names := slices.Compact(c.Study)
	if slices.Equal(names, []string{"all"}) {
		names = study.Names()
	} else if len(names) == 0 {
		names = []string{""}
	}
	opts := study.Options{
		Folder: c.Output, Force: c.Force, Train: c.trainFlags.options(j), Seeds: int(c.Seeds), Samples: int(c.Samples),
		Progress: j.studyProgress,
	}
	for _, name := range names {
		if err := opts.Validate(name); err != nil {
			return err
		}
	}
	if opts.Extractor, err = c.open(); err != nil {
		return err
	}
	data, err := j.load(c.Data, c.reading(c.dataFlags))
	if err != nil {
		return err
	}
	for i, name := range names {
		result, err := study.Run(j.ctx, data, name, opts)
		if errors.Is(err, context.Canceled) {
			j.say("The work so far is kept. Run the command again, without --force, to go on.")
		}
		if err != nil {
			return err
		}
		opts.Force = false
		j.say("Wrote %[1]s.json and %[1]s.html.", filepath.Join(c.Output, name))
		if i > 0 {
			fmt.Println()
		}
		if err := result.WriteText(os.Stdout); err != nil {
			return err
		}
	}
	return nil
}

func (j job) studyProgress(p study.Progress) {
	if p.Task == "" {
		j.say("Run %d of %d: %s, seed %d.", p.Run, p.Runs, p.Arm, p.Seed)
		return
	}
	j.progress(p.Task, p.Count, p.Units, p.Done, "")
}
