//go:build !purego

#include "textflag.h"

// ADD_SQUARES adds the squares of four coordinates of x + a y to sum.
#define ADD_SQUARES(offset, v, sum) \
	VMOVUPD     offset(SI), v;     \
	VFMADD231PD offset(DI), Y8, v; \
	VFMADD231PD v, v, sum

// func squaredSumBlocks(x, y *float64, a float64, n int) float64
TEXT ·squaredSumBlocks(SB), NOSPLIT, $0-40
	MOVQ         x+0(FP), SI
	MOVQ         y+8(FP), DI
	VBROADCASTSD a+16(FP), Y8
	MOVQ         n+24(FP), CX
	VXORPD       Y0, Y0, Y0
	VXORPD       Y1, Y1, Y1
	VXORPD       Y2, Y2, Y2
	VXORPD       Y3, Y3, Y3

loop:
	ADD_SQUARES(0, Y4, Y0)
	ADD_SQUARES(32, Y5, Y1)
	ADD_SQUARES(64, Y6, Y2)
	ADD_SQUARES(96, Y7, Y3)
	ADDQ $128, SI
	ADDQ $128, DI
	SUBQ $16, CX
	JGT  loop

	VADDPD       Y1, Y0, Y0
	VADDPD       Y3, Y2, Y2
	VADDPD       Y2, Y0, Y0
	VEXTRACTF128 $1, Y0, X1
	VADDPD       X1, X0, X0
	VHADDPD      X0, X0, X0
	VZEROUPPER
	MOVSD        X0, ret+32(FP)
	RET
