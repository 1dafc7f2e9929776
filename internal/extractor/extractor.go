// Package extractor turns images into feature vectors, with a small CNN that it trains or with an ONNX model.
package extractor

import (
	"cmp"
	"slices"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
	"github.com/hyperspherediff/hsdiff/internal/device"
	"github.com/hyperspherediff/hsdiff/internal/network"
	"github.com/hyperspherediff/hsdiff/internal/rowset"
)

// Extractor is a network with fixed weights. It is safe for use by several goroutines.
type Extractor struct {
	// Name says what the features are, in words that fit after "features from".
	Name string
	// FID says that the features are those of the Fréchet Inception distance.
	FID bool
	// Side is the size to load large images at.
	Side int
	// Dim is the number of features.
	Dim   int
	Input Input

	// features maps prepared [batch, height, width, channels] images to [batch, any].
	features func(weights network.Scope, images *network.Node) *network.Node
	weights  network.Weights
	// batch is the only batch size that the network takes, or zero.
	batch int
	// Either trained or source is set, and packed too if the extractor came out of a model.
	trained *record
	source  *onnxSource
	packed  *Packed
}

func (e *Extractor) build(s network.Scope, inputs []*network.Node) []*network.Node {
	return []*network.Node{e.features(s, e.Input.prepare(inputs[0]))}
}

// check builds the network without compiling it, looks up its weights, and returns the number of features.
func (e *Extractor) check() (features int, err error) {
	backend, err := device.CPU()
	if err != nil {
		return 0, err
	}
	specs, err := network.Declare(backend, func(s network.Scope, inputs []*network.Node) []*network.Node {
		features = e.build(s, inputs)[0].Shape().Dim(1)
		return nil
	}, []network.Array{{Dims: []int{cmp.Or(e.batch, 2), e.Input.Height, e.Input.Width, e.Input.Channels}}})
	for _, spec := range specs {
		if _, err := e.weights.Lookup(spec); err != nil {
			return 0, err
		}
	}
	return features, err
}

// Unseen returns the rows of the images that the extractor was not trained on, or nil if that is all of them.
func (e *Extractor) Unseen(images *dataset.Dataset) []int {
	if e.trained == nil {
		return nil
	}
	unseen := []int{}
	for row, sum := range rowset.Sums(images) {
		if _, seen := slices.BinarySearch(e.trained.Seen, sum); !seen {
			unseen = append(unseen, row)
		}
	}
	if len(unseen) == images.Len() {
		return nil
	}
	return unseen
}

func checkImages(data *dataset.Dataset) error {
	if err := data.Validate(); err != nil {
		return err
	}
	if !data.IsImages() {
		return badinput.Errorf("an extractor takes images, and this data holds vectors, which are features already")
	}
	if data.Len() == 0 {
		return badinput.Errorf("there are no images")
	}
	return nil
}
