// Package device picks the backend that runs the networks.
package device

import (
	"sync"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/gobackend"

	"github.com/hyperspherediff/hsdiff/internal/cpu"
	"github.com/hyperspherediff/hsdiff/internal/kernel"
)

// CPU returns the process's one CPU backend: ours where the processor has its kernels, and else GoMLX's own.
var CPU = sync.OnceValues(func() (compute.Backend, error) {
	if supported := kernel.Supported(); len(supported) > 0 {
		return cpu.New(supported[0]), nil
	}
	return gobackend.New("")
})
