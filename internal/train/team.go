package train

import "github.com/hyperspherediff/hsdiff/internal/mpi"

// Team makes a task one of several that train the same weights, each on its own rows of every batch.
// The loss must be a mean over rows. The zero value is a task that works alone.
type Team struct {
	World *mpi.World
	// Share is the part of a batch's rows that this rank has.
	Share float64
}

// mean turns the mean over this rank's rows into the mean over all.
func (t Team) mean(own float64) float64 {
	if t.World == nil {
		return own
	}
	sum := []float64{own * t.Share}
	check(mpi.Sum(t.World, sum))
	return sum[0]
}

// turn is what to do before the next step.
type turn struct {
	finished, saving, stopping bool
	// done is the share of the schedule behind the run.
	done float64
}

// agree makes all ranks follow the clock of rank 0, and stop if any is told to.
func (t Team) agree(own turn) turn {
	if t.World == nil {
		return own
	}
	if t.World.Rank() > 0 {
		own = turn{stopping: own.stopping}
	}
	vote := map[bool]float64{true: 1}
	sums := []float64{vote[own.finished], vote[own.saving], vote[own.stopping], own.done}
	check(mpi.Sum(t.World, sums))
	return turn{sums[0] > 0, sums[1] > 0, sums[2] > 0, sums[3]}
}
