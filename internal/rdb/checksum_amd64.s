#include "textflag.h"

// STEP moves a lane one block on, and adds the 16 bytes at offset.
#define STEP(lane, offset) \
	MOVOU     offset(SI), X5  \
	MOVO      lane, X6        \
	PCLMULQDQ $0x00, X4, lane \
	PCLMULQDQ $0x11, X4, X6   \
	PXOR      X5, lane        \
	PXOR      X6, lane

// func fold(block *[64]byte, factors *[2]uint64, data []byte)
TEXT ·fold(SB), NOSPLIT, $0-40
	MOVQ  factors+8(FP), AX
	MOVQ  data_base+16(FP), SI
	MOVQ  data_len+24(FP), CX
	MOVOU (AX), X4
	MOVOU (SI), X0
	MOVOU 16(SI), X1
	MOVOU 32(SI), X2
	MOVOU 48(SI), X3
	JMP   next

loop:
	ADDQ $64, SI
	STEP(X0, 0)
	STEP(X1, 16)
	STEP(X2, 32)
	STEP(X3, 48)

next:
	SUBQ  $64, CX
	JNZ   loop
	MOVQ  block+0(FP), AX
	MOVOU X0, (AX)
	MOVOU X1, 16(AX)
	MOVOU X2, 32(AX)
	MOVOU X3, 48(AX)
	RET
