// Package smeguard turns off GoMLX's kernels for Arm's matrix extension where they give wrong numbers. They assume
// Apple's vectors of 512 bits, and other lengths exist: QEMU's is 256.
//
// GoMLX reads its switch while it is initialised, after os. Go initialises the first ready package by import path,
// so this one comes before os for as long as it imports nothing but syscall.
package smeguard

import "syscall"

const (
	prSMEGetVL, prSMEVLLenMask = 64, 0xffff // from linux/prctl.h
	assumedBytes               = 64
)

func init() {
	length, _, errno := syscall.RawSyscall(syscall.SYS_PRCTL, prSMEGetVL, 0, 0)
	if errno != 0 || length&prSMEVLLenMask != assumedBytes {
		_ = syscall.Setenv("GOMLX_GO_SIMD_SME", "false") // fails only for a malformed name
	}
}
