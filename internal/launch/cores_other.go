//go:build !linux

package launch

import "runtime"

func allottedCores() int { return runtime.NumCPU() }
