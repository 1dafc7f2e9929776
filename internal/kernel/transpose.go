package kernel

import "unsafe"

type transposeArgs struct {
	src, dst       *float32
	srcRow, dstRow int // in bytes
	blocks         int
}

// Transpose sets dst[j*dstRow+i] = src[i*srcRow+j] for i < rows and j < columns.
func (isa ISA) Transpose(rows, columns int, src []float32, srcRow int, dst []float32, dstRow int) {
	_, _ = src[(rows-1)*srcRow+columns-1], dst[(columns-1)*dstRow+rows-1]
	if rows < 8 || columns < 8 {
		for i := range rows {
			for j, x := range src[i*srcRow:][:columns] {
				dst[j*dstRow+i] = x
			}
		}
		return
	}
	// A strip is short, so that the half-written cache lines of dst are still there for the next one.
	// Blocks at the far edges step back and overlap their neighbours.
	const strip = 64
	for j := 0; j < columns; {
		j = min(j, columns-8)
		blocks := min(strip, columns-j) / 8
		for i := 0; i < rows; i += 8 {
			i := min(i, rows-8)
			args := transposeArgs{&src[i*srcRow+j], &dst[j*dstRow+i], 4 * srcRow, 4 * dstRow, blocks}
			isa.call(transposeRoutine, unsafe.Pointer(&args))
		}
		j += 8 * blocks
	}
}
