//go:build !linux

package dataset

func machineMemory() int { return maxUnpacked }

func preferHugePages([]byte) {}
