package extractor

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gomlx/compute-onnx/support/protos"
	"github.com/gomlx/gomlx/core/graph"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
	"github.com/hyperspherediff/hsdiff/internal/extractor/onnx"
	"github.com/hyperspherediff/hsdiff/internal/network"
)

func expectNear(t *testing.T, got, want []float32, tolerance float64) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(a, b float32) bool { return math.Abs(float64(a-b)) <= tolerance }) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// flat returns an extractor whose features are its prepared pixels.
func flat(in Input) *Extractor {
	return &Extractor{Input: in, features: func(_ network.Scope, x *network.Node) *network.Node { return graph.Reshape(x, x.Shape().Dim(0), -1) }}
}

func oneImage(height, width int, pixels ...uint8) *dataset.Dataset {
	return &dataset.Dataset{Pixels: pixels, Layout: dataset.Layout{Dim: len(pixels), Height: height, Width: width, Channels: len(pixels) / height / width}}
}

func TestWhatAModelIsFed(t *testing.T) {
	raw := ONNXOptions{Std: []float64{1}}
	for name, c := range map[string]struct {
		opts  ONNXOptions
		model onnx.Images
		image *dataset.Dataset
		want  []float32
	}{
		"defaults":       {ONNXOptions{Size: 1}, onnx.Images{Channels: 3}, oneImage(1, 1, 0, 51, 255), []float32{0, 0.2, 1}},
		"bytes":          {ONNXOptions{Size: 1}, onnx.Images{Channels: 3, Bytes: true}, oneImage(1, 1, 0, 51, 255), []float32{0, 51, 255}},
		"preset":         {ONNXOptions{Preset: "arcface", Size: 1}, onnx.Images{Channels: 3}, oneImage(1, 1, 0, 51, 255), []float32{-1, -0.6, 1}},
		"colour to grey": {raw, onnx.Images{Height: 1, Width: 1, Channels: 1}, oneImage(1, 1, 100, 200, 50), []float32{153}},
		"grey to colour": {ONNXOptions{Size: 1, Order: "bgr", Std: []float64{1, 2, 4}}, onnx.Images{Channels: 3}, oneImage(1, 1, 8), []float32{8, 4, 2}},
		"blue first": {
			ONNXOptions{Size: 1, Order: "bgr", Mean: []float64{1, 2, 3}, Std: []float64{2}}, onnx.Images{Channels: 3},
			oneImage(1, 1, 13, 22, 31), []float32{15, 10, 5},
		},
		// Enlarging interpolates between pixel centres. Halving weights the nearest four by 1, 3, 3, 1, less what falls outside.
		"enlarged": {raw, onnx.Images{Height: 1, Width: 4, Channels: 1}, oneImage(1, 2, 0, 100), []float32{0, 25, 75, 100}},
		"shrunk":   {raw, onnx.Images{Height: 2, Width: 1, Channels: 1}, oneImage(4, 1, 0, 70, 140, 70), []float32{50, 100}},
	} {
		t.Run(name, func(t *testing.T) {
			e := flat(network.Must(c.opts.input(c.model)))
			expectNear(t, network.Must(e.Embed(t.Context(), c.image, true, nil)).Vectors, c.want, 1e-4)
		})
	}
}

func TestOptionsThatDoNotFit(t *testing.T) {
	fixed := onnx.Images{Height: 8, Width: 8, Channels: 3}
	for want, c := range map[string]struct {
		opts  ONNXOptions
		model onnx.Images
	}{
		"give --onnx-size":   {ONNXOptions{}, onnx.Images{Channels: 3}},
		"asks for 112×112":   {ONNXOptions{Preset: "arcface"}, fixed},
		"sides run from":     {ONNXOptions{Size: 100_000}, onnx.Images{Channels: 3}},
		"mean [1 2]":         {ONNXOptions{Mean: []float64{1, 2}}, fixed},
		"mean [NaN":          {ONNXOptions{Mean: []float64{math.NaN()}}, fixed},
		"deviation [0 0 0]":  {ONNXOptions{Std: []float64{0}}, fixed},
		"9999 images at a t": {ONNXOptions{Size: 8}, onnx.Images{Batch: 9999, Channels: 3}},
	} {
		if _, err := c.opts.input(c.model); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestFeaturesWithoutADirection(t *testing.T) {
	e := flat(Input{Height: 1, Width: 2, Channels: 1, Mean: []float32{0}, Spread: []float32{1}})
	if _, err := e.Embed(t.Context(), oneImage(1, 2, 0, 0), false, nil); !errors.Is(err, badinput.Err) {
		t.Errorf("got %v, want bad input", err)
	}
}

// writeModel saves a model of any batch and image size, whose features are its mean colour and then zeros.
func writeModel(t *testing.T, firstOp string, features int) string {
	var model protos.ModelProto
	network.Must(0, prototext.Unmarshal(fmt.Appendf(nil, `opset_import {version: 10} graph {
		input {name: "x" type {tensor_type {elem_type: 1 shape {dim {} dim {dim_value: 3} dim {} dim {}}}}}
		node {op_type: %q input: ["x", "x"] output: "first"}
		node {op_type: "GlobalAveragePool" input: "first" output: "mean"}
		node {op_type: "Pad" input: "mean" output: "y" attribute {name: "pads" type: INTS ints: [0, 0, 0, 0, 0, %d, 0, 0]}}
		output {name: "y"}}`, firstOp, features-3), &model))
	path := filepath.Join(t.TempDir(), "model.onnx")
	network.Must(0, os.WriteFile(path, network.Must(proto.Marshal(&model)), 0o600))
	return path
}

func TestOnlyTheUnchangedPresetIsFID(t *testing.T) {
	path, preset := writeModel(t, "Max", 2048), ONNXOptions{Preset: "inception"}
	e := must(Open(path, preset))
	if !e.FID || e.Side != 299 || e.Unseen(oneImage(1, 1, 0)) != nil || !errors.Is(e.Save(path), badinput.Err) {
		t.Errorf("got %+v", e)
	}
	expectNear(t, embed(t, e, oneImage(1, 1, 0, 51, 255)).Vectors[:4], []float32{-0.6509, -0.3906, 0.6509, 0}, 1e-3)
	for _, opts := range []ONNXOptions{{Size: 299}, {Preset: "inception", Size: 64}, {Preset: "inception", Order: "bgr"}} {
		if must(Open(path, opts)).FID {
			t.Errorf("%+v is called FID", opts)
		}
	}
	for want, path := range map[string]string{"gives 1000 features": writeModel(t, "Max", 1000), "scale them twice": writeModel(t, "Mul", 2048)} {
		if _, err := Open(path, preset); !errors.Is(err, badinput.Err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPublishedModels(t *testing.T) {
	folder := os.Getenv("HSDIFF_DATA")
	if folder == "" {
		t.Skip("set HSDIFF_DATA to run published ONNX models")
	}
	digits := network.Must(dataset.Load(filepath.Join(folder, "mnist", "t10k-images-idx3-ubyte.gz"), dataset.Options{}))
	features := func(file string, opts ONNXOptions) []float32 {
		e := must(Open(filepath.Join(folder, "onnx", file), opts))
		return network.Must(e.Embed(t.Context(), digits.Select([]int{1, 0}), true, nil)).Vector(1)
	}
	// The first test digit through ONNX Runtime 1.24, which rounds SqueezeNet's values to float16 as it goes.
	expectNear(t, features("mnist-12.onnx", ONNXOptions{}), []float32{-1.25672, 0.62758, 8.64272, 9.42895, -13.74006, -6.04570, -23.48674, 28.33997, -6.79150, 3.94200}, 1e-4)
	squeezed := features("SqueezeNet_fp16.onnx", ONNXOptions{Output: "fire9/concat_1", Order: "BGR", Std: []float64{1}})
	expectNear(t, squeezed[:8], []float32{0.0467, 0.0000, 2.7268, 0.0155, 1.3672, 0.6654, 0.2238, 0.0450}, 5e-3)
}
