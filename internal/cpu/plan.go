package cpu

import (
	"errors"
	"slices"

	"github.com/hyperspherediff/hsdiff/internal/kernel"
	"github.com/hyperspherediff/hsdiff/internal/parallel"
)

// plan computes some nodes of a graph. It makes one run at a time.
type plan struct {
	phases []phase
	// values holds the memory of each node that is not local to a wave. The caller sets parameters and outputs.
	values [][]float32
	// locals holds the offset of each other node in a worker's memory.
	locals  []int
	heirs   map[*node]*node
	workers []*worker
	space   *workspace
}

type phase struct {
	tasks   []task
	workers int
	do      func(worker, task int)
}

type worker struct {
	call
	memory []float32
}

// newPlan plans the outputs, which are not views.
func newPlan(g *graph, outputs []*node) *plan {
	p := &plan{values: make([][]float32, len(g.nodes)), locals: make([]int, len(g.nodes))}
	if len(outputs) == 0 {
		p.space = claimWorkspace(0)
		return p
	}
	nodes, workers := g.needed(outputs), parallel.Workers()
	for _, n := range nodes {
		p.values[n.id] = n.data
	}
	phases := formPhases(formWaves(lower(g.isa, nodes, outputs), workers))
	p.heirs = heirs(phases, outputs)
	arrays := lives(phases, outputs)
	p.allocate(arrays, workers)
	planPrefetch(phases, arrays)
	for _, waves := range phases {
		all, cycles := tasks(waves), 0
		for _, w := range waves {
			cycles += w.cycles
		}
		p.phases = append(p.phases, phase{all, min(workers, cycles/taskCycles), func(worker, i int) { p.do(p.workers[worker], all[i]) }})
	}
	return p
}

// allocate lays out one block of memory: the arena, and then each worker's own share.
func (p *plan) allocate(arrays []*life, workers int) {
	byWave := map[*wave][]*life{}
	var shared []*life
	for _, l := range arrays {
		if l.local {
			byWave[l.wave] = append(byWave[l.wave], l)
		} else {
			shared = append(shared, l)
		}
	}
	const page = 1024
	arena, local := ceilDiv(place(shared), page)*page, 0
	for _, locals := range byWave {
		local = max(local, ceilDiv(place(locals), page)*page)
	}
	p.space = claimWorkspace(arena + workers*local)
	memory := p.space.memory
	for i := range workers {
		p.workers = append(p.workers, &worker{memory: memory[arena+i*local:][:local]})
	}
	for _, l := range arrays {
		if p.locals[l.node.id] = l.offset; !l.local {
			p.values[l.node.id] = memory[l.offset:][:l.size]
		}
	}
}

func (p *plan) run() (err error) {
	p.space.Lock()
	defer p.space.Unlock()
	workers := parallel.Workers()
	for _, phase := range p.phases {
		parallel.For(min(workers, phase.workers), len(phase.tasks), phase.do)
	}
	for _, w := range p.workers {
		err, w.err = errors.Join(err, w.err), nil
	}
	return err
}

func (p *plan) do(w *worker, t task) {
	for _, s := range t.wave.steps {
		w.args = w.args[:0]
		for _, a := range s.args {
			values := p.values[a.node.id]
			if unit := a.node.size / t.wave.units; values == nil {
				values = w.memory[p.locals[a.node.id]:][:unit*(t.hi-t.lo)]
			} else if !a.shared {
				values = values[unit*t.lo : unit*t.hi]
			}
			w.args = append(w.args, values)
		}
		if s.multiplies {
			w.scratch.Forget()
			for _, n := range s.wants {
				unit := n.size / t.wave.units
				w.scratch.Want(p.values[n.id][unit*t.lo : unit*t.hi])
			}
		}
		each := s.rows / t.wave.units
		w.first, w.rows, w.part = each*t.lo, each*(t.hi-t.lo), t.part
		s.run(&w.call)
	}
}

// foldConstants computes, once, the nodes that depend on no parameter but are read by one that does: above all the
// packed and transformed weights. They become constants. It returns a function that frees their memory.
func foldConstants(g *graph, outputs []*node) (free func(), err error) {
	readers := slices.DeleteFunc(g.needed(outputs), func(n *node) bool { return n.fixed })
	var folded []*node
	offsets, size := map[*node]int{}, 0
	for _, reader := range append(readers, &node{inputs: outputs}) {
		for _, in := range reader.inputs {
			n, _ := in.source()
			if _, seen := offsets[n]; n.fixed && n.kind != constant && !seen {
				folded, offsets[n] = append(folded, n), size
				size += ceilDiv(n.size, 16) * 16
			}
		}
	}
	p := newPlan(g, folded)
	defer p.space.release()
	memory, free := allocatePages(size + kernel.Slack)
	for _, n := range folded {
		p.values[n.id] = memory[offsets[n]:][:n.size]
	}
	if err := p.run(); err != nil {
		free()
		return nil, err
	}
	for _, n := range folded {
		*n = node{id: n.id, kind: constant, size: n.size, fixed: true, data: p.values[n.id]}
	}
	return free, nil
}
