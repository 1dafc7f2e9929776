package diffusion_test

import (
	"fmt"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/hyperspherediff/hsdiff/diffusion"
)

func TestInvertUndoesTheFlow(t *testing.T) {
	for _, c := range []struct {
		oracle  oracle
		process diffusion.Process
	}{
		{newOracle(3), diffusion.VMF{}}, {newOracle(128), diffusion.VMF{}}, {newOracle(128).withLength(), diffusion.Hybrid{}},
	} {
		t.Run(fmt.Sprintf("%T/d=%d", c.process, c.oracle.dim), func(t *testing.T) {
			rows := c.oracle.draw(100, nil)
			job := c.oracle.job(c.process, 128, 0, len(rows))
			latents, err := diffusion.Invert(job, rows)
			if err != nil {
				t.Fatal(err)
			}
			// A row has no noise along its radius, so one of the latent's dimensions has no spread.
			dim := float64(c.oracle.dim)
			near(t, "the latents' variance over s²", stat.Variance(slices.Concat(latents...), nil)/(job.Scale*job.Scale), (dim-1)/dim, 0.1)
			back, err := diffusion.FlowFrom(job, latents)
			if err != nil {
				t.Fatal(err)
			}
			var worst float64
			for r, row := range rows {
				worst = max(worst, floats.Distance(row, back[r], 2))
			}
			near(t, "the largest distance from a row to its return", worst, 0, 0.005)
		})
	}
}

// The modes are 0.003 wide, a hundredth of the scale, and the plain grids stop far above that.
func TestDetailLetsSamplersDrawASharpLaw(t *testing.T) {
	o := newOracle(3)
	o.kappa = 1e5
	for name, c := range map[string]struct {
		sampler diffusion.Sampler
		steps   int
	}{"flow": {diffusion.Flow, 3 * diffusion.FlowSteps}, "vmf": {diffusion.ScoreChain, diffusion.ChainSteps}} {
		t.Run(name, func(t *testing.T) {
			o.check(t, o.sample(t, func(job diffusion.Job) ([][]float64, error) {
				job.Detail = 0.003
				return c.sampler(job)
			}, diffusion.VMF{}, c.steps, oracleSamples), nil)
		})
	}
}
