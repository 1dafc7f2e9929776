package cpu

import (
	"testing"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/support/backendtest"

	"github.com/hyperspherediff/hsdiff/internal/kernel"
)

// eachBackend runs a test on a new backend for each instruction set of this processor.
func eachBackend(t *testing.T, test func(*testing.T, *Backend)) {
	if len(kernel.Supported()) == 0 {
		t.Skip("this processor has no kernels")
	}
	for _, isa := range kernel.Supported() {
		t.Run(isa.String(), func(t *testing.T) { test(t, New(isa)) })
	}
}

func TestConformance(t *testing.T) {
	eachBackend(t, func(t *testing.T, b *Backend) {
		backendtest.RunAll(t, b, nil)
		backendtest.TestFinalize(t, func() (compute.Backend, error) { return New(b.isa), nil })
	})
}
