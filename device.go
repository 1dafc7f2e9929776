package hsdiff

import (
	"github.com/hyperspherediff/hsdiff/internal/device"
	"github.com/hyperspherediff/hsdiff/internal/selfcheck"
)

// UseDevice chooses where this process runs its networks from now on, and describes that place. Until it is called,
// they run on the CPU. Models and extractors belong to no device.
//
// The name is "cpu", "cuda" or "auto". A GPU must first agree with the CPU on a few small networks. If it does not,
// or there is none, "cuda" is an error and "auto" takes the CPU.
func UseDevice(name string) (description string, err error) {
	if err := device.Use(name, selfcheck.Check, func(device.Device) {}); err != nil {
		return "", err
	}
	d, err := device.Current()
	return d.Description, err
}
