package main

import (
	"reflect"

	"github.com/hyperspherediff/hsdiff"
	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
)

// extractorFlags say what turns images into features.
type extractorFlags struct {
	Extractor string    `group:"Extractor" placeholder:"FILE" help:"An ONNX image model, or a saved CNN. The default is to train a CNN on the labels, and cache it."`
	Preset    string    `group:"Extractor" name:"onnx-preset" placeholder:"NAME" help:"The settings of a known model: arcface or inception."`
	Node      string    `group:"Extractor" name:"onnx-output" placeholder:"NODE" help:"The value of the graph that holds the features. The default is the first output."`
	Side      positive  `group:"Extractor" name:"onnx-size" placeholder:"PIXELS" help:"The side of the model's input, if its file leaves that open."`
	Order     string    `group:"Extractor" name:"onnx-order" placeholder:"rgb|bgr" help:"The order of the model's channels. The default is rgb."`
	Mean      []float64 `group:"Extractor" name:"onnx-mean" placeholder:"M" help:"Taken from pixels of 0 to 255: one number, or one for each channel. The default is 0."`
	Std       []float64 `group:"Extractor" name:"onnx-std" placeholder:"S" help:"What the pixels are then divided by. The default is 255."`
}

// open returns the extractor that the flags name, or nil if they name none.
func (f extractorFlags) open() (*hsdiff.Extractor, error) {
	if reflect.ValueOf(f).IsZero() {
		return nil, nil
	}
	if f.Extractor == "" {
		return nil, badinput.Errorf("the --onnx flags describe a model: name its file with --extractor")
	}
	if hsdiff.IsModel(f.Extractor) {
		return nil, badinput.Errorf("%s is a model, whose extractor only embed can use: give an ONNX model, or a file that embed --save-extractor wrote", f.Extractor)
	}
	return hsdiff.OpenExtractor(f.Extractor, hsdiff.ONNXOptions{
		Preset: f.Preset, Output: f.Node, Size: int(f.Side), Order: f.Order, Mean: f.Mean, Std: f.Std,
	})
}

// withExtractor makes images that cannot keep their size load with all the detail that the extractor, if any, can use.
func withExtractor(opts dataset.Options, extractor *hsdiff.Extractor) dataset.Options {
	if extractor != nil {
		opts.DefaultSize = extractor.Side()
	}
	return opts
}
