package mpi

import "unsafe"

// library holds the functions and handles that we use of Open MPI, whose handles are pointers.
// The functions return no status: by MPI's default, a failure in one ends the whole job.
type library struct {
	initThread func(argc, argv uintptr, required int32, provided *int32)
	finalize   func()
	commRank   func(comm uintptr, rank *int32)
	commSize   func(comm uintptr, size *int32)
	allreduce  func(from uintptr, values unsafe.Pointer, count int32, kind, op, comm uintptr)
	allgatherv func(from uintptr, count int32, fromKind uintptr, values *float32, counts, offsets *int32, kind, comm uintptr)
	bcast      func(values unsafe.Pointer, count int32, kind uintptr, root int32, comm uintptr)

	world, sum, min               uintptr
	byte, int32, float32, float64 uintptr
}

// Constants of Open MPI's mpi.h.
const (
	inPlace          = 1
	threadSerialized = 2
)

// maxCount is the most values that one call carries, since MPI counts them in 32 bits.
const maxCount = 1 << 30
