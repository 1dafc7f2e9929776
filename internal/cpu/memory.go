package cpu

import (
	"cmp"
	"slices"

	"github.com/hyperspherediff/hsdiff/internal/kernel"
)

// life says when and where an array is used.
type life struct {
	node *node
	wave *wave // that makes it
	// local is set if only that wave reads it. Then each core holds one chunk of it, and first and last count the
	// wave's steps. Otherwise it is in the arena, and they count phases.
	local        bool
	first, last  int
	offset, size int
}

// lives lists the arrays that the steps make, except for the outputs, in the order that they are made.
func lives(phases [][]*wave, outputs []*node) []*life {
	var all []*life
	of := map[*node]*life{}
	for p, phase := range phases {
		for _, w := range phase {
			for i, s := range w.steps {
				for _, a := range s.args {
					switch l := of[a.node]; {
					case a.written && !slices.Contains(outputs, a.node):
						size := a.node.size / w.units * ceilDiv(w.units, w.chunks)
						of[a.node] = &life{node: a.node, wave: w, local: true, first: i, last: i, size: size}
						all = append(all, of[a.node])
					case l == nil:
					case l.wave == w:
						l.last = i
					case l.local:
						made := slices.IndexFunc(phases, func(phase []*wave) bool { return slices.Contains(phase, l.wave) })
						l.local, l.first, l.last, l.size = false, made, p, a.node.size
					default:
						l.last = p
					}
				}
			}
		}
	}
	return all
}

// place gives each array the lowest offset that is free all through its life, and returns the memory needed.
// The arrays must be in the order that they are made.
func place(arrays []*life) (total int) {
	const line = 16
	var live []*life // by offset
	for _, l := range arrays {
		live = slices.DeleteFunc(live, func(other *life) bool { return other.last < l.first })
		l.offset = 0
		at := 0
		for ; at < len(live) && live[at].offset < l.offset+l.size; at++ {
			// A spare line keeps arrays whose sizes are powers of two out of each other's cache sets.
			l.offset = (ceilDiv(live[at].offset+live[at].size, line) + 1) * line
		}
		live, total = slices.Insert(live, at, l), max(total, l.offset+l.size)
	}
	return total + kernel.Slack
}

// heirs returns, for outputs that can be written over a parameter, that parameter.
func heirs(phases [][]*wave, outputs []*node) map[*node]*node {
	type reading struct {
		phase int
		only  *step // nil if the phase has several readers
	}
	last := map[*node]reading{}
	var steps []*step
	for p, phase := range phases {
		for _, w := range phase {
			steps = append(steps, w.steps...)
			for _, s := range w.steps {
				for _, a := range s.args {
					if before, ok := last[a.node]; ok && before.phase == p {
						last[a.node] = reading{p, nil}
					} else {
						last[a.node] = reading{p, s}
					}
				}
			}
		}
	}
	heir := map[*node]*node{}
	for _, s := range steps {
		for _, pair := range s.overwrites {
			out, in := pair[0], pair[1]
			if heir[out] == nil && last[in].only == s && slices.Contains(outputs, out) && !slices.Contains(outputs, in) {
				heir[out] = in
				delete(last, in)
			}
		}
	}
	return heir
}

// planPrefetch has each multiplying step fetch the arrays that its wave touches for the first time, up to and
// including those of the next such step. Fusion cannot hide these misses: a loop does too little with each value.
func planPrefetch(phases [][]*wave, arrays []*life) {
	warm := map[*node]*wave{}
	for _, l := range arrays {
		if l.local {
			warm[l.node] = l.wave
		}
	}
	for _, w := range slices.Concat(phases...) {
		var fetcher *step
		for _, s := range w.steps {
			for _, a := range s.args {
				if a.shared || warm[a.node] == w {
					continue
				}
				warm[a.node] = w
				if by := cmp.Or(fetcher, s); by != s || a.written {
					by.wants = slices.Insert(by.wants, 0, a.node)
				}
			}
			if s.multiplies && s.cycles >= w.chunks*taskCycles {
				fetcher = s
			}
		}
	}
}
