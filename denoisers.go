package hsdiff

import (
	"cmp"
	"slices"

	"github.com/hyperspherediff/hsdiff/diffusion"
	"github.com/hyperspherediff/hsdiff/internal/network"
	"github.com/hyperspherediff/hsdiff/internal/parallel"
	"github.com/hyperspherediff/hsdiff/internal/rowset"
)

// networkDenoiser shows the compiled network to a sampler, with a condition for each row.
type networkDenoiser struct {
	*engine
	told []network.Condition
}

// narrowShare of a batch is the size of the narrow one, which is used while three of those hold the rows wanted.
const narrowShare = 8

// Denoise estimates the rows that are given, and leaves the others.
func (d networkDenoiser) Denoise(dst [][]float64, noisy []diffusion.Observation) (err error) {
	if err := d.ctx.Err(); err != nil {
		return err
	}
	rows := slices.DeleteFunc(rowset.All(len(noisy)), func(i int) bool { return noisy[i].Point == nil })
	if d.isMixture() {
		parallel.For(parallel.Workers(), len(rows), func(_, i int) {
			d.mixture.Denoise(dst[rows[i]], noisy[rows[i]].Point, noisy[rows[i]].Variance, d.told[rows[i]].Class)
		})
		return nil
	}
	size := d.size / narrowShare
	if size == 0 || len(rows) > 3*size {
		return d.run(d.programs[0], d.inputs, rows, dst, noisy)
	}
	if d.narrow == nil {
		d.narrowInputs = d.denoiser().NewBatch(size, false)
		if d.narrow, err = d.compile(d.denoiser().Denoise, d.record.Training.Best, d.narrowInputs); err != nil {
			return err
		}
	}
	for some := range slices.Chunk(rows, size) {
		if err := d.run(d.narrow, d.narrowInputs, some, dst, noisy); err != nil {
			return err
		}
	}
	return nil
}

// run calls the network once. Places in the batch beyond the rows keep what they held, and are ignored.
func (d networkDenoiser) run(program *network.Program, inputs network.Batch, rows []int, dst [][]float64, noisy []diffusion.Observation) error {
	parallel.For(parallel.Workers(), len(rows), func(_, i int) {
		inputs.SetNoisy(i, noisy[rows[i]])
		inputs.SetCondition(i, d.told[rows[i]])
		d.setBase(inputs, i, noisy[rows[i]], d.told[rows[i]].Class)
	})
	outputs, err := program.Run(inputs)
	if err != nil {
		return err
	}
	parallel.For(parallel.Workers(), len(rows), func(_, i int) {
		row := dst[rows[i]]
		for _, output := range outputs {
			row = convert(row, output.Row(i))[output.Dims[1]:]
		}
	})
	return nil
}

// pixelDenoiser keeps estimates within the range of pixels, as the true ones are. Flat black and white then stay flat.
type pixelDenoiser struct {
	diffusion.Denoiser
	model   *Model
	classes []int
}

func (d pixelDenoiser) Denoise(dst [][]float64, noisy []diffusion.Observation) error {
	if err := d.Denoiser.Denoise(dst, noisy); err != nil {
		return err
	}
	parallel.For(parallel.Workers(), len(dst), func(_, i int) {
		d.model.record.Encoding.clipPixels(dst[i], d.model.record.Layout.Dim, d.classes[i])
	})
	return nil
}

// blendedDenoiser gives each row its own share of the second denoiser's estimate.
type blendedDenoiser struct {
	first, second diffusion.Denoiser
	shares        []float64
}

func (d blendedDenoiser) Denoise(dst [][]float64, noisy []diffusion.Observation) error {
	others := make([][]float64, len(dst))
	for i, row := range dst {
		others[i] = make([]float64, len(row))
	}
	if err := cmp.Or(d.first.Denoise(dst, noisy), d.second.Denoise(others, noisy)); err != nil {
		return err
	}
	for i, row := range dst {
		blend(row, others[i], d.shares[i])
	}
	return nil
}
