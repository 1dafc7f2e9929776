#include "textflag.h"

#define ZERO4(a, b, c, d) VXORPD a, a, a; VXORPD b, b, b; VXORPD c, c, c; VXORPD d, d, d

// Multiplies one row of x by the three rows of y, which are in Y12 to Y14.
#define ROW(x, a, b, c) \
	VMOVUPD     (x)(AX*8), Y15; \
	VFMADD231PD Y12, Y15, a;    \
	VFMADD231PD Y13, Y15, b;    \
	VFMADD231PD Y14, Y15, c

// Stores the sums of four registers side by side.
#define STORE4(a, b, c, d, to) \
	VHADDPD    b, a, a;        \
	VHADDPD    d, c, c;        \
	VPERM2F128 $0x20, c, a, b; \
	VPERM2F128 $0x31, c, a, d; \
	VADDPD     d, b, b;        \
	VMOVUPD    b, to

// Leaves the sum of Y0 and Y1 in X0.
#define TOTAL \
	VADDPD       Y1, Y0, Y0; \
	VEXTRACTF128 $1, Y0, X1; \
	VADDPD       X1, X0, X0; \
	VHADDPD      X0, X0, X0

// func dotsAVX2(sums *[3][4]float64, x *[4][]float64, y *[3][]float64, n int)
TEXT ·dotsAVX2(SB), NOSPLIT, $0-32
	MOVQ x+8(FP), AX
	MOVQ 0(AX), R8
	MOVQ 24(AX), R9
	MOVQ 48(AX), R10
	MOVQ 72(AX), R11
	MOVQ y+16(FP), AX
	MOVQ 0(AX), SI
	MOVQ 24(AX), DI
	MOVQ 48(AX), DX
	MOVQ n+24(FP), CX
	ZERO4(Y0, Y1, Y2, Y3)
	ZERO4(Y4, Y5, Y6, Y7)
	ZERO4(Y8, Y9, Y10, Y11)
	XORQ AX, AX

loop:
	VMOVUPD (SI)(AX*8), Y12
	VMOVUPD (DI)(AX*8), Y13
	VMOVUPD (DX)(AX*8), Y14
	ROW(R8, Y0, Y4, Y8)
	ROW(R9, Y1, Y5, Y9)
	ROW(R10, Y2, Y6, Y10)
	ROW(R11, Y3, Y7, Y11)
	ADDQ    $4, AX
	CMPQ    AX, CX
	JLT     loop

	MOVQ sums+0(FP), AX
	STORE4(Y0, Y1, Y2, Y3, 0(AX))
	STORE4(Y4, Y5, Y6, Y7, 32(AX))
	STORE4(Y8, Y9, Y10, Y11, 64(AX))
	VZEROUPPER
	RET

#define SWEEP(at, sum) \
	VMOVUPD      at(SI)(AX*8), Y2;      \
	VFNMADD231PD at(R9)(AX*8), Y13, Y2; \
	VFNMADD231PD at(R8)(AX*8), Y14, Y2; \
	VMOVUPD      Y2, at(SI)(AX*8);      \
	VFMADD231PD  at(R10)(AX*8), Y2, sum; \
	VFMADD213PD  at(R11)(AX*8), Y15, Y2; \
	VMOVUPD      Y2, at(R11)(AX*8)

// func sweepAVX2(row, v, w, u, p *float64, n int, vi, wi, ui float64) float64
TEXT ·sweepAVX2(SB), NOSPLIT, $0-80
	MOVQ         row+0(FP), SI
	MOVQ         v+8(FP), R8
	MOVQ         w+16(FP), R9
	MOVQ         u+24(FP), R10
	MOVQ         p+32(FP), R11
	MOVQ         n+40(FP), CX
	VBROADCASTSD vi+48(FP), Y13
	VBROADCASTSD wi+56(FP), Y14
	VBROADCASTSD ui+64(FP), Y15
	VXORPD       Y0, Y0, Y0
	VXORPD       Y1, Y1, Y1
	XORQ         AX, AX

loop:
	SWEEP(0, Y0)
	SWEEP(32, Y1)
	ADDQ $8, AX
	CMPQ AX, CX
	JLT  loop

	TOTAL
	VZEROUPPER
	MOVSD X0, ret+72(FP)
	RET

#define GAP(at, sum) \
	VCVTPS2PD   at(SI)(AX*4), Y4; \
	VCVTPS2PD   at(DI)(AX*4), Y5; \
	VSUBPD      Y5, Y4, Y4;       \
	VFMADD231PD Y4, Y4, sum

// func squaredDistanceAVX2(a, b *float32, n int) float64
TEXT ·squaredDistanceAVX2(SB), NOSPLIT, $0-32
	MOVQ a+0(FP), SI
	MOVQ b+8(FP), DI
	MOVQ n+16(FP), CX
	ZERO4(Y0, Y1, Y2, Y3)
	XORQ AX, AX

loop:
	GAP(0, Y0)
	GAP(16, Y1)
	GAP(32, Y2)
	GAP(48, Y3)
	ADDQ $16, AX
	CMPQ AX, CX
	JLT  loop

	VADDPD Y2, Y0, Y0
	VADDPD Y3, Y1, Y1
	TOTAL
	VZEROUPPER
	MOVSD  X0, ret+24(FP)
	RET

// Sets one bit of mask for each of eight gaps that is not above (predicate 0x1a) its limit.
#define WITHIN(at, mask) \
	VADDPS    at(DI)(AX*4), Y14, Y0; \
	VSUBPS    at(SI)(AX*4), Y0, Y0;  \
	VMAXPS    at(DX)(AX*4), Y15, Y1; \
	VCMPPS    $0x1a, Y1, Y0, Y0;     \
	VMOVMSKPS Y0, mask

// func skipAVX2(dots, halves, limits *float32, n int, half, limit float32) int
TEXT ·skipAVX2(SB), NOSPLIT, $0-48
	MOVQ         dots+0(FP), SI
	MOVQ         halves+8(FP), DI
	MOVQ         limits+16(FP), DX
	MOVQ         n+24(FP), CX
	VBROADCASTSS half+32(FP), Y14
	VBROADCASTSS limit+36(FP), Y15
	XORQ         AX, AX

loop:
	WITHIN(0, R8)
	WITHIN(32, R9)
	SHLL $8, R9
	ORL  R9, R8
	JNZ  found
	ADDQ $16, AX
	CMPQ AX, CX
	JLT  loop
	JMP  done

found:
	BSFL R8, R8
	ADDQ R8, AX

done:
	VZEROUPPER
	MOVQ AX, ret+40(FP)
	RET
