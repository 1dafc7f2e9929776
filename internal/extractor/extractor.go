// Package extractor turns images into feature vectors, with a small CNN that it trains or with an ONNX model.
package extractor

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
	"github.com/hyperspherediff/hsdiff/internal/device"
	"github.com/hyperspherediff/hsdiff/internal/network"
	"github.com/hyperspherediff/hsdiff/internal/parallel"
	"github.com/hyperspherediff/hsdiff/internal/rowset"
)

// A batch holds at most this many images and this many pixels, which bounds memory and the wait for an interrupt.
const maxBatchImages, maxBatchPixels = 128, 1 << 18

// Extractor is a network with fixed weights. It is safe for use by several goroutines.
type Extractor struct {
	// Name says what the features are, in words that fit after "features from".
	Name string
	// FID says that the features are those of the Fréchet Inception distance.
	FID bool
	// Side is the size to load large images at.
	Side  int
	Input Input

	// features maps prepared [batch, height, width, channels] images to [batch, any].
	features func(weights network.Scope, images *network.Node) *network.Node
	weights  network.Weights
	// batch is the only batch size that the network takes, or zero.
	batch int
	// trained is nil for an ONNX model.
	trained *record
}

// Embed returns the features of the images, with their labels and extras. Unless raw is set they have unit length.
func (e *Extractor) Embed(ctx context.Context, images *dataset.Dataset, raw bool, progress func(done, total int)) (*dataset.Dataset, error) {
	if err := checkImages(images); err != nil {
		return nil, err
	}
	total := images.Len()
	batch := network.NewArray(e.batchSize(images), images.Height, images.Width, images.Channels)
	program, err := e.compile(batch)
	if err != nil {
		return nil, err
	}
	defer program.Close()

	out := &dataset.Dataset{Labels: images.Labels, Extras: images.Extras}
	out.Classes, out.IntegerLabels = images.Classes, images.IntegerLabels
	for done := 0; done < total; {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		count := min(batch.Dims[0], total-done)
		parallel.For(parallel.Workers(), count, func(_, i int) {
			row := batch.Row(i)
			for k, value := range images.Image(done + i) {
				row[k] = float32(value)
			}
		})
		results, err := program.Run([]network.Array{batch})
		if err != nil {
			return nil, err
		}
		if done == 0 {
			out.Dim = results[0].Dims[1]
			out.Vectors = make([]float32, 0, total*out.Dim)
		}
		out.Vectors = append(out.Vectors, results[0].Values[:count*out.Dim]...)
		for range count {
			if !scale(out.Vector(done), raw) {
				return nil, badinput.Errorf("the features of image %d (from 0) from %s are all zero or not finite: check the model's scaling and output",
					done, e.Name)
			}
			done++
		}
		if progress != nil {
			progress(done, total)
		}
	}
	return out, nil
}

// batchSize spreads the images evenly over the fewest batches, so that the last one wastes little.
func (e *Extractor) batchSize(images *dataset.Dataset) int {
	pixels := max(images.Height*images.Width, e.Input.Height*e.Input.Width)
	limit := min(max(maxBatchPixels/pixels, parallel.Workers()), maxBatchImages)
	batches := (images.Len() + limit - 1) / limit
	return cmp.Or(e.batch, (images.Len()+batches-1)/batches)
}

func (e *Extractor) compile(batch network.Array) (*network.Program, error) {
	backend, err := device.CPU()
	if err != nil {
		return nil, err
	}
	return network.Compile(backend, e.build, e.weights, []network.Array{batch})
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

// scale gives a row unit length, unless it is to stay raw. It reports whether the row has a direction.
func scale(row []float32, raw bool) bool {
	var sum float64
	for _, value := range row {
		sum += float64(value) * float64(value)
	}
	if !raw {
		factor := 1 / math.Sqrt(sum)
		for i, value := range row {
			row[i] = float32(float64(value) * factor)
		}
	}
	return sum > 0 && sum < math.Inf(1)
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
