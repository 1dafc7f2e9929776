package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/hyperspherediff/hsdiff"
	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
)

// dataFlags say how to read a data set.
type dataFlags struct {
	Labels  string `group:"Data" placeholder:"FILE|COLUMN" help:"Where the labels are, or \"none\". The default is to look for them."`
	Vectors string `group:"Data" placeholder:"COLUMN|KEY" help:"Which array or columns hold the rows, if there is a choice."`
	SkipBad bool   `group:"Data" help:"Drop the rows that cannot be read, rather than stop."`
	Size    int    `group:"Data" placeholder:"PIXELS" help:"Resize and centre-crop images to this side."`
}

func (f dataFlags) options() dataset.Options {
	return dataset.Options{Labels: f.Labels, Vectors: f.Vectors, SkipBad: f.SkipBad, Size: f.Size}
}

// optionsFor brings images to the shape of a model's.
func (f dataFlags) optionsFor(layout dataset.Layout) dataset.Options {
	opts := f.options()
	opts.Height, opts.Width, opts.Channels = layout.Height, layout.Width, layout.Channels
	return opts
}

// load reads a data set and says how it was understood. An interrupt does not wait for it.
func (j job) load(path string, opts dataset.Options) (*dataset.Dataset, error) {
	var data *dataset.Dataset
	loaded := make(chan error, 1)
	go func() {
		var err error
		data, err = dataset.Load(path, opts)
		loaded <- err
	}()
	select {
	case <-j.ctx.Done():
		return nil, j.ctx.Err()
	case err := <-loaded:
		if err != nil && isFile(path) && hsdiff.IsModel(path) {
			return nil, badinput.Errorf("%s is a model, and data is needed in its place: see --help for the order of the files", path)
		}
		if err != nil {
			return nil, err
		}
	}
	j.say("Read %s: %s (%v).", path, data.Summary(), data.Source)
	return data, nil
}

// checkNotInput refuses an output that is one of the inputs, which even --force should not destroy.
func checkNotInput(output string, inputs ...string) error {
	written, _ := os.Stat(output) // a missing file is the same as no other
	for _, input := range inputs {
		if read, err := os.Stat(input); err == nil && os.SameFile(written, read) {
			return badinput.Errorf("%s is also an input of this command: give the output another name", output)
		}
	}
	return nil
}

// positive is a number whose flag refuses zero, which the library would take to mean "not given".
type positive int

func (p *positive) UnmarshalText(text []byte) error {
	number, err := strconv.Atoi(string(text))
	if err != nil || number < 1 {
		return fmt.Errorf("give a whole number from 1 up, not %q", text)
	}
	*p = positive(number)
	return nil
}

// span is a positive duration, such as 90s or 10m.
type span time.Duration

func (s *span) UnmarshalText(text []byte) error {
	duration, err := time.ParseDuration(string(text))
	if err != nil || duration <= 0 {
		return errors.New("give a time with its unit, such as 90s, 10m or 2h")
	}
	*s = span(duration)
	return nil
}

func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
