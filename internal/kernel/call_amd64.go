package kernel

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

// Supported lists the instruction sets that this processor runs, the fastest first.
func Supported() []ISA {
	switch {
	case !cpu.X86.HasAVX2 || !cpu.X86.HasFMA:
		return nil
	case cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ:
		return []ISA{AVX512, AVX2}
	}
	return []ISA{AVX2}
}

// call runs an assembly routine. The calls are direct so that args can stay on the stack.
func (isa ISA) call(r routine, args unsafe.Pointer) {
	p, wide := (*byte)(args), isa == AVX512
	switch {
	case r == panelRoutine && wide:
		panelAVX512(p)
	case r == panelRoutine:
		panelAVX2(p)
	case r == machineRoutine && wide:
		machineAVX512(p)
	case r == machineRoutine:
		machineAVX2(p)
	case r == transposeRoutine:
		transposeAVX2(p)
	case r == handlersRoutine && wide:
		handlersAVX512(p)
	case r == handlersRoutine:
		handlersAVX2(p)
	case r == inputTransform && wide:
		winogradInputAVX512(p)
	case r == inputTransform:
		winogradInputAVX2(p)
	case r == outputTransform && wide:
		winogradOutputAVX512(p)
	case r == outputTransform:
		winogradOutputAVX2(p)
	case r == outputGradientTransform && wide:
		winogradOutputGradientAVX512(p)
	case r == outputGradientTransform:
		winogradOutputGradientAVX2(p)
	case r == filterTransform && wide:
		winogradFilterAVX512(p)
	case r == filterTransform:
		winogradFilterAVX2(p)
	case r == filterGradientTransform && wide:
		winogradFilterGradientAVX512(p)
	case r == filterGradientTransform:
		winogradFilterGradientAVX2(p)
	}
}
