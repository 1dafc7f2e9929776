//go:build !static

package mpi

import (
	"fmt"
	"os"

	"github.com/ebitengine/purego"
)

// soname is that of Open MPI 3 to 5. Other MPIs have other names, and other handles.
const soname = "libmpi.so.40"

func open() (*library, error) {
	// Open MPI and its transports would otherwise replace Go's signal handlers with ones that print a C stack.
	for name, value := range map[string]string{
		"OMPI_MCA_opal_signal": "", "UCX_HANDLE_ERRORS": "none", "HFI_NO_BACKTRACE": "1", "IPATH_NO_BACKTRACE": "1",
	} {
		if err := os.Setenv(name, value); err != nil {
			return nil, err
		}
	}
	handle, err := purego.Dlopen(soname, purego.RTLD_NOW|purego.RTLD_GLOBAL) // its plug-ins need its symbols
	if err != nil {
		return nil, fmt.Errorf("%w; install Open MPI, or add its folder to LD_LIBRARY_PATH", err)
	}
	l := &library{}
	for name, target := range map[string]any{
		"MPI_Init_thread": &l.initThread, "MPI_Finalize": &l.finalize, "MPI_Comm_rank": &l.commRank, "MPI_Comm_size": &l.commSize,
		"MPI_Allreduce": &l.allreduce, "MPI_Allgatherv": &l.allgatherv, "MPI_Bcast": &l.bcast,
		"ompi_mpi_comm_world": &l.world, "ompi_mpi_op_sum": &l.sum, "ompi_mpi_op_min": &l.min,
		"ompi_mpi_byte": &l.byte, "ompi_mpi_int32_t": &l.int32, "ompi_mpi_float": &l.float32, "ompi_mpi_double": &l.float64,
	} {
		address, err := purego.Dlsym(handle, name)
		if err != nil {
			return nil, fmt.Errorf("%w; %s must be that of Open MPI", err, soname)
		}
		if object, ok := target.(*uintptr); ok {
			*object = address
		} else {
			purego.RegisterFunc(target, address)
		}
	}
	return l, nil
}
