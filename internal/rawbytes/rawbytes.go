// Package rawbytes views numbers as the bytes that hold them, which are little-endian on every supported CPU.
package rawbytes

import "unsafe"

// Of returns the bytes of the values, without copying.
func Of(values []float32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 4*len(values))
}
