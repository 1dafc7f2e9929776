package diffusion_test

import (
	"fmt"
	"testing"

	"github.com/hyperspherediff/hsdiff/diffusion"
)

func TestSamplersMatchTheOracle(t *testing.T) {
	for _, c := range []struct {
		name    string
		sampler diffusion.Sampler
		process diffusion.Process
		steps   int
	}{
		{"flow", diffusion.Flow, diffusion.VMF{}, diffusion.FlowSteps},
		{"flow/hybrid", diffusion.Flow, diffusion.Hybrid{}, diffusion.FlowSteps},
	} {
		for _, dim := range oracleDims {
			t.Run(fmt.Sprintf("%s/d=%d", c.name, dim), func(t *testing.T) {
				o := newOracle(dim)
				if c.process == (diffusion.Hybrid{}) {
					o = o.withLength()
				}
				o.check(t, o.sample(t, c.sampler, c.process, c.steps, oracleSamples), nil)
			})
		}
	}
}
