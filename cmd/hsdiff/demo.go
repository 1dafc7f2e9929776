package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/hyperspherediff/hsdiff/demo"
)

type demoCommand struct {
	Output string `short:"o" default:"hsdiff-demo" placeholder:"DIR" help:"The folder to write. The default is ${default}."`
	Time   span   `placeholder:"2m" help:"How long to take. The default is 2m."`
	Seed   uint64 `placeholder:"N" help:"The seed of all randomness."`
	Force  bool   `help:"Replace the files of an earlier demo."`
}

func (demoCommand) Help() string {
	return `Example:

    hsdiff demo -o hsdiff-demo --time 1m`
}

func (c demoCommand) Run(j job) error {
	j.say("Training on 4,000 images of clothes from Fashion-MNIST (Zalando SE, MIT licence).")
	evaluation, err := demo.Run(j.ctx, c.Output, demo.Options{
		Time: time.Duration(c.Time), Seed: c.Seed, Force: c.Force, TrainProgress: j.trainProgress, Progress: j.stageProgress,
	})
	if err != nil {
		return err
	}
	j.endProgress()
	if err := evaluation.WriteText(os.Stdout); err != nil {
		return err
	}
	fmt.Printf("\nPictures: %s\nReport:   %s\n", filepath.Join(c.Output, demo.GridFile), filepath.Join(c.Output, demo.ReportFile))
	return nil
}
