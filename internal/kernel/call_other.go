//go:build !amd64

package kernel

import "unsafe"

// Supported lists the instruction sets that this processor runs, the fastest first.
func Supported() []ISA { return nil }

func (isa ISA) call(routine, unsafe.Pointer) { panic("kernel: this processor lacks " + isa.String()) }
