// Package train is the one training loop: schedule, weight averaging, held-out checks and checkpoints.
package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/gomlx/compute"

	"github.com/hyperspherediff/hsdiff/internal/network"
)

// ErrDiverged reports a loss that is not finite. The state still holds the last good weights.
var ErrDiverged = errors.New("the loss is no longer finite")

const (
	warmUpSteps = 30
	// Checks come this many steps apart, or a quarter of the steps so far if that is more.
	minCheckInterval = 50
	// A timed run stops once the held-out loss has stayed above its best, by this share, for this many checks.
	memorisingMargin = 0.01
	memorisingChecks = 6
	// Checkpoints start often, so that little of a short run is lost, and then come this far apart.
	minCheckpointInterval = 2 * time.Second
	maxCheckpointInterval = 30 * time.Second
)

// Task is a network to train.
type Task struct {
	Backend compute.Backend
	// Loss builds the scalar to minimise from a batch.
	Loss network.Func
	// Batch returns the batch of a step, counted from 0, and depends on nothing else. It may reuse its arrays.
	Batch func(step int) []network.Array
	// HeldOut returns one of HeldOutBatches fixed batches of rows that are not trained on, shaped like the others.
	// With none, the last averaged weights are kept.
	HeldOut        func(index int) []network.Array
	HeldOutBatches int

	Optimiser Optimiser
	Seed      uint64
	Budget    Budget
	// Started is when the budget's time began to count.
	Started time.Time
	// In a Team, Batch and HeldOut return this rank's rows, and all ranks start from the same state.
	Team Team

	// Futile, if set, may end a timed run early. It must depend on the state alone.
	Futile func() bool
	// Progress, if set, is called after every step with the share of this call's work that is done.
	Progress func(state *State, done, loss float64)
	// Checkpoint, if set, is called at least once a minute, and when the context ends.
	Checkpoint func(*State) error
}

// Train runs the task from the given state, which may be new, unfinished or finished, and updates it.
// Whatever the error, a state whose Best is set holds usable weights.
func Train(ctx context.Context, task Task, state *State) (err error) {
	failure := network.Catch(func() {
		stepper := newStepper(task, task.Batch(state.Step), state)
		defer stepper.Close()
		state.Slots = nil
		err = (&loop{Task: task, State: state, stepper: stepper}).run(ctx)
	})
	return errors.Join(failure, err)
}

type loop struct {
	Task
	*State
	stepper *Stepper
	// checkTime is how long a check takes, which a timed run must leave for its last one.
	checkTime time.Duration
}

func (l *loop) run(ctx context.Context) error {
	if l.Best == nil {
		if err := l.check(); err != nil {
			return err
		}
	}
	clock := l.begin()
	saved := time.Now()
	for {
		interval := min(max(saved.Sub(clock.began), minCheckpointInterval), maxCheckpointInterval)
		next := l.Team.agree(turn{
			finished: clock.finished(l.Step, l.checkTime) || l.memorising() || (l.Budget.Steps == 0 && l.Futile != nil && l.Futile()),
			saving:   time.Since(saved) >= interval, stopping: ctx.Err() != nil, done: l.Run.Done,
		})
		if l.Run.Done = next.done; next.finished {
			return l.finish()
		}
		if next.saving || next.stopping {
			l.Run.Spent = clock.spent()
			if err := l.checkpoint(); err != nil {
				return err
			}
			if next.stopping { // perhaps because another rank's context ended
				return errors.Join(cmp.Or(ctx.Err(), context.Canceled), l.finish())
			}
			saved = time.Now()
		}
		if err := l.step(clock); err != nil {
			l.Run = nil
			return err
		}
	}
}

// step makes one update. The learning rate warms up, holds, and falls to zero over the second half.
func (l *loop) step(clock *clock) error {
	update, began := l.Step-l.Run.Start+1, time.Now()
	share := min(float64(update)/warmUpSteps, 1, 2*(1-l.Run.Done))
	loss := l.stepper.Step(l.Batch(l.Step), update, share)
	if !finite(loss) {
		return fmt.Errorf("step %d: %w", l.Step+1, ErrDiverged)
	}
	clock.stepTime = time.Since(began)
	l.Step++
	l.Run.LossSum += loss
	var done float64
	l.Run.Done, done = clock.progress(l.Step, l.checkTime)
	if last := l.lastCheck(); l.HeldOutBatches > 0 && l.Step >= last+max(minCheckInterval, (last-l.Run.Start)/4) {
		if err := l.check(); err != nil {
			return err
		}
	}
	if l.Progress != nil {
		l.Progress(l.State, done, loss)
	}
	return nil
}

func (l *loop) lastCheck() int { return l.Curve[len(l.Curve)-1].Step }

// check measures the averaged weights on the held-out rows, and keeps them if they are the best so far.
func (l *loop) check() error {
	began, point := time.Now(), Check{Step: l.Step}
	l.stepper.collect(averageSlot)
	for i := range l.HeldOutBatches {
		point.HeldOut += l.stepper.averagedLoss(l.HeldOut(i)) / float64(l.HeldOutBatches)
	}
	if point.HeldOut = l.Team.mean(point.HeldOut); !finite(point.HeldOut) {
		return fmt.Errorf("step %d: %w", l.Step, ErrDiverged)
	}
	point.Training = point.HeldOut
	if l.Run != nil {
		point.Training, l.Run.LossSum = l.Run.LossSum/float64(l.Step-l.lastCheck()), 0
	}
	l.Curve = append(l.Curve, point)
	if l.Best == nil || point.HeldOut <= l.Kept.HeldOut {
		l.Best, l.Kept = l.stepper.download(averageSlot), point
	}
	l.checkTime = time.Since(began)
	return nil
}

// memorising reports whether the rest of a timed run would only fit the training rows more closely.
func (l *loop) memorising() bool {
	if l.Budget.Steps > 0 || len(l.Curve) < memorisingChecks {
		return false
	}
	for _, point := range l.Curve[len(l.Curve)-memorisingChecks:] {
		if point.Step <= max(l.Kept.Step, l.Run.Start) || point.HeldOut < l.Kept.HeldOut*(1+memorisingMargin) {
			return false
		}
	}
	return true
}

func (l *loop) checkpoint() error {
	l.stepper.collect(averageSlot)
	l.stepper.collect(momentumSlot)
	if l.Checkpoint == nil {
		return nil
	}
	snapshot, run := *l.State, *l.Run
	snapshot.Run, snapshot.Slots = &run, l.stepper.download("")
	return l.Checkpoint(&snapshot)
}

func (l *loop) finish() (err error) {
	if l.Step > l.lastCheck() {
		err = l.check()
	}
	l.Run = nil
	return err
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
