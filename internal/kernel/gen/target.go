package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// target is one instruction set. Its methods hide what differs between AVX2 and AVX-512.
type target struct {
	*build.Context
	name, file string
	lanes      int
	constants  []uint32
	labels     int
	held       map[float32]reg.Register // constants that the current routine keeps in registers
}

type (
	op  = operand.Op
	mem = operand.Mem
)

// args holds the address of the argument struct throughout every routine.
var args = reg.RDI

func (t *target) wide() bool { return t.lanes == 16 }
func (t *target) bytes() int { return 4 * t.lanes }

// v is vector register i.
func (t *target) v(i int) reg.Register {
	spec := reg.S256
	if t.wide() {
		spec = reg.S512
	}
	return reg.Vector.Lookup(reg.Index(i), spec)
}

// routine starts a function whose one parameter points to its arguments.
func (t *target) routine(name string) {
	t.Function(name + t.name)
	t.Pragma("noescape")
	t.Attributes(attr.NOSPLIT)
	t.SignatureExpr("func(args *byte)")
	t.MOVQ(operand.NewParamAddr("args", 0), args)
}

func (t *target) leave() {
	t.VZEROUPPER()
	t.RET()
}

// field addresses a struct field through its offset in go_asm.h.
func field(name string, base reg.Register) mem {
	return mem{Symbol: operand.Symbol{Name: name}, Base: base}
}

func at(base reg.Register) mem { return mem{Base: base} }

func indexed(base, index reg.Register, scale int) mem {
	if scale == 0 {
		return at(base)
	}
	return mem{Base: base, Index: index, Scale: uint8(scale)}
}

func imm(n int) op { return operand.I32(n) }

func pair(bits uint32) operand.U64 { return operand.U64(uint64(bits)<<32 | uint64(bits)) }

func (t *target) newLabel() operand.LabelRef {
	t.labels++
	return operand.LabelRef(fmt.Sprintf("l%d", t.labels))
}

func (t *target) place(l operand.LabelRef) { t.Label(string(l)) }

// here places a new label, for a jump backwards.
func (t *target) here() operand.LabelRef {
	l := t.newLabel()
	t.place(l)
	return l
}

// when runs body if x equals value.
func (t *target) when(x op, value int, body func()) {
	skip := t.newLabel()
	t.CMPQ(x, imm(value))
	t.JNE(skip)
	body()
	t.place(skip)
}

// constant addresses a vector that holds x in every lane.
func (t *target) constant(x float32) mem {
	bits := math.Float32bits(x)
	if !slices.Contains(t.constants, bits) {
		t.constants = append(t.constants, bits)
	}
	return operand.NewDataAddr(operand.NewStaticSymbol("constants"), t.bytes()*slices.Index(t.constants, bits))
}

// mask returns the address of a vector whose first count lanes are set, for count in 1..lanes. It overwrites both registers.
func (t *target) mask(count, spare reg.Register) mem {
	t.LEAQ(operand.NewDataAddr(operand.Symbol{Name: "·laneMasks"}, 64), spare)
	t.NEGQ(count)
	t.LEAQ(indexed(spare, count, 4), spare)
	return at(spare)
}

// setMask makes loadSome and storeSome touch the lanes set at m. It overwrites the spare register.
func (t *target) setMask(m mem) {
	t.VMOVUPS(m, t.spare())
	if t.wide() {
		t.VPMOVD2M(t.spare(), reg.K1)
	}
}

func (t *target) loadSome(m mem, v reg.Register) {
	if t.wide() {
		t.VMOVUPS_Z(m, reg.K1, v)
	} else {
		t.VMASKMOVPS(m, t.spare(), v)
	}
}

func (t *target) storeSome(v reg.Register, m mem) {
	if t.wide() {
		t.VMOVUPS(v, reg.K1, m)
	} else {
		t.VMASKMOVPS(v, t.spare(), m)
	}
}

// mover reads and writes whole vectors, or only their first lanes.
type mover struct {
	load  func(mem, reg.Register)
	store func(reg.Register, mem)
}

// byLanes emits body twice, since masked moves are slow: for whole vectors if left ≥ lanes, and else for the first left
// lanes. The second form overwrites the two spare registers.
func (t *target) byLanes(left op, spare1, spare2 reg.Register, body func(mover)) {
	partial, done := t.newLabel(), t.newLabel()
	t.CMPQ(left, imm(t.lanes))
	t.JLT(partial)
	body(mover{func(m mem, v reg.Register) { t.VMOVUPS(m, v) }, func(v reg.Register, m mem) { t.VMOVUPS(v, m) }})
	t.JMP(done)
	t.place(partial)
	t.MOVQ(left, spare1)
	t.setMask(t.mask(spare1, spare2))
	body(mover{t.loadSome, t.storeSome})
	t.place(done)
}

// spare is the last vector register, which holds nothing for long.
func (t *target) spare() reg.Register { return t.v(2*t.lanes - 1) }

// align starts a hot loop on a fetch boundary.
func (t *target) align() {
	t.Instruction(&ir.Instruction{Opcode: "PCALIGN", Operands: []op{imm(32)}})
}
