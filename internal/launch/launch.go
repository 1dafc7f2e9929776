// Package launch reads from the environment how mpirun or srun started this process. It calls neither.
package launch

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
)

// Place is a process's place among those that were started together. Each of those is a rank.
type Place struct {
	// Ranks counts them all, and Local those on this machine, of which this is number Index, from 0.
	Ranks, Local, Index int
}

// Here returns the place of this process, which without a launcher is rank 0 of 1.
func Here() Place {
	// mpirun comes first, since inside a Slurm job it starts its own daemons with srun.
	if ranks := number("OMPI_COMM_WORLD_SIZE"); ranks > 0 {
		return Place{ranks, max(number("OMPI_COMM_WORLD_LOCAL_SIZE"), 1), number("OMPI_COMM_WORLD_LOCAL_RANK")}
	}
	// Only srun sets this. SLURM_NTASKS is also set for a batch script, which is one process.
	if ranks := number("SLURM_STEP_NUM_TASKS"); ranks > 0 {
		return Place{ranks, tasksOnNode(os.Getenv("SLURM_STEP_TASKS_PER_NODE"), number("SLURM_NODEID")), number("SLURM_LOCALID")}
	}
	// The launchers of MPICH and Intel MPI are noticed so that training can refuse them.
	return Place{max(number("PMI_SIZE"), 1), max(number("MPI_LOCALNRANKS"), 1), number("MPI_LOCALRANKID")}
}

func number(variable string) int {
	value, _ := strconv.Atoi(os.Getenv(variable)) // zero if it is not set
	return max(value, 0)
}

// tasksOnNode reads a list such as "4(x2),3", which gives two nodes four tasks each and the next three.
func tasksOnNode(list string, node int) int {
	for group := range strings.SplitSeq(list, ",") {
		tasks, nodes := 1, 1
		_, _ = fmt.Sscanf(group, "%d(x%d)", &tasks, &nodes) // the second number is optional
		if node -= nodes; node < 0 {
			return max(tasks, 1)
		}
	}
	return 1
}

// ShareCores lowers GOMAXPROCS to this rank's share of the machine, and returns that share.
// A rank that its launcher bound to fewer cores than that can use only those.
func ShareCores() int {
	place := Here()
	if place.Ranks == 1 {
		return runtime.NumCPU()
	}
	share := max(allottedCores()/place.Local, 1)
	runtime.GOMAXPROCS(min(share, runtime.GOMAXPROCS(0)))
	return share
}
