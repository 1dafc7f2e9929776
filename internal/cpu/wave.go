package cpu

import (
	"slices"

	"github.com/hyperspherediff/hsdiff/internal/kernel"
)

// A wave is a run of steps that is cut into chunks, such as a few images each. One core takes a chunk through all the
// steps, so its arrays stay in that core's cache and nobody waits in between. Waves that do not depend on each other
// form a phase, and the cores meet only at the end of a phase.

const (
	// chunkBytes is what one step should touch in a chunk; it may touch four times that to stay in a wave.
	chunkBytes = 256 << 10
	// taskCycles is the least work that repays handing it to another core.
	taskCycles = 10_000
	// phaseBytes bounds the results that are made ahead of their turn to fill a phase.
	phaseBytes = 8 << 20
)

type wave struct {
	steps []*step
	// units divides the rows of every step; a chunk is a range of units.
	units int
	// least and most bound the number of chunks, and wanted is the number that suits the cache.
	least, most, wanted int
	cycles              int
	chunks, parts       int
}

func newWave(s *step, workers int) *wave {
	bytes := 0
	for _, a := range s.args {
		bytes += 4 * a.node.size * bit(!a.shared)
	}
	w := &wave{steps: []*step{s}, units: s.rows, cycles: s.cycles, parts: 1, wanted: ceilDiv(bytes, chunkBytes)}
	busy := max(1, min(workers, s.cycles/(4*taskCycles)))
	w.most = max(1, s.rows/max(s.grain, 1))
	if busy > w.most && busy <= s.rows && s.rows/busy >= s.grain/2 { // slightly small calls are better than idle cores
		w.most = busy
	}
	w.least = min(w.most, max(busy, w.wanted/4))
	if w.most < busy && s.parts > 1 { // too few rows for the cores: the step runs alone, in parts
		w.most = gcd(w.most, busy)
		w.least, w.parts = w.most, min(s.parts, busy/w.most)
	}
	return w
}

// absorb adds the one step of other, if one number of chunks suits both.
func (w *wave) absorb(other *wave) bool {
	units := gcd(w.units, other.units)
	least, most := max(w.least, other.least), min(w.most, other.most, units)
	if least > most || w.parts > 1 || other.parts > 1 {
		return false
	}
	w.steps, w.units, w.least, w.most = append(w.steps, other.steps...), units, least, most
	w.wanted, w.cycles = max(w.wanted, other.wanted), w.cycles+other.cycles
	return true
}

// cut fixes the number of chunks, as a multiple of the workers where it can.
func (w *wave) cut(workers int) {
	w.chunks = min(w.most, max(w.least, w.wanted, min(workers, w.cycles/taskCycles)))
	if w.chunks > workers {
		w.chunks = min(ceilDiv(w.chunks, workers), w.most/workers) * workers
	}
}

// formWaves grows a wave from the first step, and then does the same with the steps that must come before that wave
// and with those that are left.
func formWaves(steps []*step, workers int) (waves []*wave) {
	for len(steps) > 0 {
		w, side := grow(steps, workers)
		var earlier, later []*step
		for _, s := range slices.Backward(steps) {
			switch side[s] {
			case unrelated, after:
				later = append(later, s)
				continue
			case before:
				earlier = append(earlier, s)
			}
			for _, need := range s.needs {
				side[need] = max(side[need], before)
			}
		}
		slices.Reverse(earlier)
		slices.Reverse(later)
		w.cut(workers)
		waves, steps = append(append(waves, formWaves(earlier, workers)...), w), later
	}
	return waves
}

// Where a step stands to a wave.
const (
	unrelated = iota
	before
	inside
	after
)

// grow returns the wave of the first step and of those that read the wave's results slab by slab.
func grow(steps []*step, workers int) (*wave, map[*step]int) {
	w := newWave(steps[0], workers)
	side, made := map[*step]int{}, map[*node]bool{}
	// A step that joins pulls what else it needs ahead of the wave. That is meant for the preparation of weights:
	// more would upset the order of the graph, and with it the reuse of memory.
	pulls := map[*step]int{}
	for i, s := range steps {
		latest, pulled := unrelated, 0
		for _, need := range s.needs {
			latest, pulled = max(latest, side[need]), max(pulled, pulls[need])
		}
		needsAll := func(a arg) bool { return a.shared && made[a.node] }
		switch {
		case i == 0, latest == inside && pulled <= w.cycles+s.cycles && !slices.ContainsFunc(s.args, needsAll) && w.absorb(newWave(s, workers)):
			side[s] = inside
			for _, a := range s.args {
				made[a.node] = made[a.node] || a.written
			}
		case latest == unrelated:
			pulls[s] = pulled + s.cycles
		default:
			side[s] = after
		}
	}
	return w, side
}

// formPhases puts each wave into the earliest phase after those it needs, within the limit of phaseBytes.
func formPhases(waves []*wave) (phases [][]*wave) {
	next := map[*step]int{} // the first phase that may read a step's results
	floor, bytes := 0, 0
	for _, w := range waves {
		phase := floor
		for _, s := range w.steps {
			for _, need := range s.needs {
				phase = max(phase, next[need])
			}
		}
		for _, s := range w.steps {
			next[s] = phase + 1
			bytes += 4 * s.args[len(s.args)-1].node.size
		}
		if phase == len(phases) {
			phases = append(phases, nil)
		}
		phases[phase] = append(phases[phase], w)
		if bytes > phaseBytes {
			floor, bytes = phase, 0
		}
	}
	return phases
}

// task is what one core does without a pause.
type task struct {
	wave   *wave
	lo, hi int // units
	part   kernel.Part
}

// tasks lists the work of a phase, the longest first.
func tasks(phase []*wave) (all []task) {
	for _, w := range phase {
		for chunk := range w.chunks {
			lo, hi := kernel.Part{Index: chunk, Of: w.chunks}.Range(w.units, 1)
			for part := range w.parts {
				all = append(all, task{w, lo, hi, kernel.Part{Index: part, Of: w.parts}})
			}
		}
	}
	cycles := func(t task) int { return t.wave.cycles / (t.wave.chunks * t.wave.parts) }
	slices.SortStableFunc(all, func(a, b task) int { return cycles(b) - cycles(a) })
	return all
}
