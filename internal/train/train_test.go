package train

import (
	"context"
	"errors"
	"math"
	"reflect"
	"testing"
	"time"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/hyperspherediff/hsdiff/internal/device"
	"github.com/hyperspherediff/hsdiff/internal/network"
)

// pull is a task whose one weight starts at 0 and is trained toward target(step), while held-out rows want 1.
func pull(budget Budget, target func(step int) float32) Task {
	batch := func(value float32) []network.Array {
		return []network.Array{{Dims: []int{1}, Values: []float32{value}}}
	}
	return Task{
		Backend: network.Must(device.CPU()),
		Loss: func(s network.Scope, in []*network.Node) []*network.Node {
			return []*network.Node{graph.ReduceAllSum(graph.Square(graph.Sub(s.Weight(network.Spec{Name: "w", Dims: []int{1}}), in[0])))}
		},
		Batch:   func(step int) []network.Array { return batch(target(step)) },
		HeldOut: func(int) []network.Array { return batch(1) }, HeldOutBatches: 1,
		Optimiser: Optimiser{Adam: 0.005}, Budget: budget, Started: time.Now(),
	}
}

func best(s *State) float64 { return float64(s.Best["w"].Values[0]) }

func TestKeepsTheWeightsThatDidBestOnHeldOutRows(t *testing.T) {
	var state State
	if err := Train(t.Context(), pull(Budget{Steps: 2000}, func(int) float32 { return 4 }), &state); err != nil {
		t.Fatal(err)
	}
	if last := state.Curve[len(state.Curve)-1]; state.Step != 2000 || last.Step != 2000 || !(last.HeldOut > 4) {
		t.Errorf("training should run on toward 4, and ended at %+v", last)
	}
	if !(math.Abs(best(&state)-1) < 0.2) {
		t.Errorf("kept %v, want the weight from when it passed 1", best(&state))
	}
}

func TestATimedRunEndsOnceItOnlyMemorises(t *testing.T) {
	var state State
	if err := Train(t.Context(), pull(Budget{Time: time.Hour}, func(int) float32 { return 4 }), &state); err != nil {
		t.Fatal(err)
	}
	if after := state.Curve[len(state.Curve)-1-memorisingChecks]; after != state.Kept {
		t.Errorf("the run should end %d checks after its best, %+v: %+v", memorisingChecks, state.Kept, state.Curve)
	}
}

func TestANonFiniteLossKeepsTheLastGoodWeights(t *testing.T) {
	var state State
	err := Train(t.Context(), pull(Budget{Steps: 1000}, func(step int) float32 {
		if step == 120 {
			return float32(math.NaN())
		}
		return 1
	}), &state)
	if !errors.Is(err, ErrDiverged) || state.Step != 120 || state.Kept.Step != 100 || !(best(&state) > 0.2) || state.Run != nil {
		t.Errorf("got %v, state %+v", err, state)
	}
}

func TestResumingAtAnyStepChangesNothing(t *testing.T) {
	task := pull(Budget{Steps: 200}, func(step int) float32 { return float32(step % 3) })
	var unbroken State
	if err := Train(t.Context(), task, &unbroken); err != nil {
		t.Fatal(err)
	}
	for _, stopAt := range []int{1, 49, 50, 51, 130, 199} {
		ctx, cancel := context.WithCancel(t.Context())
		broken := task
		var saved State
		broken.Progress = func(s *State, _, _ float64) {
			if s.Step == stopAt {
				cancel()
			}
		}
		broken.Checkpoint = func(s *State) error { saved = *s; return nil }
		if err := Train(ctx, broken, &State{}); !errors.Is(err, context.Canceled) || saved.Step != stopAt {
			t.Fatalf("stopping at %d: got %v at step %d", stopAt, err, saved.Step)
		}
		cancel()
		if err := Train(t.Context(), task, &saved); err != nil || !reflect.DeepEqual(saved, unbroken) {
			t.Errorf("resumed from %d: %v, %+v, want %+v", stopAt, err, saved, unbroken)
		}
	}
}
