// Package selfcheck compares a device with the CPU on small copies of our networks, before the device is trusted.
package selfcheck

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/gomlx/compute"

	"github.com/hyperspherediff/hsdiff/internal/device"
	"github.com/hyperspherediff/hsdiff/internal/gaussian"
	"github.com/hyperspherediff/hsdiff/internal/network"
	"github.com/hyperspherediff/hsdiff/internal/seeded"
	"github.com/hyperspherediff/hsdiff/internal/train"
)

const (
	rows = 4
	// The GPU's backend records a graph at its first two runs, and replays it from the third.
	steps = 3
	// The relative errors allowed: some ten times those of another order of sums, and of TF32.
	exactTolerance, fastTolerance = 1e-3, 3e-2
)

// trial is a network to run and to train.
type trial struct {
	name      string
	denoiser  network.Denoiser
	optimiser train.Optimiser
}

// trials hold every kind of layer, and both optimisers.
func trials() []trial {
	mlp := network.Denoiser{Shape: network.Shape{Widths: []int{32}, Blocks: 1, Context: 16}, Gaussian: classGaussian(16), AngleLoss: network.Geodesic}
	unet := network.Denoiser{
		Shape:    network.Shape{Widths: []int{8, 16}, Blocks: 1, Patch: 2, Attention: 2, Context: 16},
		Gaussian: classGaussian(7 * 7 * 3), Image: []int{7, 7, 3}, LengthSpread: 2,
	}
	adam := train.Optimiser{Adam: 1e-4}
	return []trial{{"the MLP", mlp, adam}, {"the U-Net", unet, adam}, {"the U-Net with Muon", unet, train.Optimiser{Adam: 1e-4, Muon: 1e-3}}}
}

func classGaussian(dim int) *gaussian.Model {
	return gaussian.Fit(gaussian.Rows{Dim: dim, Members: [][]int{{0, 1, 2, 3}, {4, 5, 6, 7}}, Read: func(dst []float64, row int) {
		random := seeded.Stream(0, 0, row, 0)
		for i := range dst {
			dst[i] = random.NormFloat64() / math.Sqrt(float64(dim))
		}
	}}, 4)
}

// Check names the first result on which the device differs from the CPU.
func Check(d device.Device) error {
	return network.Catch(func() {
		cpu := network.Must(device.CPU())
		for _, t := range trials() {
			compare := func(got, want results, tolerance float64) {
				for _, name := range slices.Sorted(maps.Keys(want)) {
					if difference := relativeError(got[name], want[name]); !(difference <= tolerance) {
						panic(fmt.Errorf("in %s, the relative error of the %s is %.2g", t.name, name, difference))
					}
				}
			}
			weights := RandomWeights(network.Must(network.Declare(cpu, t.denoiser.Denoise, t.denoiser.NewBatch(rows, false))))
			compare(t.denoise(d.Exact, weights), t.denoise(cpu, weights), exactTolerance)
			backend, tolerance := t.optimiser.Backend(d.Exact, d.Fast), exactTolerance
			if backend != d.Exact {
				tolerance = fastTolerance
			}
			compare(t.train(backend, weights), t.train(cpu, weights), tolerance)
		}
	})
}

// results holds numbers by what they are.
type results map[string][]float32

func (t trial) denoise(backend compute.Backend, weights network.Weights) results {
	examples, r := t.denoiser.NewBatch(rows, false), results{}
	program := network.Must(network.Compile(backend, t.denoiser.Denoise, weights, examples))
	defer program.Close()
	for step := range steps {
		for i, output := range network.Must(program.Run(RandomBatch(t.denoiser, rows, step)[:len(examples)])) {
			r[fmt.Sprintf("output %d of run %d", i, step)] = output.Values
		}
	}
	return r
}

func (t trial) train(backend compute.Backend, weights network.Weights) results {
	stepper := train.NewStepper(backend, t.denoiser.Loss, t.denoiser.NewBatch(rows, true), t.optimiser, &train.State{Best: weights}, 0)
	defer stepper.Close()
	r := results{}
	for step := range steps {
		r["loss"] = append(r["loss"], float32(stepper.Step(RandomBatch(t.denoiser, rows, step), step+1, 1)))
	}
	trained, momenta := stepper.Weights(), stepper.Momenta()
	for _, name := range slices.Sorted(maps.Keys(weights)) {
		// A few numbers alone may be a sum that nearly cancels, with a large relative error on any device.
		group := "gradient of " + name
		if len(weights[name].Dims) == 1 {
			group = "gradient of the biases"
		}
		r[group] = append(r[group], momenta[name].Values...)
		for i, value := range trained[name].Values {
			r["update"] = append(r["update"], value-weights[name].Values[i])
		}
	}
	return r
}

// relativeError uses the 1-norm, which forgives the few updates of Adam whose sign is a matter of rounding.
func relativeError(got, want []float32) float64 {
	var difference, size float64
	for i, value := range want {
		difference += math.Abs(float64(got[i] - value))
		size += math.Abs(float64(value))
	}
	return difference / max(size, math.SmallestNonzeroFloat32)
}
