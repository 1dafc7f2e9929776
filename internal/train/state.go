package train

import (
	"time"

	"github.com/hyperspherediff/hsdiff/internal/network"
)

// Check is one measurement of the averaged weights on the held-out rows.
type Check struct {
	Step int `json:"step"`
	// Training is the mean loss of the batches since the check before; at step 0 it is the held-out loss.
	Training float64 `json:"training"`
	HeldOut  float64 `json:"held_out"`
}

// State is all that a run needs to go on. Batches and noise are functions of the seed and the step,
// so the step is also the random state and the position in the data.
type State struct {
	Step  int     `json:"step"`
	Curve []Check `json:"curve"`
	// Kept is the check whose weights are Best.
	Kept Check `json:"kept"`
	// Run is nil unless a run is under way.
	Run *Run `json:"run,omitempty"`

	// Best holds the averaged weights that did best on the held-out rows.
	Best network.Weights `json:"-"`
	// Slots holds the current and averaged weights and the optimiser's moments, while a run is under way.
	Slots network.Weights `json:"-"`
}

// Run is the position of an unfinished run on its schedule.
type Run struct {
	Budget Budget `json:"budget"`
	// Start is the step at which the optimiser began.
	Start int `json:"start"`
	// Spent is the time used of the budget.
	Spent time.Duration `json:"spent"`
	// Done is the share of the schedule behind the run.
	Done float64 `json:"done"`
	// The budget carries the schedule from the share FromDone, at step FromStep, to its end.
	FromDone float64 `json:"from_done"`
	FromStep int     `json:"from_step"`
	// LossSum adds up the losses of the batches since the last check.
	LossSum float64 `json:"loss_sum"`
}

// Budget ends a run at a step or after a time: whichever comes first, if both are set.
type Budget struct {
	Steps int           `json:"steps,omitempty"`
	Time  time.Duration `json:"time,omitempty"`
}

// startingSlots returns the values that a weight's slots have when training starts or resumes.
func (s *State) startingSlots(spec network.Spec, slots []string, seed uint64) []network.Array {
	arrays := make([]network.Array, len(slots))
	for i, slot := range slots {
		switch {
		case s.Slots != nil:
			arrays[i] = network.Must(s.Slots.Lookup(network.Spec{Name: slot + spec.Name, Dims: spec.Dims}))
		case slot == averageSlot:
			arrays[i] = arrays[0]
		case slot != currentSlot:
			arrays[i] = network.NewArray(spec.Dims...)
		case s.Best != nil:
			arrays[i] = network.Must(s.Best.Lookup(spec))
		default:
			arrays[i] = spec.Initial(seed)
		}
	}
	return arrays
}
