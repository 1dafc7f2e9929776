package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hyperspherediff/hsdiff"
	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
)

// goodReturn is the cosine to its input below which an end is remarked on.
const goodReturn = 0.999

var (
	placePattern = regexp.MustCompile(`^ ?([-+]?[\d.]+), *([-+]?[\d.]+)$`)
	rowPattern   = regexp.MustCompile(`^(.+):(\d+)$`)
)

type interpolateCommand struct {
	Model  string   `arg:"" help:"A model that train wrote."`
	A      string   `arg:"" help:"Where to start: an image, a file of one row, DATA:ROW counted from 0, or LAT,LON in degrees."`
	B      string   `arg:"" help:"Where to end, likewise."`
	Output string   `short:"o" required:"" placeholder:"OUT" help:"Where to write: .png (a strip), .gif, .npz, .npy, .csv, .parquet, .jsonl or a folder."`
	Frames positive `placeholder:"N" help:"Frames in all, with both ends. The default is 9."`
	Class  []string `placeholder:"A,B" help:"The class of each end, or one for both. The default is each end's label, if the model knows it."`
	Steps  positive `placeholder:"N" help:"Steps of the flow each way. The default is 64 for images and 256 for vectors."`
	Force  bool     `help:"Replace the output if it exists."`
	dataFlags
}

func (interpolateCommand) Help() string {
	return `Both ends are turned into noise by the model's flow. The frames are samples from the great circle between the two.

Example:

    hsdiff interpolate model.safetensors faces.npz:0 faces.npz:17 -o path.npz --frames 12`
}

func (c interpolateCommand) Run(j job) error {
	model, err := hsdiff.Open(c.Model)
	if err != nil {
		return err
	}
	layout := model.Info().Layout
	if len(c.Class) > 2 {
		return badinput.Errorf("--class takes one name for both ends, or two, not %d", len(c.Class))
	}
	for _, name := range c.Class {
		if !slices.Contains(layout.Classes, name) {
			return badinput.Errorf("%s has no class %q: hsdiff inspect lists those that it has", c.Model, name)
		}
	}
	var ends [2]*dataset.Dataset
	names, loaded := []string{c.A, c.B}, map[string]*dataset.Dataset{}
	for i, name := range names {
		if ends[i], err = c.readEnd(j, name, layout, loaded); err != nil {
			return err
		}
		if len(c.Class) > 0 {
			ends[i].Classes, ends[i].Labels, ends[i].IntegerLabels = []string{c.Class[i%len(c.Class)]}, []int32{0}, false
		}
	}
	opts := hsdiff.InterpolateOptions{Frames: int(c.Frames), Steps: int(c.Steps), Progress: j.counter("interpolating", "frames")}
	path, written, err := model.InterpolateTo(j.ctx, c.Output, ends[0], ends[1], opts, dataset.WriteOptions{Force: c.Force})
	if err != nil {
		return err
	}
	for i, name := range names {
		j.say("%s, %s, returns at cosine %.5f.", strings.TrimSpace(name), describeClass(path.Classes[i], len(layout.Classes)), path.Cosines[i])
	}
	if slices.Min(path.Cosines[:]) < goodReturn {
		j.say("That is below %v: give more --steps, or check that the ends are like the training data.", goodReturn)
	}
	j.wrote(c.Output, written, "frames")
	return nil
}

func describeClass(name string, classes int) string {
	switch {
	case name != "":
		return fmt.Sprintf("in class %q", name)
	case classes > 0:
		return "in no known class"
	}
	return "inverted and sampled back"
}

// readEnd returns the one row that an argument names. A file of that very name comes first.
func (c interpolateCommand) readEnd(j job, name string, layout dataset.Layout, loaded map[string]*dataset.Dataset) (_ *dataset.Dataset, err error) {
	path, row := name, -1
	if _, err := os.Stat(name); err != nil {
		if place := placePattern.FindStringSubmatch(name); place != nil {
			return readPlace(place[1], place[2], layout)
		}
		if parts := rowPattern.FindStringSubmatch(name); parts != nil {
			path = parts[1]
			row, _ = strconv.Atoi(parts[2]) // too many digits give the largest number, which is refused below
		}
	}
	if err := checkNotInput(c.Output, path, c.Labels, c.Model); err != nil {
		return nil, err
	}
	if loaded[path] == nil {
		if loaded[path], err = j.load(path, c.rowsFor(layout)); err != nil {
			return nil, err
		}
	}
	data := loaded[path]
	skipped := slices.Sorted(slices.Values(data.Source.SkippedRows))
	before, isSkipped := slices.BinarySearch(skipped, row)
	switch rows := data.Len() + len(skipped); {
	case row < 0 && data.Len() == 1:
		return data.Select([]int{0}), nil
	case row < 0 || row >= rows:
		return nil, badinput.Errorf("%s has %d rows: pick one from %[1]s:0 to %[1]s:%[3]d", path, rows, rows-1)
	case isSkipped:
		return nil, badinput.Errorf("row %d of %s cannot be read: pick another", row, path)
	}
	return data.Select([]int{row - before}), nil
}

func readPlace(latitude, longitude string, layout dataset.Layout) (*dataset.Dataset, error) {
	if !layout.LatLon {
		return nil, badinput.Errorf("%s,%s is a place, and the model was not trained on the globe: give a file, or DATA:ROW", latitude, longitude)
	}
	north, northErr := strconv.ParseFloat(latitude, 32)
	east, eastErr := strconv.ParseFloat(longitude, 32)
	if northErr != nil || eastErr != nil {
		return nil, badinput.Errorf("%s,%s is not two numbers: give degrees, such as 35.7,139.7", latitude, longitude)
	}
	return dataset.Place(north, east)
}
