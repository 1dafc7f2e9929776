package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// transpose emits the transposition of a strip of eight rows, 8×8 at a time. See transposeArgs.
func (t *target) transpose() {
	arg := func(name string) mem { return field("transposeArgs_"+name, args) }
	src, dst, srcRow, dstRow := reg.RSI, reg.RDX, reg.R8, reg.R9
	t.routine("transpose")
	t.MOVQ(arg("src"), src)
	t.MOVQ(arg("dst"), dst)
	t.MOVQ(arg("srcRow"), srcRow)
	t.MOVQ(arg("dstRow"), dstRow)
	t.MOVQ(arg("blocks"), reg.RCX)
	block := t.here()
	t.MOVQ(src, reg.RAX)
	for i := range 8 {
		t.VMOVUPS(at(reg.RAX), t.v(i))
		t.ADDQ(srcRow, reg.RAX)
	}
	for i := 0; i < 8; i += 2 {
		t.VUNPCKLPS(t.v(i+1), t.v(i), t.v(8+i))
		t.VUNPCKHPS(t.v(i+1), t.v(i), t.v(9+i))
	}
	for i := range 8 {
		first := 8 + i&4 + i>>1&1
		t.VSHUFPS(operand.U8([]int{0x44, 0xee}[i&1]), t.v(first+2), t.v(first), t.v(i))
	}
	for i := range 8 {
		t.VPERM2F128(operand.U8([]int{0x20, 0x31}[i/4]), t.v(4+i%4), t.v(i%4), t.v(8))
		t.VMOVUPS(t.v(8), at(dst))
		t.ADDQ(dstRow, dst)
	}
	t.ADDQ(imm(32), src)
	t.DECQ(reg.RCX)
	t.JNZ(block)
	t.leave()
}
