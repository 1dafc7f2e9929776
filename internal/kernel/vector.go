package kernel

import "unsafe"

// Op is an operation of the vector machine, which applies a short program to a grid of values, one register-sized
// piece at a time. The piece lives in the accumulator. Comparisons give all bits set for true and none for false.
type Op uint8

// The operations.
const (
	end  Op = iota
	Load    // accumulator = operand

	// accumulator = accumulator ∘ operand. Max and Min keep a NaN. And, Or and Xor act on bits.
	Add
	Sub
	subFrom
	Mul
	Div
	divInto
	Max
	Min
	And
	Or
	Xor
	Equal
	NotEqual
	Less
	LessOrEqual
	Greater
	GreaterOrEqual

	// accumulator = f(accumulator)
	Square
	Sqrt
	RoundEven
	Floor
	Ceil
	Exp
	Logistic
	SiLU      // x·logistic(x)
	SiLUSlope // its derivative

	Fetch // prefetches the memory a little past the operand
	Keep  // temporary = accumulator
	Store // operand = accumulator

	// operand = operand ∘ accumulator, row after row
	AddInto
	MaxInto
	MinInto

	numOps
)

// Swapped returns the operation that gives the same result with the accumulator and the operand exchanged.
func (op Op) Swapped() Op {
	for _, pair := range [][2]Op{{Sub, subFrom}, {Div, divInto}, {Less, Greater}, {LessOrEqual, GreaterOrEqual}} {
		if op == pair[0] || op == pair[1] {
			return pair[0] + pair[1] - op
		}
	}
	return op
}

// Operand says where the values of an instruction are: that of row i and column j is at i*Row + j*Column in
// array number Slot. Column is 0 or 1, and 1 where values are written.
type Operand struct {
	Slot        int
	Row, Column int
	// Temporary makes Slot the number of a place for one accumulator, written by Keep.
	Temporary bool
}

// Instruction is one step of a Program. Functions of the accumulator alone ignore the operand.
type Instruction struct {
	Op Op
	Operand
}

// instruction is an Instruction as the assembly reads it. The operand of accumulator register r is at
// addresses[slot] + row*rowStep + r*stride + column&columnMask, all in bytes.
type instruction struct {
	handlers                          [2]uintptr // for eight rows and for one
	slot, rowStep, stride, columnMask int
}

type machineArgs struct {
	program         *instruction
	addresses       *uintptr
	steps           *int
	slots, grids    int
	rows, columns   int
	mode, savedMode uint32
}

const (
	// MachineRows is how many rows the machine works on at once. Rows left over go one by one.
	MachineRows = 8
	// flushToZero is the floating-point mode that rounds denormal results to zero, as they are slow on many processors.
	flushToZero = 0x9f80
)

// Program is a list of instructions that is ready to run.
type Program struct {
	isa                ISA
	code               []instruction
	slots, temporaries int
}

// Assemble prepares instructions that work on the given number of arrays.
func (isa ISA) Assemble(instructions []Instruction, slots int) *Program {
	var handlers [numOps][2][2]uintptr
	isa.call(handlersRoutine, unsafe.Pointer(&handlers))
	p := &Program{isa: isa, slots: slots, code: make([]instruction, 0, len(instructions)+1)}
	for _, in := range instructions {
		code := instruction{handlers[in.Op][0], in.Slot, 4 * in.Row, 4 * in.Row, -in.Column}
		switch {
		case in.Temporary:
			code = instruction{handlers: code.handlers, slot: slots + in.Slot, stride: 4 * isa.Lanes()}
			p.temporaries = max(p.temporaries, in.Slot+1)
		case in.Op < Square && in.Column == 0, in.Op >= AddInto && in.Row == 0:
			code.handlers = handlers[in.Op][1]
		}
		p.code = append(p.code, code)
	}
	p.code = append(p.code, instruction{handlers: handlers[end][0]})
	return p
}

// Bind returns the table of array addresses that Run reads, for the caller to fill in. It lasts until s is used otherwise.
// The caller keeps the arrays alive, and off the stack.
func (p *Program) Bind(s *Scratch) []uintptr {
	size := MachineRows * p.isa.Lanes()
	memory := s.floats(p.temporaries * size)
	s.addresses = append(s.addresses[:0], make([]uintptr, p.slots)...)
	for i := range p.temporaries {
		s.addresses = append(s.addresses, uintptr(unsafe.Pointer(&memory[i*size])))
	}
	return s.addresses[:p.slots]
}

// Run applies the program to grids of values. From one grid to the next, each address advances by its step, counted in
// values. Nothing checks that the arrays are long enough.
func (p *Program) Run(addresses []uintptr, steps []int, grids, rows, columns int) {
	args := machineArgs{
		program: &p.code[0], addresses: &addresses[0], steps: &steps[0], slots: p.slots,
		grids: grids, rows: rows, columns: columns, mode: flushToZero,
	}
	p.isa.call(machineRoutine, unsafe.Pointer(&args))
}
