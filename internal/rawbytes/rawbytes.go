// Package rawbytes views numbers as the bytes that hold them, which are little-endian on every supported CPU.
package rawbytes

import "unsafe"

// Of returns the bytes of the values, without copying.
func Of[T any](values []T) []byte { return As[byte](values) }

// As views the memory of a slice as another type, without copying. Bytes that fill no whole element are left off.
func As[To, From any](values []From) []To {
	var from From
	var to To
	length := len(values) * int(unsafe.Sizeof(from)) / int(unsafe.Sizeof(to))
	if length == 0 {
		return nil
	}
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(values))), length)
}
