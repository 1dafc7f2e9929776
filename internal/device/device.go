// Package device picks the backend that runs the networks.
package device

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/gobackend"

	"github.com/hyperspherediff/hsdiff/internal/badinput"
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

// Device is where networks run.
type Device struct {
	// Name is "cpu" or "cuda".
	Name string
	// Description fits after "running on".
	Description string
	// Exact computes in float32 throughout. Fast may round the factors of a product to 11 bits (TF32).
	Exact, Fast compute.Backend
}

type choice = func() (Device, error)

var chosen atomic.Pointer[choice]

// Current returns the device that Use chose, or else the CPU.
func Current() (Device, error) {
	if choose := chosen.Load(); choose != nil {
		return (*choose)()
	}
	return cpuDevice("")
}

// Backend returns the current device's exact backend.
func Backend() (compute.Backend, error) {
	d, err := Current()
	return d.Exact, err
}

// Use sets the current device to "cpu", "cuda" or "auto". A GPU must first pass the check. With "auto" the choice
// waits until a network needs it. A choice that may be a GPU is announced.
func Use(name string, check func(Device) error, announce func(Device)) error {
	if name != "auto" && name != "cpu" && name != "cuda" {
		return badinput.Errorf("--device %q is unknown: choose from auto, cpu, cuda", name)
	}
	if name == "cpu" {
		chosen.Store(nil)
		return nil
	}
	ReserveGPU()
	choose := sync.OnceValues(func() (Device, error) {
		d, err := pick(name == "cuda", openGPU, check)
		if err == nil {
			announce(d)
		}
		return d, err
	})
	if name == "cuda" {
		if _, err := choose(); err != nil {
			return err
		}
	}
	chosen.Store(&choose)
	return nil
}

// pick returns the GPU if it opens and passes the check, and otherwise the CPU, unless the GPU is required.
func pick(required bool, open choice, check func(Device) error) (Device, error) {
	gpu, err := open()
	if err == nil {
		if err = check(gpu); err == nil {
			return gpu, nil
		}
		err = fmt.Errorf("%s failed its check against the CPU: %w", gpu.Description, err)
	}
	switch {
	case required:
		return Device{}, badinput.Errorf("--device cuda: %w\nGive --device cpu to go on without a GPU", err)
	case errors.As(err, new(absent)):
		return cpuDevice("")
	}
	reason, _, _ := strings.Cut(err.Error(), "\n")
	return cpuDevice(", because " + reason)
}

// absent says that this machine or this build has no GPU at all, which needs no mention unless one was asked for.
type absent string

func (a absent) Error() string { return string(a) }

func cpuDevice(reason string) (Device, error) {
	backend, err := CPU()
	return Device{"cpu", "the CPU" + reason, backend, backend}, err
}
