package hsdiff

import (
	"context"

	"github.com/hyperspherediff/hsdiff/diffusion"
	"github.com/hyperspherediff/hsdiff/internal/network"
	"github.com/hyperspherediff/hsdiff/internal/parallel"
)

// networkDenoiser shows a compiled network to a sampler, with a condition for each row.
type networkDenoiser struct {
	ctx        context.Context
	program    *network.Program
	inputs     network.Batch
	conditions []network.Condition
}

// Denoise runs the network once. Rows of the batch beyond those given keep what they held, and are ignored.
func (d networkDenoiser) Denoise(dst [][]float64, noisy []diffusion.Observation) error {
	if err := d.ctx.Err(); err != nil {
		return err
	}
	parallel.For(parallel.Workers(), len(noisy), func(_, i int) {
		d.inputs.SetNoisy(i, noisy[i])
		d.inputs.SetCondition(i, d.conditions[i])
	})
	outputs, err := d.program.Run(d.inputs)
	if err != nil {
		return err
	}
	parallel.For(parallel.Workers(), len(dst), func(_, i int) {
		row := dst[i]
		for _, output := range outputs {
			for k, value := range output.Row(i) {
				row[k] = float64(value)
			}
			row = row[output.Dims[1]:]
		}
	})
	return nil
}
