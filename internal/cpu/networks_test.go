package cpu

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/gobackend"

	"github.com/hyperspherediff/hsdiff/internal/gaussian"
	"github.com/hyperspherediff/hsdiff/internal/kernel"
	"github.com/hyperspherediff/hsdiff/internal/network"
	"github.com/hyperspherediff/hsdiff/internal/train"
)

func uniform(seed uint64, n int, least, most float64) []float32 {
	random, values := rand.New(rand.NewPCG(seed, 0)), make([]float32, n)
	for i := range values {
		values[i] = float32(least + (most-least)*random.Float64())
	}
	return values
}

// denoiser returns one for images of the given dims, or for vectors if there is just one.
func denoiser(shape network.Shape, dims ...int) network.Denoiser {
	dim, rank := product(dims), product(dims)
	d := network.Denoiser{Shape: shape}
	if len(dims) > 1 {
		d.Image, d.LengthSpread, rank = dims, 2, min(dim/3, 256)
	}
	spread := 1 / math.Sqrt(float64(dim))
	d.Gaussian = &gaussian.Model{
		Dim: dim, Basis: uniform(1, rank*dim, -spread, spread), CodeBasis: make([]float32, 9*dim),
		Within: uniform(2, rank+1, 0.5, 1), Total: uniform(3, rank+1, 1, 2),
	}
	return d
}

// batchOf returns rows first to first+count of an endless table of inputs.
func batchOf(d network.Denoiser, first, count int, training bool) network.Batch {
	batch := d.NewBatch(count, training)
	for i, array := range batch {
		for row := range count {
			copy(array.Row(row), uniform(uint64(100*(first+row)+i), len(array.Row(row)), 0.1, 1))
		}
	}
	return batch
}

// randomWeights leaves no layer at zero, as training's first weights do.
func randomWeights(backend compute.Backend, d network.Denoiser) network.Weights {
	weights := network.Weights{}
	for _, spec := range network.Must(network.Declare(backend, d.Denoise, batchOf(d, 0, 1, false))) {
		spec.Spread = 0.5 / math.Sqrt(float64(product(spec.Dims[:len(spec.Dims)-1])))
		weights[spec.Name] = spec.Initial(1)
	}
	return weights
}

var optimiser = train.Optimiser{Adam: 1e-3, Muon: 1e-2}

func losses(backend compute.Backend, d network.Denoiser, rows, steps int) (values []float32) {
	batch := batchOf(d, 0, rows, true)
	stepper := train.NewStepper(backend, d.Loss, batch, optimiser, &train.State{Best: randomWeights(backend, d)}, 1)
	defer stepper.Close()
	for step := range steps {
		values = append(values, float32(stepper.Step(batch, step+1, 1)))
	}
	return values
}

func denoised(backend compute.Backend, d network.Denoiser, first, count int) []network.Array {
	batch := batchOf(d, first, count, false)
	program := network.Must(network.Compile(backend, d.Denoise, randomWeights(backend, d), batch))
	defer program.Close()
	return network.Must(program.Run(batch))
}

var denoisers = map[string]network.Denoiser{
	"mlp":     denoiser(network.Shape{Widths: []int{144}, Blocks: 2, Context: 32}, 37),
	"unet":    denoiser(network.Shape{Widths: []int{16, 32, 96}, Blocks: 1, Patch: 1, Attention: 8, Context: 32}, 14, 15, 3),
	"patches": denoiser(network.Shape{Widths: []int{32, 64}, Blocks: 1, Patch: 2, Context: 32}, 28, 28, 1),
}

func eachDenoiser(t *testing.T, test func(*testing.T, *Backend, network.Denoiser)) {
	eachBackend(t, func(t *testing.T, b *Backend) {
		for name, d := range denoisers {
			t.Run(name, func(t *testing.T) { test(t, b, d) })
		}
	})
}

func TestNetworksTrainAsOnTheStockBackendWithoutIt(t *testing.T) {
	eachDenoiser(t, func(t *testing.T, b *Backend, d network.Denoiser) {
		if err := compare([][]float32{losses(b, d, 3, 3)}, [][]float32{losses(gobackend.GetBackend(), d, 3, 3)}, 1e-3); err != nil {
			t.Error(err)
		}
		denoised(b, d, 0, 3)
		if fallbacks := b.Fallbacks(); len(fallbacks) > 0 {
			t.Errorf("the stock backend was handed %v", fallbacks)
		}
	})
}

func TestTrainingDoesNotDependOnThreads(t *testing.T) {
	eachDenoiser(t, func(t *testing.T, b *Backend, d network.Denoiser) {
		run := func() []float32 { return losses(b, d, 24, 3) }
		want := withThreads(1, run)
		for _, threads := range []int{2, 7} {
			if got := withThreads(threads, run); !slices.Equal(got, want) {
				t.Errorf("losses with %d threads are %v, and %v with one", threads, got, want)
			}
		}
	})
}

func TestRowDoesNotDependOnItsBatch(t *testing.T) {
	eachDenoiser(t, func(t *testing.T, b *Backend, d network.Denoiser) {
		all := denoised(b, d, 0, 130)
		for _, span := range [][2]int{{129, 1}, {5, 2}, {3, 7}, {64, 16}, {11, 37}} {
			for i, some := range denoised(b, d, span[0], span[1]) {
				for row := range span[1] {
					if !slices.Equal(some.Row(row), all[i].Row(span[0]+row)) {
						t.Fatalf("output %d of row %d changes in a batch of %d", i, span[0]+row, span[1])
					}
				}
			}
		}
	})
}

func BenchmarkNetworks(b *testing.B) {
	backend := New(kernel.Supported()[0])
	unet := func(patch int, widths ...int) network.Shape {
		return network.Shape{Widths: widths, Blocks: 1, Patch: patch, Context: 64}
	}
	mlp := network.Shape{Widths: []int{256}, Blocks: 3, Context: 64}
	for _, c := range []struct {
		d    network.Denoiser
		rows int
	}{
		{denoiser(unet(2, 48, 96), 28, 28, 1), 32}, {denoiser(unet(2, 48, 96), 32, 32, 3), 32},
		{denoiser(unet(2, 48, 96, 96), 64, 64, 3), 32}, {denoiser(mlp, 128), 256}, {denoiser(mlp, 768), 256},
	} {
		b.Run(fmt.Sprint("train/", c.d.Gaussian.Dim), func(b *testing.B) {
			batch := batchOf(c.d, 0, c.rows, true)
			o := optimiser
			if c.d.Image == nil {
				o.Muon = 0
			}
			stepper := train.NewStepper(backend, c.d.Loss, batch, o, &train.State{Best: randomWeights(backend, c.d)}, 1)
			defer stepper.Close()
			stepper.Step(batch, 1, 1)
			for b.Loop() {
				stepper.Step(batch, 2, 1)
			}
		})
		b.Run(fmt.Sprint("sample/", c.d.Gaussian.Dim), func(b *testing.B) {
			batch := batchOf(c.d, 0, c.rows, false)
			program := network.Must(network.Compile(backend, c.d.Denoise, randomWeights(backend, c.d), batch))
			defer program.Close()
			network.Must(program.Run(batch))
			for b.Loop() {
				network.Must(program.Run(batch))
			}
		})
	}
}
