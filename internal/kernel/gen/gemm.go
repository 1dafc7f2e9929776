package main

import "github.com/mmcloughlin/avo/reg"

const blockRows = 6

var (
	aLow, aHigh    = reg.RAX, reg.RBX // rows 0 and 3 of the block, at the current k
	aRow, aStep    = reg.R8, reg.R9
	bNow, bStep    = reg.RSI, reg.R10
	aBlock, cBlock = reg.R11, reg.R12
	rowsLeft       = reg.R13
	ahead          = reg.R14
	aheadStep      = reg.R15
)

func panelArg(name string) mem { return field("panelArgs_"+name, args) }

// gemm emits the product of any number of rows with one panel of columns. See panelArgs.
func (t *target) gemm() {
	t.routine("panel")
	t.MOVQ(panelArg("a"), aBlock)
	t.MOVQ(panelArg("c"), cBlock)
	t.MOVQ(panelArg("aRow"), aRow)
	t.MOVQ(panelArg("aStep"), aStep)
	t.MOVQ(panelArg("bStep"), bStep)
	t.MOVQ(panelArg("rows"), rowsLeft)
	t.MOVQ(panelArg("ahead"), ahead)
	t.MOVQ(panelArg("aheadStep"), aheadStep)
	for vectors := 1; vectors <= t.lanes/4; vectors++ {
		t.when(panelArg("vectors"), vectors, func() {
			rest := t.newLabel()
			again := t.here()
			t.CMPQ(rowsLeft, imm(blockRows))
			t.JLT(rest)
			t.warm()
			t.block(blockRows, vectors)
			t.LEAQ(indexed(aRow, aRow, 2), reg.RAX)
			t.LEAQ(indexed(aBlock, reg.RAX, 2), aBlock)
			t.IMUL3Q(imm(blockRows), panelArg("cRow"), reg.RAX)
			t.ADDQ(reg.RAX, cBlock)
			t.SUBQ(imm(blockRows), rowsLeft)
			t.JMP(again)
			t.place(rest)
			for rows := 1; rows < blockRows; rows++ {
				t.when(rowsLeft, rows, func() { t.block(rows, vectors) })
			}
		})
	}
	t.leave()
}

// warm prefetches a few lines of the memory that the caller will want next.
func (t *target) warm() {
	done := t.newLabel()
	t.MOVQ(panelArg("warm"), reg.RAX)
	t.CMPQ(reg.RAX, panelArg("warmEnd"))
	t.JCC(done)
	t.MOVQ(panelArg("warmLines"), reg.RCX)
	line := t.here()
	t.PREFETCHT1(at(reg.RAX))
	t.ADDQ(imm(64), reg.RAX)
	t.DECQ(reg.RCX)
	t.JGT(line)
	t.MOVQ(reg.RAX, panelArg("warm"))
	t.place(done)
}

// block emits one register block. Each sum is a single chain in the order of k, so no blocking changes a result.
func (t *target) block(rows, vectors int) {
	sum := func(i, j int) reg.Register { return t.v(t.lanes/4 + i*vectors + j) }
	b := func(j int) reg.Register { return t.v(j) }
	eachSum := func(whole, last func(reg.Register, mem)) {
		t.MOVQ(cBlock, reg.RAX)
		for i := range rows {
			for j := range vectors - 1 {
				whole(sum(i, j), at(reg.RAX).Offset(j*t.bytes()))
			}
			last(sum(i, vectors-1), at(reg.RAX).Offset((vectors-1)*t.bytes()))
			t.ADDQ(panelArg("cRow"), reg.RAX)
		}
	}

	for i := range rows * vectors {
		t.VXORPS(sum(0, i), sum(0, i), sum(0, i))
	}
	t.when(panelArg("add"), 1, func() {
		t.byLanes(panelArg("lastLanes"), reg.RAX, reg.RBX, func(m mover) {
			eachSum(func(v reg.Register, c mem) { t.VMOVUPS(c, v) }, func(v reg.Register, c mem) { m.load(c, v) })
		})
	})

	t.MOVQ(aBlock, aLow)
	t.MOVQ(panelArg("b"), bNow)
	t.MOVQ(panelArg("runs"), reg.RDX)
	run := t.here()
	t.LEAQ(indexed(aLow, aRow, 2), aHigh)
	t.ADDQ(aRow, aHigh)
	t.MOVQ(panelArg("k"), reg.RCX)
	t.align()
	step := t.here()
	for j := range vectors {
		t.VMOVUPS(at(bNow).Offset(j*t.bytes()), b(j))
	}
	for i := range rows {
		a := t.spare()
		t.VBROADCASTSS(indexed([]reg.Register{aLow, aHigh}[i/3], aRow, i%3), a)
		for j := range vectors {
			t.VFMADD231PS(b(j), a, sum(i, j))
		}
	}
	t.PREFETCHT1(at(ahead))
	t.ADDQ(aheadStep, ahead)
	t.ADDQ(aStep, aLow)
	t.ADDQ(aStep, aHigh)
	t.ADDQ(bStep, bNow)
	t.DECQ(reg.RCX)
	t.JNZ(step)
	t.ADDQ(panelArg("aSkip"), aLow)
	t.DECQ(reg.RDX)
	t.JNZ(run)

	t.byLanes(panelArg("lastLanes"), reg.RAX, reg.RBX, func(m mover) {
		eachSum(func(v reg.Register, c mem) { t.VMOVUPS(v, c) }, m.store)
	})
}
