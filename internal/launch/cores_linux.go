package launch

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// allottedCores counts the cores that the job has on this machine, whatever this rank is bound to.
// A thread that asks for every core is given those of its control group.
func allottedCores() int {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var bound, all, granted unix.CPUSet
	all.Fill()
	if unix.SchedGetaffinity(0, &bound) != nil || unix.SchedSetaffinity(0, &all) != nil {
		return runtime.NumCPU()
	}
	defer func() { _ = unix.SchedSetaffinity(0, &bound) }() // it had these cores a moment ago
	if unix.SchedGetaffinity(0, &granted) != nil {
		return runtime.NumCPU()
	}
	return granted.Count()
}
