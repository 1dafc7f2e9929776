package cpu

import (
	"errors"
	"sync"
	"unsafe"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"

	"github.com/hyperspherediff/hsdiff/internal/kernel"
)

// buffer holds the bytes of an array of any type in a whole number of float32s.
type buffer struct {
	backend *Backend
	shape   shapes.Shape
	values  []float32 // nil once finalized or donated
}

func words(shape shapes.Shape) int { return ceilDiv(int(shape.ByteSize()), 4) }

// typed returns the memory of values as a slice of the shape's Go type.
func typed(values []float32, shape shapes.Shape) any {
	length := int(shape.ByteSize()) / int(shape.DType.GoType().Size())
	return dtypes.UnsafeAnySliceFromBytes(unsafe.Pointer(unsafe.SliceData(values)), shape.DType, length)
}

func (b *Backend) pool(size int) *sync.Pool {
	pool, ok := b.pools.Load(size)
	if !ok {
		pool, _ = b.pools.LoadOrStore(size, &sync.Pool{New: func() any { return unsafe.SliceData(kernel.Aligned(size)) }})
	}
	return pool.(*sync.Pool)
}

// newBuffer returns a buffer with undefined contents.
func (b *Backend) newBuffer(shape shapes.Shape) *buffer {
	size := words(shape)
	return &buffer{b, shape, unsafe.Slice(b.pool(size).Get().(*float32), size+kernel.Slack)[:size]}
}

// HasSharedBuffers implements compute.Backend.
func (b *Backend) HasSharedBuffers() bool { return true }

// NewSharedBuffer implements compute.Backend.
func (b *Backend) NewSharedBuffer(_ compute.DeviceNum, shape shapes.Shape) (compute.Buffer, any, error) {
	if err := b.usable(); err != nil {
		return nil, nil, err
	}
	shared := b.newBuffer(shape)
	clear(shared.values)
	return shared, typed(shared.values, shape), nil
}

// BufferFromFlatData implements compute.Backend.
func (b *Backend) BufferFromFlatData(_ compute.DeviceNum, flat any, shape shapes.Shape) (compute.Buffer, error) {
	if err := b.usable(); err != nil {
		return nil, err
	}
	filled := b.newBuffer(shape)
	if err := dtypes.SafeCopyAnySlice(typed(filled.values, shape), flat); err != nil {
		return nil, err
	}
	return filled, nil
}

func (b *buffer) Backend() compute.Backend              { return b.backend }
func (b *buffer) Shape() (shapes.Shape, error)          { return b.shape, nil }
func (b *buffer) DeviceNum() (compute.DeviceNum, error) { return 0, nil }

func (b *buffer) CopyToDevice(compute.DeviceNum) (compute.Buffer, error) {
	return nil, errors.New("the CPU backend has one device")
}

func (b *buffer) Finalize() error {
	if b.values != nil {
		b.backend.pool(len(b.values)).Put(unsafe.SliceData(b.values))
		b.values = nil
	}
	return nil
}

func (b *buffer) Data() (any, error) {
	if err := b.backend.usable(); err != nil {
		return nil, err
	}
	if b.values == nil {
		return nil, errors.New("the buffer was finalized or donated")
	}
	return typed(b.values, b.shape), nil
}

func (b *buffer) ToFlatData(flat any) error {
	data, err := b.Data()
	if err != nil {
		return err
	}
	return dtypes.SafeCopyAnySlice(flat, data)
}
