package main

import (
	"fmt"

	"github.com/hyperspherediff/hsdiff"
	"github.com/hyperspherediff/hsdiff/dataset"
)

type inspectCommand struct {
	Path string `arg:"" name:"data|model" help:"A data set, or a model that train wrote."`
	JSON bool   `help:"Print JSON."`
	dataFlags
}

func (inspectCommand) Help() string {
	return `Example:

    hsdiff inspect faces.npz`
}

// shapeReport is what data sets and models have in common.
type shapeReport struct {
	Kind    string         `json:"kind"`
	Rows    int            `json:"rows"`
	Dim     int            `json:"dim"`
	Shape   []int          `json:"shape"`
	Classes map[string]int `json:"classes"`
}

func newShapeReport(layout dataset.Layout, rows int, counts []int) shapeReport {
	r := shapeReport{Kind: "vectors", Rows: rows, Dim: layout.Dim, Shape: []int{layout.Dim}, Classes: map[string]int{}}
	if layout.IsImages() {
		r.Kind, r.Shape = "images", []int{layout.Height, layout.Width, layout.Channels}
	}
	for class, count := range counts {
		r.Classes[layout.Classes[class]] = count
	}
	return r
}

func (c inspectCommand) Run(j job) error {
	if hsdiff.IsModel(c.Path) {
		return c.inspectModel()
	}
	j.console = newConsole(true) // the result says it all
	data, err := j.load(c.Path, c.options())
	if err != nil {
		return err
	}
	lengths, source := data.Lengths(), data.Source
	if c.JSON {
		return printJSON(struct {
			shapeReport
			Lengths *dataset.Lengths `json:"lengths,omitempty"`
			Source  dataset.Source   `json:"source"`
		}{newShapeReport(data.Layout, data.Len(), data.Counts()), lengths, source})
	}
	lines := [][2]string{
		{"data", data.Summary()}, {"format", source.Format}, {"rows from", source.Vectors}, {"labels from", source.Labels}, {"resize", source.Resize},
	}
	if lengths != nil {
		lines = append(lines, [2]string{"lengths", fmt.Sprintf("%.4g to %.4g, mean %.4g", lengths.Min, lengths.Max, lengths.Mean)})
	}
	for _, item := range source.LeftOut {
		lines = append(lines, [2]string{"left out", item})
	}
	return printLines(lines, data.Classes, data.Counts())
}

func (c inspectCommand) inspectModel() error {
	model, err := hsdiff.Open(c.Path)
	if err != nil {
		return err
	}
	info := model.Info()
	shape := newShapeReport(info.Layout, info.Rows, info.Counts)
	if c.JSON {
		return printJSON(struct {
			FormatVersion int `json:"format_version"`
			shapeReport
			hsdiff.Info
		}{hsdiff.FormatVersion, shape, info})
	}
	return printLines([][2]string{
		{"model", fmt.Sprintf("%s of shape %v, format version %d", shape.Kind, shape.Shape, hsdiff.FormatVersion)},
		{"data", fmt.Sprintf("%d rows, of which %d held out", info.Rows, info.HeldOut)},
		{"resize", info.Resize},
		{"process", info.Process},
		{"mixture", describeMixture(info)},
		{"network", fmt.Sprintf("%s, %d parameters", info.Preset, info.Parameters)},
		{"told", describeCondition(info)},
		{"difficulty by", info.Extractor},
		{"settings", fmt.Sprintf("batch size %d, seed %d", info.BatchSize, info.Seed)},
		{"training", describeTraining(info)},
	}, info.Layout.Classes, info.Counts)
}
