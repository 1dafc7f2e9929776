package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// transform is one matrix of Winograd's F(4×4, 3×3) at the points 0, ±1, ±2 and ∞. apply multiplies it into vector
// registers 0..in-1, uses none above 9, and returns the registers that hold the result.
type transform struct {
	name    string
	in, out int
	apply   func(t *target) []int
}

var transforms = []transform{
	{"winogradInput", 6, 6, func(t *target) []int { // Bᵀ
		t.fma(6, 4, -4, 2)
		t.fma(7, 3, -4, 1)
		t.sub(8, 4, 2)
		t.sub(9, 3, 1)
		t.fma(4, 4, 4, 0)
		t.fma(4, 4, -5, 2)
		t.fma(5, 5, 4, 1)
		t.fma(5, 5, -5, 3)
		t.add(0, 6, 7)
		t.sub(1, 6, 7)
		t.fma(2, 8, 2, 9)
		t.fma(8, 8, -2, 9)
		return []int{4, 0, 1, 2, 8, 5}
	}},
	{"winogradOutput", 6, 4, func(t *target) []int { // Aᵀ
		t.add(6, 1, 2)
		t.sub(7, 1, 2)
		t.add(8, 3, 4)
		t.sub(9, 3, 4)
		t.add(0, 0, 6)
		t.add(0, 0, 8)
		t.add(5, 5, 7)
		t.fma(5, 5, 8, 9)
		t.fma(7, 7, 2, 9)
		t.fma(6, 6, 4, 8)
		return []int{0, 7, 6, 5}
	}},
	{"winogradOutputGradient", 4, 6, func(t *target) []int { // A
		t.add(6, 0, 2)
		t.add(7, 1, 3)
		t.fma(8, 0, 4, 2)
		t.fma(9, 1, 4, 3)
		t.add(1, 6, 7)
		t.sub(2, 6, 7)
		t.fma(4, 8, 2, 9)
		t.fma(8, 8, -2, 9)
		return []int{0, 1, 2, 4, 8, 3}
	}},
	{"winogradFilter", 3, 6, func(t *target) []int { // G
		t.add(3, 0, 2)
		t.add(4, 3, 1)
		t.sub(3, 3, 1)
		t.scale(4, -1.0/6)
		t.scale(3, -1.0/6)
		t.fma(5, 0, 4, 2)
		t.fma(6, 5, 2, 1)
		t.fma(5, 5, -2, 1)
		t.scale(6, 1.0/24)
		t.scale(5, 1.0/24)
		t.scale(0, 1.0/4)
		return []int{0, 4, 3, 6, 5, 2}
	}},
	{"winogradFilterGradient", 6, 3, func(t *target) []int { // Gᵀ
		t.add(6, 1, 2)
		t.sub(7, 2, 1)
		t.add(8, 3, 4)
		t.sub(9, 3, 4)
		t.scale(0, 1.0/4)
		t.fma(0, 0, -1.0/6, 6)
		t.fma(0, 0, 1.0/24, 8)
		t.scale(7, 1.0/6)
		t.fma(7, 7, 1.0/12, 9)
		t.sub(8, 8, 6)
		t.fma(5, 5, 1.0/6, 8)
		return []int{0, 7, 5}
	}},
}

func (t *target) add(d, a, b int)        { t.VADDPS(t.v(b), t.v(a), t.v(d)) }
func (t *target) sub(d, a, b int)        { t.VSUBPS(t.v(b), t.v(a), t.v(d)) }
func (t *target) scale(d int, c float32) { t.VMULPS(t.factor(c), t.v(d), t.v(d)) }

// fma sets d = a + c·b.
func (t *target) fma(d, a int, c float32, b int) {
	if d != a {
		t.VMOVAPS(t.v(a), t.v(d))
	}
	t.VFMADD231PS(t.factor(c), t.v(b), t.v(d))
}

// factor is the register that holds c, or else its place in memory.
func (t *target) factor(c float32) op {
	if v, ok := t.held[c]; ok {
		return v
	}
	return t.constant(c)
}

// hold loads constants into the registers from first on, for factor to find.
func (t *target) hold(first int, constants ...float32) {
	t.held = map[float32]reg.Register{}
	for i, c := range constants {
		t.held[c] = t.v(first + i)
		t.VMOVUPS(t.constant(c), t.held[c])
	}
}

var (
	pixel, pixelRow, pixelColumn = reg.RSI, reg.R8, reg.R9
	plane, planeStep             = reg.R10, reg.R11
	inside, outside              = reg.R12, reg.R13 // the tile's bit mask, and where its missing pixels are
	channelsLeft, halfway        = reg.R14, reg.R15
)

func transformArg(name string) mem { return field("transformArgs_"+name, args) }

// winograd emits the routines that move tiles between an image and the 36 planes. See transformArgs.
func (t *target) winograd() {
	for _, f := range transforms {
		t.routine(f.name)
		t.Attributes(0)
		t.LEAQ(t.AllocLocal(38*t.bytes()).Offset(t.bytes()), halfway)
		t.ANDQ(imm(-t.bytes()), halfway)
		t.hold(10, 2, -2, 4, -4, map[int]float32{4: 8, 6: -5, 3: 1.0 / 6}[f.out])
		t.MOVQ(transformArg("pixelRow"), pixelRow)
		t.MOVQ(transformArg("pixelColumn"), pixelColumn)
		t.MOVQ(transformArg("planeStep"), planeStep)
		if f.out == 6 {
			t.LEAQ(operand.NewDataAddr(operand.Symbol{Name: "·laneMasks"}, 64), outside) // zeros
		} else {
			t.LEAQ(at(halfway).Offset(36*t.bytes()), outside) // never read
		}

		tile := t.here()
		t.MOVQ(transformArg("tiles"), reg.RAX)
		t.MOVQ(field("tile_offset", reg.RAX), pixel)
		t.MOVQ(field("tile_inside", reg.RAX), inside)
		t.ADDQ(transformArg("image"), pixel)
		t.MOVQ(transformArg("planes"), plane)
		t.MOVQ(transformArg("channels"), channelsLeft)
		vector := t.here()
		if f.out == 6 {
			t.toPlanes(f)
		} else {
			t.fromPlanes(f)
		}
		t.ADDQ(imm(t.bytes()), pixel)
		t.ADDQ(imm(t.bytes()), plane)
		t.SUBQ(imm(t.lanes), channelsLeft)
		t.JGT(vector)
		done := t.newLabel()
		t.DECQ(transformArg("count"))
		t.JZ(done)
		t.MOVQ(transformArg("tileStep"), reg.RAX)
		t.ADDQ(reg.RAX, transformArg("planes"))
		t.ADDQ(imm(16), transformArg("tiles"))
		t.JMP(tile)
		t.place(done)
		t.leave()
	}
}

// kept is where value i waits between the pass over rows and the pass over columns.
func (t *target) kept(i int) op {
	if i += 15; i < 2*t.lanes-1 {
		return t.v(i)
	}
	return at(halfway).Offset((i - 15) * t.bytes())
}

// pixelAt walks RBX along a row and returns the address of pixel (i, j), or outside if the image lacks it.
func (t *target) pixelAt(i, j int) mem {
	if j == 0 {
		t.MOVQ(reg.RAX, reg.RBX)
		t.ADDQ(pixelRow, reg.RAX)
	} else {
		t.ADDQ(pixelColumn, reg.RBX)
	}
	t.MOVQ(reg.RBX, reg.RCX)
	t.BTQ(operand.U8(6*i+j), inside)
	t.CMOVQCC(outside, reg.RCX)
	return at(reg.RCX)
}

// Planes are numbered down the columns of a transformed tile, so that both directions visit them in order.

func (t *target) toPlanes(f transform) {
	t.MOVQ(pixel, reg.RAX)
	for i := range f.in {
		for j := range f.in {
			t.VMOVUPS(t.pixelAt(i, j), t.v(j))
		}
		for j, r := range f.apply(t) {
			t.VMOVAPS(t.v(r), t.kept(6*i+j))
		}
	}
	t.MOVQ(plane, reg.RDX)
	for j := range 6 {
		for i := range f.in {
			t.VMOVAPS(t.kept(6*i+j), t.v(i))
		}
		for _, r := range f.apply(t) {
			t.VMOVUPS(t.v(r), at(reg.RDX))
			if f.in == 3 { // a filter goes to cold memory, in more streams than the hardware follows
				t.PREFETCHT0(at(reg.RDX).Offset(128))
			}
			t.ADDQ(planeStep, reg.RDX)
		}
	}
}

func (t *target) fromPlanes(f transform) {
	t.MOVQ(plane, reg.RDX)
	for j := range 6 {
		for i := range 6 {
			t.VMOVUPS(at(reg.RDX), t.v(i))
			t.ADDQ(planeStep, reg.RDX)
		}
		for i, r := range f.apply(t) {
			t.VMOVAPS(t.v(r), t.kept(6*i+j))
		}
	}
	t.byLanes(channelsLeft, reg.RAX, reg.RBX, func(m mover) {
		t.MOVQ(pixel, reg.RAX)
		for i := range f.out {
			for j := range 6 {
				t.VMOVAPS(t.kept(6*i+j), t.v(j))
			}
			for j, r := range f.apply(t) {
				m.store(t.v(r), t.pixelAt(i, j))
			}
		}
	})
}
