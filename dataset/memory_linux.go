package dataset

import "golang.org/x/sys/unix"

func machineMemory() int {
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) != nil {
		return maxUnpacked
	}
	return int(info.Totalram+info.Totalswap) * int(info.Unit)
}

// preferHugePages spares a large, fresh table most of its page faults, which cost more than reading it.
func preferHugePages(table []byte) {
	const hugePage = 2 << 20
	if len(table) >= 2*hugePage {
		_ = unix.Madvise(table, unix.MADV_HUGEPAGE) // only a hint
	}
}
