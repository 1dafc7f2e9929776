//go:build linux && !static

package train

import (
	"context"
	"errors"
	"math"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/hyperspherediff/hsdiff/internal/device"
	"github.com/hyperspherediff/hsdiff/internal/mpi"
	"github.com/hyperspherediff/hsdiff/internal/network"
)

// regression fits two of Muon's matrices, so that a third rank owns none, on this rank's part of seven rows.
func regression(world *mpi.World) Task {
	const rows, width = 7, 4
	from, to := world.Part(rows)
	batch := func(step int) []network.Array {
		all := network.Spec{Dims: []int{rows, width}, Spread: 1}.Initial(uint64(step))
		return []network.Array{{Dims: []int{to - from, width}, Values: all.Values[from*width : to*width]}}
	}
	return Task{
		Backend: network.Must(device.CPU()),
		Loss: func(s network.Scope, in []*network.Node) []*network.Node {
			out := network.Dense(s.In("b"), network.SiLU(network.Dense(s.In("a"), in[0], 6, network.Inner)), width, network.Inner)
			return []*network.Node{graph.ReduceAllMean(graph.Square(graph.Sub(out, in[0])))}
		},
		Batch: batch, HeldOut: batch, HeldOutBatches: 2, Optimiser: Optimiser{Adam: 0.01, Muon: 0.01},
		Budget: Budget{Steps: 20}, Started: time.Now(), Team: Team{world, float64(to-from) / rows},
	}
}

// TestATeam runs itself again on three ranks.
func TestATeam(t *testing.T) {
	world := network.Must(mpi.Join())
	if world == nil {
		if _, err := exec.LookPath("mpirun"); err != nil {
			t.Skip("needs Open MPI: install openmpi-bin")
		}
		output, err := exec.Command("mpirun", "--allow-run-as-root", "--oversubscribe", "--timeout", "200", "-n", "3",
			"--mca", "plm", "isolated", "--mca", "pml", "ob1", "--mca", "btl", "self,vader", "--mca", "mpi_yield_when_idle", "1",
			os.Args[0], "-test.run=^TestATeam$").CombinedOutput()
		if err != nil || strings.Count(string(output), "PASS") != 3 {
			t.Fatalf("%v: %s", err, output)
		}
		return
	}
	run := func(ctx context.Context, task Task, state *State) error { return world.Agree(Train(ctx, task, state)) }
	var alone, unbroken, saved State
	network.Must(0, Train(t.Context(), regression(nil), &alone))
	network.Must(0, run(t.Context(), regression(world), &unbroken))
	for name, want := range alone.Best {
		for i, got := range unbroken.Best[name].Values {
			if !(math.Abs(float64(got-want.Values[i])) < 1e-4) || unbroken.Kept.Step != 20 {
				t.Errorf("%s is %v at step %d, and one process gets %v", name, got, unbroken.Kept.Step, want.Values[i])
			}
		}
	}

	// One rank is stopped. All stop, and their checkpoints hold what the other ranks own.
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	task := regression(world)
	task.Checkpoint = func(s *State) error { saved = *s; return nil }
	task.Progress = func(s *State, _, _ float64) {
		if s.Step == 9 && world.Rank() == 1 {
			cancel()
		}
	}
	if err := run(ctx, task, &State{}); !errors.Is(err, context.Canceled) || saved.Step != 9 {
		t.Errorf("got %v at step %d", err, saved.Step)
	}
	if err := run(t.Context(), regression(world), &saved); err != nil || !reflect.DeepEqual(saved, unbroken) {
		t.Errorf("resumed: %v, %+v, want %+v", err, saved, unbroken)
	}

	// The clock is that of rank 0, whose time is up.
	task = regression(world)
	if task.Budget = (Budget{Time: time.Hour}); world.Rank() == 0 {
		task.Started = task.Started.Add(-time.Hour)
	}
	if state := (State{}); run(t.Context(), task, &state) != nil || state.Step != 0 {
		t.Errorf("a rank went on to step %d", state.Step)
	}

	// One rank fails in mid-run, and none waits for it.
	task = regression(world)
	task.Progress = func(s *State, _, _ float64) {
		if s.Step == 3 && world.Rank() == 2 {
			panic(errors.New("out of memory"))
		}
	}
	if err := run(t.Context(), task, &State{}); err == nil || !strings.HasSuffix(err.Error(), "out of memory") {
		t.Errorf("got %v", err)
	}

	// Nor does any wait for a rank that leaves.
	if world.Rank() != 1 {
		if err := run(t.Context(), regression(world), &State{}); err == nil || err.Error() != "rank 1 has left the cluster" {
			t.Errorf("got %v", err)
		}
	}
	network.Must(0, world.Leave(nil))
}
