package dataset

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/hyperspherediff/hsdiff/internal/rawbytes"
)

// Limits far above real use. They are checked before anything of that size is allocated.
const (
	maxDim         = 1 << 16 // values in a vector
	maxRows        = 1 << 30
	maxClasses     = 1 << 20
	maxSide        = 4096    // of an image after resizing
	maxImagePixels = 1 << 28 // of an image as stored
	maxFileInTree  = 1 << 30 // bytes in one image or label list
	maxRecord      = 1 << 26 // bytes in one row of text, or in a header
	maxUnpacked    = 1 << 38 // bytes in a data set
	// maxDeflateRatio is the most by which zip, gzip and PNG can compress.
	maxDeflateRatio = 1032
)

var errTruncated = errors.New("the file ends too early, so it is cut short or damaged; copy or save it again")

// product multiplies sizes that a file claims. Where that would overflow, it returns a number above every limit.
func product(sizes ...int) int {
	const tooLarge = 1 << 60
	total := 1
	for _, size := range sizes {
		if size < 0 || size > 0 && total > tooLarge/size {
			return tooLarge
		}
		total *= size
	}
	return total
}

func checkDim(dim int) error {
	switch {
	case dim < 2:
		return fmt.Errorf("each row has %s, and a direction needs at least 2; choose others with --vectors", count(dim, "value"))
	case dim > maxDim:
		return fmt.Errorf("each row has %d values, and the limit is %d; are rows and columns swapped?", dim, maxDim)
	}
	return nil
}

// checkMemory refuses a table that is beyond the limits or this machine's memory.
func checkMemory(rows, width, elementSize int) error {
	size, limit := product(rows, width, elementSize), min(maxUnpacked, machineMemory())
	if size > limit || rows > maxRows {
		return fmt.Errorf("%d rows of %d values take %.1f GB, and the limit here is %.1f GB and %d rows; use fewer rows or, for images, a smaller --size",
			rows, width, float64(size)/1e9, float64(limit)/1e9, maxRows)
	}
	return nil
}

// allocate returns a table of rows × width zeros if checkMemory allows it, and nil if that is no values at all.
func allocate[T any](rows, width int) ([]T, error) {
	var element T
	if err := checkMemory(rows, width, int(unsafe.Sizeof(element))); err != nil || rows*width == 0 {
		return nil, err
	}
	table := make([]T, rows*width)
	preferHugePages(rawbytes.Of(table))
	return table, nil
}
