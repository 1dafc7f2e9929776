// Package cpu is a GoMLX backend that runs float32 graphs of static shape on the assembly of package kernel.
// What it does not do itself it hands to GoMLX's stock backend, one operation at a time.
//
// Results do not depend on the number of threads, and a row's result does not depend on the rest of its batch.
// docs/architecture.md follows a graph through the files of this package.
package cpu

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/gobackend"
	"github.com/gomlx/compute/notimplemented"

	"github.com/hyperspherediff/hsdiff/internal/kernel"
)

// Backend implements compute.Backend. A graph uses as many cores as GOMAXPROCS allowed when it was compiled.
type Backend struct {
	isa       kernel.ISA
	stock     func() (compute.Backend, error)
	pools     sync.Map // of spare buffers, by size
	finalized atomic.Bool

	mutex     sync.Mutex
	fallbacks map[string]bool
}

// New returns a backend for one of the instruction sets in kernel.Supported.
func New(isa kernel.ISA) *Backend {
	stock := sync.OnceValues(func() (compute.Backend, error) { return gobackend.New("") })
	return &Backend{isa: isa, stock: stock, fallbacks: map[string]bool{}}
}

// Fallbacks names the operations that the graphs compiled so far hand to the stock backend.
func (b *Backend) Fallbacks() []string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return slices.Sorted(maps.Keys(b.fallbacks))
}

func (b *Backend) noteFallbacks(nodes []*node) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for _, n := range nodes {
		if n.kind == computed && strings.HasPrefix(n.job.name, stockPrefix) {
			b.fallbacks[strings.TrimPrefix(n.job.name, stockPrefix)] = true
		}
	}
}

// Name implements compute.Backend.
func (b *Backend) Name() string { return "cpu" }

func (b *Backend) String() string { return b.Name() }

// Description implements compute.Backend.
func (b *Backend) Description() string { return "CPU with " + b.isa.String() }

// NumDevices implements compute.Backend.
func (b *Backend) NumDevices() int { return 1 }

// DeviceDescription implements compute.Backend.
func (b *Backend) DeviceDescription(compute.DeviceNum) string { return b.Description() }

// Capabilities implements compute.Backend.
func (b *Backend) Capabilities() compute.Capabilities { return capabilities() }

// Finalize implements compute.Backend. Executables and buffers free their memory when they are collected.
func (b *Backend) Finalize() { b.finalized.Store(true) }

// IsFinalized implements compute.Backend.
func (b *Backend) IsFinalized() bool { return b.finalized.Load() }

func (b *Backend) usable() error {
	if b.IsFinalized() {
		return compute.ErrBackendFinalized
	}
	return nil
}

// Builder implements compute.Backend.
func (b *Backend) Builder(name string) compute.Builder {
	missing := func(op compute.OpType) error { return fmt.Errorf("%s on the CPU: %w", op, compute.ErrNotImplemented) }
	made := &builder{Builder: notimplemented.Builder{ErrFn: missing}, backend: b, name: name}
	made.main = &function{
		Function: notimplemented.Function{ErrFn: missing},
		builder:  made, graph: newGraph(b.isa), executable: &executable{backend: b},
	}
	return made
}
