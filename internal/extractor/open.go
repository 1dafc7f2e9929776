package extractor

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/hyperspherediff/hsdiff/internal/badinput"
	"github.com/hyperspherediff/hsdiff/internal/extractor/onnx"
	"github.com/hyperspherediff/hsdiff/internal/weightfile"
)

// ONNXOptions say how to feed an ONNX model, and where its features are. The root package documents them.
type ONNXOptions struct {
	Preset string    `json:"preset,omitempty"`
	Output string    `json:"output,omitempty"`
	Size   int       `json:"size,omitempty"`
	Order  string    `json:"order,omitempty"`
	Mean   []float64 `json:"mean,omitempty"`
	Std    []float64 `json:"std,omitempty"`
}

// maxFixedBatch keeps a damaged file from taking all memory.
const maxFixedBatch = 1024

// FID is defined on this preset, and on this many features.
const fidPreset, fidFeatures = "inception", 2048

// Both networks take RGB from −1 to 1.
var presets = map[string]ONNXOptions{
	"":        {},
	"arcface": {Size: 112, Mean: []float64{127.5}, Std: []float64{127.5}},
	fidPreset: {Size: 299, Mean: []float64{127.5}, Std: []float64{127.5}},
}

// Open reads an ONNX model or a saved CNN.
func Open(path string, opts ONNXOptions) (e *Extractor, err error) {
	if _, known := presets[opts.Preset]; !known {
		return nil, badinput.Errorf("--onnx-preset %q is unknown: give arcface or inception", opts.Preset)
	}
	if opts.Order = strings.ToLower(opts.Order); !slices.Contains([]string{"", "rgb", "bgr"}, opts.Order) {
		return nil, badinput.Errorf("--onnx-order %q is unknown: give rgb or bgr", opts.Order)
	}
	_, notSafetensors := weightfile.ReadMetadata(path)
	switch {
	case errors.Is(notSafetensors, fs.ErrNotExist):
		err = errors.New("no such file")
	case notSafetensors != nil && filepath.Ext(path) != ".safetensors":
		e, err = openONNX(path, opts)
	case !reflect.ValueOf(opts).IsZero():
		err = errors.New("it is no ONNX model, so leave out the --onnx flags")
	default:
		e, err = openSaved(path)
	}
	if err != nil {
		return nil, badinput.Errorf("cannot use the extractor %s: %w", path, err)
	}
	return e, nil
}

func openONNX(path string, opts ONNXOptions) (*Extractor, error) {
	file, err := onnx.Read(path)
	if err != nil {
		return nil, err
	}
	return (&onnxSource{filepath.Base(path), opts, path}).open(file)
}

func (s *onnxSource) open(file *onnx.File) (e *Extractor, err error) {
	opts := s.Options
	e = &Extractor{Name: s.Name, batch: file.Images.Batch, source: s}
	if opts.Output != "" {
		e.Name += " at " + opts.Output
	}
	if e.Input, err = opts.input(file.Images); err != nil {
		return nil, err
	}
	e.Side = max(e.Input.Height, e.Input.Width)
	model, err := file.Import(opts.Output, e.Input.Height, e.Input.Width)
	if err != nil {
		return nil, err
	}
	e.features, e.weights = model.Features, model.Weights
	if e.Dim, err = e.check(); err != nil || opts.Preset != fidPreset {
		return e, err
	}
	if e.Dim != fidFeatures {
		return nil, fmt.Errorf("it gives %d features, and FID's Inception-v3 gives %d; name its last pool with --onnx-output", e.Dim, fidFeatures)
	}
	standard, _ := ONNXOptions{Preset: fidPreset}.input(onnx.Images{Channels: 3})
	e.FID = reflect.DeepEqual(e.Input, standard)
	return e, nil
}

// input settles what the model is fed, from the options, the preset and the file.
func (o ONNXOptions) input(images onnx.Images) (Input, error) {
	preset := presets[o.Preset]
	size := cmp.Or(o.Size, preset.Size)
	in := Input{Height: cmp.Or(images.Height, size), Width: cmp.Or(images.Width, size), Channels: images.Channels, BGR: o.Order == "bgr"}
	switch {
	case in.Height == 0 || in.Width == 0:
		return Input{}, errors.New("it leaves the size of its images open; give --onnx-size or --onnx-preset")
	case size != 0 && (in.Height != size || in.Width != size):
		return Input{}, fmt.Errorf("it takes %d×%d images, and --onnx-size or --onnx-preset asks for %d×%[3]d", in.Width, in.Height, size)
	case o.Preset != "" && images.Scaled && (o.Mean == nil || o.Std == nil):
		return Input{}, errors.New("it scales its pixels itself, and the preset would scale them twice; give --onnx-mean and --onnx-std (0 and 1 for an ArcFace from MXNet)")
	case images.Batch > maxFixedBatch:
		return Input{}, fmt.Errorf("it takes %d images at a time; export it with a batch of 1, or of any size", images.Batch)
	}
	std := []float64{255}
	if images.Bytes {
		std[0] = 1
	}
	in.Mean, in.Spread = perChannel(in.Channels, o.Mean, preset.Mean, []float64{0}), perChannel(in.Channels, o.Std, preset.Std, std)
	return in, in.validate()
}

// perChannel returns the first choice that is not empty. A single number serves every channel.
func perChannel(channels int, choices ...[]float64) (values []float32) {
	for _, value := range choices[slices.IndexFunc(choices, func(choice []float64) bool { return len(choice) > 0 })] {
		values = append(values, float32(value))
	}
	if len(values) == 1 {
		return slices.Repeat(values, channels)
	}
	return values
}
