//go:build !linux

package cpu

import "github.com/hyperspherediff/hsdiff/internal/kernel"

// allocatePages returns n zeros and a function that frees them.
func allocatePages(n int) ([]float32, func()) { return kernel.Aligned(n), func() {} }
