// Package mpi lets the processes that mpirun or srun started work together, through Open MPI, which it loads on demand.
//
// All ranks must make the same calls in the same order, until one fails. That rank calls Agree or Leave with its
// error, and the others get the error from whichever call they are in. So no rank waits for one that has given up.
package mpi

import (
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/hyperspherediff/hsdiff/internal/badinput"
	"github.com/hyperspherediff/hsdiff/internal/launch"
)

// World is this process's link to the other ranks, for one goroutine at a time. Nil is the world of a process alone.
type World struct {
	lib        *library
	rank, size int32
	left       bool
}

var joined atomic.Bool

// Join waits for the other ranks. If there are none, it loads nothing and returns nil.
func Join() (*World, error) {
	ranks := launch.Here().Ranks
	if ranks == 1 {
		return nil, nil
	}
	lib, err := open()
	if err != nil {
		return nil, badinput.Errorf("cannot train as one of %d ranks: %w", ranks, err)
	}
	if joined.Swap(true) {
		return nil, badinput.Errorf("a process can join its cluster only once")
	}
	w := &World{lib: lib}
	lib.initThread(0, 0, threadSerialized, new(int32))
	lib.commRank(lib.world, &w.rank)
	lib.commSize(lib.world, &w.size)
	if w.Size() != ranks {
		lib.finalize()
		return nil, badinput.Errorf("%d ranks were started, and Open MPI finds %d: use its own mpirun, or srun --mpi=pmix", ranks, w.size)
	}
	return w, nil
}

// Rank returns the number of this process, from 0.
func (w *World) Rank() int {
	if w == nil {
		return 0
	}
	return int(w.rank)
}

// Size returns the number of ranks.
func (w *World) Size() int {
	if w == nil {
		return 1
	}
	return int(w.size)
}

// Part returns this rank's part of a number of items, which all ranks share as evenly as can be.
func (w *World) Part(items int) (from, to int) {
	return items * w.Rank() / w.Size(), items * (w.Rank() + 1) / w.Size()
}

// Sum replaces each value with its sum over all ranks.
func Sum[T float32 | float64](w *World, values []T) error {
	if err := w.Agree(nil); err != nil || w == nil {
		return err
	}
	kind := w.lib.float32
	if _, wide := any(values).([]float64); wide {
		kind = w.lib.float64
	}
	for chunk := range slices.Chunk(values, maxCount) {
		w.lib.allreduce(inPlace, unsafe.Pointer(&chunk[0]), int32(len(chunk)), kind, w.lib.sum, w.lib.world)
	}
	return nil
}

// Gather fills in the other ranks' parts of the values, which come in order, with the given counts.
func (w *World) Gather(values []float32, counts []int32) error {
	if err := w.Agree(nil); err != nil || w == nil {
		return err
	}
	offsets := make([]int32, len(counts))
	for i, count := range counts[:len(counts)-1] {
		offsets[i+1] = offsets[i] + count
	}
	w.lib.allgatherv(inPlace, 0, w.lib.float32, &values[0], &counts[0], &offsets[0], w.lib.float32, w.lib.world)
	return nil
}

// Broadcast returns on every rank the content that rank 0 gave.
func (w *World) Broadcast(content []byte) ([]byte, error) {
	if err := w.Agree(nil); err != nil || w == nil {
		return content, err
	}
	return w.broadcast(content, 0), nil
}

func (w *World) broadcast(content []byte, from int32) []byte {
	size := int64(len(content))
	w.lib.bcast(unsafe.Pointer(&size), int32(unsafe.Sizeof(size)), w.lib.byte, from, w.lib.world)
	if w.rank != from {
		content = make([]byte, size)
	}
	for chunk := range slices.Chunk(content, maxCount) {
		w.lib.bcast(unsafe.Pointer(&chunk[0]), int32(len(chunk)), w.lib.byte, from, w.lib.world)
	}
	return content
}
