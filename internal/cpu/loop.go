package cpu

import (
	"slices"
	"unsafe"

	"github.com/hyperspherediff/hsdiff/internal/kernel"
)

// loop runs a program of the vector machine over a nest of dims. The last one is the machine's columns.
type loop struct {
	program *kernel.Program
	streams []*stream
	dims    []int
	lanes   int
	// rows and grids are the dims that the machine runs through besides, or -1. It is called for each index of outer.
	rows, grids int
	outer       []int
	gridSteps   []int
	cycles      int
}

func newLoop(isa kernel.ISA, writes []write, inLoop func(*node) bool) *loop {
	code, streams := compileWrites(writes, inLoop)
	l := &loop{streams: streams, lanes: isa.Lanes(), rows: -1, grids: -1}
	l.nest(writes[0].value.size)
	columns := len(l.dims) - 1
	if l.outer = inOrder(columns); columns > 0 {
		l.rows = l.chooseRows()
		l.outer = slices.Delete(l.outer, l.rows, l.rows+1)
	}
	if last := len(l.outer) - 1; last >= 0 {
		l.grids, l.outer = l.outer[last], l.outer[:last]
	}
	for _, s := range streams {
		l.gridSteps = append(l.gridSteps, s.strides[max(l.grids, 0)])
	}

	for slot, s := range streams { // the hardware loses track of arrays that are read eight rows at a time
		if min(s.node.size, s.layout.size()) >= hugeSize && s.strides[columns] == 1 && (l.rows < 0 || s.strides[l.rows] != 0) {
			code = append(code, kernel.Instruction{Op: kernel.Fetch, Operand: kernel.Operand{Slot: slot}})
		}
	}
	cycles := 2 * len(streams)
	for i := range code {
		in := &code[i]
		cycles += opCycles(in.Op)
		if !in.Temporary {
			strides := streams[in.Slot].strides
			if in.Row, in.Column = l.lanes*strides[columns], strides[columns]; l.rows >= 0 {
				in.Row = strides[l.rows]
			}
		}
	}
	l.cycles = cycles * product(l.dims[:columns]) * ceilDiv(l.dims[columns], l.lanes)
	l.program = isa.Assemble(code, len(streams))
	return l
}

// nest finds the fewest dims along which every stream has a fixed stride, and whose last one suits vectors.
func (l *loop) nest(size int) {
	var all cuts
	for _, s := range l.streams {
		all, _ = all.join(cutsOf(s.layout.axes))
	}
	l.dims = all.dims(size)
	last := len(l.dims) - 1
	vectors := l.dims[last] / l.lanes
	if slices.ContainsFunc(l.streams, func(s *stream) bool {
		stride := s.layout.strides(l.dims)[last]
		return stride != 1 && (stride != 0 || s.written)
	}) {
		l.dims = append(l.dims, 1)
	} else if last > 0 && l.dims[last]%l.lanes == 0 && (vectors%kernel.MachineRows == 0 || vectors > 4*kernel.MachineRows) {
		l.dims = append(l.dims[:last], vectors, l.lanes)
	}
	for _, s := range l.streams {
		if s.strides = s.layout.strides(l.dims); l.dims[len(l.dims)-1] == 1 {
			s.strides[len(l.dims)-1] = 1
		}
	}
}

// chooseRows returns the innermost dim that fills the machine's rows and can run innermost without reordering a sum.
func (l *loop) chooseRows() int {
	columns := len(l.dims) - 1
	for i := columns - 1; i >= 0; i-- {
		reorders := slices.ContainsFunc(l.streams, func(s *stream) bool {
			return s.written && s.strides[i] == 0 && slices.Contains(s.strides[i+1:columns], 0)
		})
		if l.dims[i] >= kernel.MachineRows && !reorders {
			return i
		}
	}
	return columns - 1
}

// run covers count indices of the first dim, from first on.
func (l *loop) run(c *call, first, count int) {
	addresses := l.program.Bind(&c.scratch)
	extent := func(dim int) int {
		switch dim {
		case -1:
			return 1
		case 0:
			return count
		}
		return l.dims[dim]
	}
	aim := func(skip int) {
		for i, s := range l.streams {
			start := s.layout.offset + (skip+first*bit(s.shared))*s.strides[0]
			addresses[i] = uintptr(unsafe.Pointer(unsafe.SliceData(c.args[s.arg]))) + uintptr(4*start)
		}
	}
	if len(l.dims) == 1 { // whole vectors become rows
		aim(0)
		l.program.Run(addresses, l.gridSteps, 1, count/l.lanes, l.lanes)
		if rest := count % l.lanes; rest > 0 {
			aim(count - rest)
			l.program.Run(addresses, l.gridSteps, 1, 1, rest)
		}
		return
	}
	calls := 1
	for _, dim := range l.outer {
		calls *= extent(dim)
	}
	for index := range calls {
		aim(0)
		for _, dim := range slices.Backward(l.outer) {
			at := index % extent(dim)
			index /= extent(dim)
			for i, s := range l.streams {
				addresses[i] += uintptr(4 * at * s.strides[dim])
			}
		}
		l.program.Run(addresses, l.gridSteps, extent(l.grids), extent(l.rows), l.dims[len(l.dims)-1])
	}
}
