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

// Embedder is an extractor compiled for images of one shape, for one goroutine.
type Embedder struct {
	program *network.Program
	batch   network.Array
}

// NewEmbedder spreads the expected number of images evenly over the fewest batches, so that the last one wastes little.
func (e *Extractor) NewEmbedder(layout dataset.Layout, expected int) (*Embedder, error) {
	backend, err := device.Backend()
	if err != nil {
		return nil, err
	}
	pixels := max(layout.Height*layout.Width, e.Input.Height*e.Input.Width)
	limit := min(max(maxBatchPixels/pixels, parallel.Workers()), maxBatchImages)
	batches := (expected + limit - 1) / limit
	batch := network.NewArray(cmp.Or(e.batch, (expected+batches-1)/batches), layout.Height, layout.Width, layout.Channels)
	program, err := network.Compile(backend, e.build, e.weights, []network.Array{batch})
	if err != nil {
		return nil, err
	}
	return &Embedder{program, batch}, nil
}

// Close frees the compiled network.
func (e *Embedder) Close() { e.program.Close() }

// BatchSize is the number of images that one run of the network takes.
func (e *Embedder) BatchSize() int { return e.batch.Dims[0] }

// Append adds the raw features of the given rows of the images to the vectors of dst, and sets its Dim.
func (e *Embedder) Append(dst, images *dataset.Dataset, rows []int) error {
	for batch := range slices.Chunk(rows, e.BatchSize()) {
		parallel.For(parallel.Workers(), len(batch), func(_, i int) {
			row := e.batch.Row(i)
			for k, value := range images.Image(batch[i]) {
				row[k] = float32(value)
			}
		})
		results, err := e.program.Run([]network.Array{e.batch})
		if err != nil {
			return err
		}
		dst.Dim = results[0].Dims[1]
		dst.Vectors = append(dst.Vectors, results[0].Values[:len(batch)*dst.Dim]...)
	}
	return nil
}

// Embed returns the features of the images, with their labels and extras. Unless raw is set they have unit length.
func (e *Extractor) Embed(ctx context.Context, images *dataset.Dataset, raw bool, progress func(done, total int)) (*dataset.Dataset, error) {
	if err := checkImages(images); err != nil {
		return nil, err
	}
	total := images.Len()
	embedder, err := e.NewEmbedder(images.Layout, total)
	if err != nil {
		return nil, err
	}
	defer embedder.Close()

	out := &dataset.Dataset{Labels: images.Labels, Extras: images.Extras, Vectors: make([]float32, 0, total*e.Dim)}
	out.Classes, out.IntegerLabels = images.Classes, images.IntegerLabels
	for rows := range slices.Chunk(rowset.All(total), embedder.BatchSize()) {
		if err := cmp.Or(ctx.Err(), embedder.Append(out, images, rows)); err != nil {
			return nil, err
		}
		for _, row := range rows {
			if !scale(out.Vector(row), raw) {
				return nil, badinput.Errorf("the features of image %d (from 0) from %s are all zero or not finite: check the model's scaling and output",
					row, e.Name)
			}
		}
		if progress != nil {
			progress(rows[len(rows)-1]+1, total)
		}
	}
	return out, nil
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
