package main

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hyperspherediff/hsdiff"
	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/network"
	"github.com/hyperspherediff/hsdiff/internal/synthetic"
)

// The images are too large for the loader to keep their size unless it is told that of the model.
func TestONNXFlagsAndLargeImagesReachTheModel(t *testing.T) {
	if os.Getenv("HSDIFF_DATA") == "" {
		t.Skip("set HSDIFF_DATA to run a published ONNX model")
	}
	model := filepath.Join(os.Getenv("HSDIFF_DATA"), "onnx", "SqueezeNet_fp16.onnx")
	in, out := filepath.Join(t.TempDir(), "images.npz"), filepath.Join(t.TempDir(), "features.npz")
	images := synthetic.Images(rand.New(rand.NewPCG(1, 2)), 224, 224, 3, 1, 1)
	network.Must(0, dataset.Save(in, images, dataset.WriteOptions{}))

	flags := strings.Fields("-q --onnx-output fire9/concat_1 --onnx-size 224 --onnx-order bgr --onnx-mean 104,117,123 --onnx-std 2")
	if err := run(append([]string{"embed", in, "-o", out, "--extractor", model}, flags...)); err != nil {
		t.Fatal(err)
	}
	extractor := network.Must(hsdiff.OpenExtractor(model, hsdiff.ONNXOptions{
		Output: "fire9/concat_1", Order: "bgr", Mean: []float64{104, 117, 123}, Std: []float64{2},
	}))
	got, want := network.Must(dataset.Load(out, dataset.Options{})), network.Must(extractor.Embed(t.Context(), images, hsdiff.EmbedOptions{}))
	if got.Dim != 512 || !slices.Equal(got.Vectors, want.Vectors) {
		t.Errorf("the command gave %s, which differ from the library's", got.Summary())
	}
}
