package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The vector machine is threaded code: each handler applies one operation to the accumulator, which is vector
// registers 0..7 (or register 0 alone, for the last rows), and jumps to the handler of the next instruction.

const (
	accumulators  = 8
	fetchDistance = 3 << 10 // bytes
)

var (
	instruction, addresses = reg.RSI, reg.R8
	row, column            = reg.R9, reg.R10 // column is in bytes
	columnsLeft            = reg.R11
	first, fifth           = reg.RAX, reg.RBX // the operand's rows 0 and 4
	stride, stride3        = reg.RCX, reg.RDX
)

// Constants of exp: its range, the two parts of ln 2, and Cephes's polynomial for (eʳ − 1 − r) / r².
const (
	expLeast, expMost = -104, 89
	ln2High, ln2Low   = 0.693359375, -2.12194440e-4
)

var expSeries = []float32{1.9875691500e-4, 1.3981999507e-3, 8.3334519073e-3, 4.1665795894e-2, 1.6666665459e-1, 0.5, 1, 1}

func machineArg(name string) mem { return field("machineArgs_"+name, args) }

// handler is the code of one operation, for an accumulator of n registers.
type handler struct {
	op string
	// scalar marks the form for an operand that is one number a row, or, for a reduction, one vector for all rows.
	scalar bool
	body   func(n int)
}

func (h handler) symbol(t *target, n int) string {
	return fmt.Sprintf("do%s%s%d%s", h.op, map[bool]string{true: "Scalar"}[h.scalar], n, t.name)
}

func (t *target) vectorMachine() {
	t.routine("machine")
	t.STMXCSR(machineArg("savedMode"))
	t.LDMXCSR(machineArg("mode"))
	t.held = nil
	if t.wide() {
		t.hold(20, append([]float32{expLeast, expMost, math.Log2E, ln2High, ln2Low}, expSeries[1:7]...)...)
	}
	t.MOVQ(machineArg("addresses"), addresses)
	t.XORQ(row, row)
	t.startRows()

	handlers := t.handlers()
	for _, h := range handlers {
		for _, n := range []int{accumulators, 1} {
			t.Function(h.symbol(t, n))
			t.Attributes(attr.NOSPLIT)
			h.body(n)
		}
	}

	// handlers fills a [numOps][2][2]uintptr, indexed by operation, scalar form and single row.
	t.routine("handlers")
	for _, h := range handlers {
		for i, n := range []int{accumulators, 1} {
			t.LEAQ(operand.NewDataAddr(operand.Symbol{Name: "·" + h.symbol(t, n)}, 0), reg.RAX)
			t.MOVQ(reg.RAX, field("const_"+h.op+"*32", args).Offset(8*i+map[bool]int{true: 16}[h.scalar]))
		}
	}
	t.RET()
}

// startRows begins the program on the next eight rows, or the next one, or the next grid, or returns.
func (t *target) startRows() {
	single, gridDone, done := t.newLabel(), t.newLabel(), t.newLabel()
	start := t.here()
	t.XORQ(column, column)
	t.MOVQ(machineArg("columns"), columnsLeft)
	t.MOVQ(machineArg("program"), instruction)
	t.MOVQ(machineArg("rows"), reg.RAX)
	t.SUBQ(row, reg.RAX)
	t.JLE(gridDone)
	t.CMPQ(reg.RAX, imm(accumulators))
	t.JLT(single)
	t.dispatch(accumulators)
	t.place(single)
	t.dispatch(1)

	t.place(gridDone)
	t.DECQ(machineArg("grids"))
	t.JZ(done)
	t.MOVQ(machineArg("steps"), reg.RBX)
	t.MOVQ(machineArg("slots"), reg.RCX)
	slot := t.here()
	t.MOVQ(indexed(reg.RBX, reg.RCX, 8).Offset(-8), reg.RAX)
	t.SHLQ(operand.U8(2), reg.RAX)
	t.ADDQ(reg.RAX, indexed(addresses, reg.RCX, 8).Offset(-8))
	t.DECQ(reg.RCX)
	t.JNZ(slot)
	t.XORQ(row, row)
	t.JMP(start)

	t.place(done)
	t.LDMXCSR(machineArg("savedMode"))
	t.leave()
}

func (t *target) dispatch(n int) {
	t.MOVQ(field("instruction_handlers", instruction).Offset(map[int]int{1: 8}[n]), reg.RAX)
	t.Instruction(&ir.Instruction{Opcode: "JMP", Operands: []op{reg.RAX}, IsTerminal: true})
}

func (t *target) next(n int) {
	t.Instruction(&ir.Instruction{Opcode: "ADDQ", Operands: []op{operand.LabelRef("$instruction__size"), instruction}})
	t.dispatch(n)
}

// locate finds the instruction's operand and returns the address of each of its rows.
func (t *target) locate(n int) func(i int) mem {
	t.MOVQ(field("instruction_rowStep", instruction), first)
	t.IMULQ(row, first)
	t.MOVQ(field("instruction_columnMask", instruction), fifth)
	t.ANDQ(column, fifth)
	t.MOVQ(field("instruction_slot", instruction), stride)
	t.ADDQ(indexed(addresses, stride, 8), fifth)
	t.ADDQ(fifth, first)
	if n > 1 {
		t.MOVQ(field("instruction_stride", instruction), stride)
		t.LEAQ(indexed(stride, stride, 2), stride3)
		t.LEAQ(indexed(first, stride, 4), fifth)
	}
	return func(i int) mem {
		base := []reg.Register{first, fifth}[i/4]
		if i%4 == 3 {
			return indexed(base, stride3, 1)
		}
		return indexed(base, stride, i%4)
	}
}

func (t *target) handlers() []handler {
	all := []handler{{op: "end", body: func(n int) {
		rowDone := t.newLabel()
		t.SUBQ(imm(t.lanes), columnsLeft)
		t.JLE(rowDone)
		t.ADDQ(imm(t.bytes()), column)
		t.MOVQ(machineArg("program"), instruction)
		t.dispatch(n)
		t.place(rowDone)
		t.ADDQ(imm(n), row)
		t.startRows()
	}}}
	add := func(name string, scalar bool, body func(n int)) {
		all = append(all, handler{name, scalar, func(n int) { body(n); t.next(n) }})
	}
	read := map[bool]func(...op){false: t.VMOVUPS, true: t.VBROADCASTSS}
	x := t.v(8)
	for _, scalar := range []bool{false, true} {
		add("Load", scalar, func(n int) {
			rowAt := t.locate(n)
			for i := range n {
				read[scalar](rowAt(i), t.v(i))
			}
		})
		for _, b := range t.binaries() {
			add(b.name, scalar, func(n int) {
				rowAt := t.locate(n)
				for i := range n {
					read[scalar](rowAt(i), x)
					b.apply(t.v(i), x)
				}
			})
		}
	}

	writing := func(name string, scalar bool, body func(n int, rowAt func(int) mem, m mover)) {
		add(name, scalar, func(n int) {
			rowAt := t.locate(n)
			t.byLanes(columnsLeft, reg.R12, reg.R13, func(m mover) { body(n, rowAt, m) })
		})
	}
	writing("Store", false, func(n int, rowAt func(int) mem, m mover) {
		for i := range n {
			m.store(t.v(i), rowAt(i))
		}
	})
	add("Fetch", false, func(n int) {
		rowAt := t.locate(n)
		for i := range n {
			t.PREFETCHT0(rowAt(i).Offset(fetchDistance))
		}
	})
	add("Keep", false, func(n int) {
		rowAt := t.locate(n)
		for i := range n {
			t.VMOVUPS(t.v(i), rowAt(i))
		}
	})
	for _, b := range t.binaries()[:3] {
		for _, scalar := range []bool{false, true} {
			writing(b.name+"Into", scalar, func(n int, rowAt func(int) mem, m mover) {
				for i := range n {
					if i == 0 || !scalar {
						m.load(rowAt(i), x)
					}
					b.apply(x, t.v(i))
					if i == n-1 || !scalar {
						m.store(x, rowAt(i))
					}
				}
			})
		}
	}

	unary := func(name string, apply func(a reg.Register)) {
		add(name, false, func(n int) {
			for i := range n {
				apply(t.v(i))
			}
		})
	}
	unary("Square", func(a reg.Register) { t.VMULPS(a, a, a) })
	unary("Sqrt", func(a reg.Register) { t.VSQRTPS(a, a) })
	for mode, name := range []string{"RoundEven", "Floor", "Ceil"} {
		unary(name, func(a reg.Register) { t.round(mode, a) })
	}
	add("Exp", false, func(n int) {
		t.inGroups(n, func(each stage) {
			each(func(x, e, _, _ reg.Register) { t.VMOVAPS(x, e) })
			t.exp(each)
			each(func(x, e, _, _ reg.Register) { t.VMOVAPS(e, x) })
		})
	})
	logistic := func(name string, finish func(x, s, one reg.Register)) {
		add(name, false, func(n int) {
			t.inGroups(n, func(each stage) {
				each(func(x, e, _, _ reg.Register) {
					t.VXORPS(e, e, e)
					t.VSUBPS(x, e, e)
				})
				t.exp(each)
				each(func(x, e, one, _ reg.Register) {
					t.VMOVUPS(t.factor(1), one)
					t.VADDPS(one, e, e)
					t.VDIVPS(e, one, e)
					finish(x, e, one)
				})
			})
		})
	}
	logistic("Logistic", func(x, s, _ reg.Register) { t.VMOVAPS(s, x) })
	logistic("SiLU", func(x, s, _ reg.Register) { t.VMULPS(s, x, x) })
	logistic("SiLUSlope", func(x, s, one reg.Register) { // s + x·s·(1 − s)
		t.VSUBPS(s, one, one)
		t.VMULPS(s, x, x)
		t.VFMADD213PS(s, one, x)
	})
	return all
}

// binary sets a to a ∘ x.
type binary struct {
	name  string
	apply func(a, x reg.Register)
}

// binaries lists the operations on two operands. The first three also reduce.
func (t *target) binaries() []binary {
	plain := func(f func(...op)) func(a, x reg.Register) { return func(a, x reg.Register) { f(x, a, a) } }
	flipped := func(f func(...op)) func(a, x reg.Register) { return func(a, x reg.Register) { f(a, x, a) } }
	// The hardware's max and min drop a NaN in one of the two orders; the bits of both orders together keep it.
	extreme := func(f func(...op)) func(a, x reg.Register) {
		return func(a, x reg.Register) {
			f(a, x, t.v(9))
			f(x, a, a)
			t.VORPS(t.v(9), a, a)
		}
	}
	compare := func(predicate operand.U8) func(a, x reg.Register) {
		return func(a, x reg.Register) {
			if t.wide() {
				t.VCMPPS(predicate, x, a, reg.K2)
				t.VPMOVM2D(reg.K2, a)
			} else {
				t.VCMPPS(predicate, x, a, a)
			}
		}
	}
	return []binary{
		{"Add", plain(t.VADDPS)}, {"Max", extreme(t.VMAXPS)}, {"Min", extreme(t.VMINPS)},
		{"Sub", plain(t.VSUBPS)}, {"subFrom", flipped(t.VSUBPS)},
		{"Mul", plain(t.VMULPS)}, {"Div", plain(t.VDIVPS)}, {"divInto", flipped(t.VDIVPS)},
		{"And", plain(t.VANDPS)}, {"Or", plain(t.VORPS)}, {"Xor", plain(t.VXORPS)},
		{"Equal", compare(0x00)}, {"NotEqual", compare(0x04)},
		{"Less", compare(0x11)}, {"LessOrEqual", compare(0x12)},
		{"Greater", compare(0x1e)}, {"GreaterOrEqual", compare(0x1d)},
	}
}

func (t *target) round(mode int, a reg.Register) {
	if t.wide() {
		t.VRNDSCALEPS(operand.U8(8+mode), a, a)
	} else {
		t.VROUNDPS(operand.U8(8+mode), a, a)
	}
}

// stage emits one step for each register x of a group. Each x has three spare registers.
type stage func(step func(x, e, k, p reg.Register))

// inGroups works on as many accumulator registers side by side as have spares, to hide the latency of long formulas.
func (t *target) inGroups(n int, body func(each stage)) {
	size := t.lanes / 4
	for group := 0; group < n; group += size {
		body(func(step func(x, e, k, p reg.Register)) {
			for i := range min(size, n) {
				step(t.v(group+i), t.v(8+3*i), t.v(9+3*i), t.v(10+3*i))
			}
		})
	}
}

// exp sets e to eˣ = 2ᵏ eʳ, with k = round(x / ln 2), for the x that e holds.
func (t *target) exp(each stage) {
	each(func(_, e, k, p reg.Register) {
		t.VMOVUPS(t.factor(expLeast), k)
		t.VMOVUPS(t.factor(expMost), p)
		t.VMAXPS(e, k, e) // this order keeps a NaN
		t.VMINPS(e, p, e)
		t.VMULPS(t.factor(math.Log2E), e, k)
		t.round(0, k)
	})
	each(func(_, e, k, p reg.Register) {
		t.VFNMADD231PS(t.factor(ln2High), k, e)
		t.VFNMADD231PS(t.factor(ln2Low), k, e)
		t.VMOVUPS(t.factor(expSeries[0]), p)
	})
	for _, c := range expSeries[1:] {
		each(func(_, e, _, p reg.Register) { t.VFMADD213PS(t.factor(c), e, p) })
	}
	each(func(_, e, k, p reg.Register) {
		if t.wide() {
			t.VSCALEFPS(k, p, e)
			return
		}
		// 2ᵏ may be out of range where the result is not, so it is applied in two halves.
		t.VCVTPS2DQ(k, k)
		t.VPSRAD(operand.U8(1), k, e)
		t.VPSUBD(e, k, k)
		for _, half := range []reg.Register{e, k} {
			t.VPSLLD(operand.U8(23), half, half)
			t.VPADDD(t.constant(1), half, half)
		}
		t.VMULPS(e, p, e)
		t.VMULPS(k, e, e)
	})
}
