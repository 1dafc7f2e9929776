package train

import (
	"cmp"
	"slices"

	"github.com/gomlx/compute"

	"github.com/hyperspherediff/hsdiff/internal/mpi"
	"github.com/hyperspherediff/hsdiff/internal/network"
)

// owners spares a team from repeating Muon's iteration on every rank. Each of its matrices has one owner, which updates
// it and sends it to the others. Adam's updates cost less than sending them would, so every rank makes those.
type owners struct {
	world *mpi.World
	// weights lists those that have an owner, rank by rank. Their values pass through room, in parts of the counts.
	weights []ownedWeight
	room    []float32
	counts  []int32
}

type ownedWeight struct {
	network.Spec
	rank int
}

// newOwners gives each matrix, the costliest first, to the rank with the least work so far.
func newOwners(world *mpi.World, o Optimiser, specs []network.Spec) owners {
	w := owners{world: world, counts: make([]int32, world.Size())}
	work, size := make([]int, world.Size()), 0
	for _, spec := range slices.SortedStableFunc(slices.Values(specs), func(a, b network.Spec) int { return cmp.Compare(muonCost(b), muonCost(a)) }) {
		if o.usesMuon(spec) {
			rank := slices.Index(work, slices.Min(work))
			w.weights = append(w.weights, ownedWeight{spec, rank})
			work[rank] += muonCost(spec)
			w.counts[rank] += int32(sizeOf(spec.Dims))
			size += sizeOf(spec.Dims)
		}
	}
	slices.SortStableFunc(w.weights, func(a, b ownedWeight) int { return cmp.Compare(a.rank, b.rank) })
	w.room = make([]float32, size)
	return w
}

// muonCost counts the multiplications of orthogonalise, and adds some for each value's trips through memory.
func muonCost(spec network.Spec) int {
	size, outputs := sizeOf(spec.Dims), spec.Dims[len(spec.Dims)-1]
	side := min(outputs, size/outputs)
	return size*(2*side+100) + 17*side*side*side
}

func sizeOf(dims []int) int { return network.Array{Dims: dims}.Shape().Size() }

// elsewhere reports whether another rank updates the weight.
func (w owners) elsewhere(spec network.Spec) bool {
	return slices.ContainsFunc(w.weights, func(o ownedWeight) bool { return o.Name == spec.Name && o.rank != w.world.Rank() })
}

// collect replaces the buffer of each weight that another rank updates with that rank's.
func (w owners) collect(backend compute.Backend, buffer func(weight string) *compute.Buffer) {
	if len(w.weights) == 0 {
		return
	}
	arrays, rest := make([]network.Array, len(w.weights)), w.room
	for i, weight := range w.weights {
		size := sizeOf(weight.Dims)
		arrays[i], rest = network.Array{Dims: weight.Dims, Values: rest[:size]}, rest[size:]
		if weight.rank == w.world.Rank() {
			check((*buffer(weight.Name)).ToFlatData(arrays[i].Values))
		}
	}
	check(w.world.Gather(w.room, w.counts))
	for i, weight := range w.weights {
		if stale := buffer(weight.Name); weight.rank != w.world.Rank() {
			check((*stale).Finalize())
			*stale = network.Upload(backend, arrays[i:i+1])[0]
		}
	}
}
