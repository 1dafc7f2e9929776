package cpu

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/hyperspherediff/hsdiff/internal/kernel"
)

// allocatePages returns n zeros and a function that frees them. Large arrays get huge pages, which are quicker to
// fault in and to look up, outside the Go heap, where they would let as much garbage pile up again.
func allocatePages(n int) ([]float32, func()) {
	const hugePage = 2 << 20
	if 4*n >= hugePage/2 {
		size := ceilDiv(4*n, hugePage) * hugePage
		if bytes, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE); err == nil {
			_ = unix.Madvise(bytes, unix.MADV_HUGEPAGE) // only a hint
			return unsafe.Slice((*float32)(unsafe.Pointer(&bytes[0])), n), func() { _ = unix.Munmap(bytes) }
		}
	}
	return kernel.Aligned(n), func() {}
}
