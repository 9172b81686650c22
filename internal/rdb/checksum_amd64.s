#include "textflag.h"

// func fold(block *[16]byte, factors *[2]uint64, data []byte)
TEXT ·fold(SB), NOSPLIT, $0-40
	MOVQ  factors+8(FP), AX
	MOVQ  data_base+16(FP), SI
	MOVQ  data_len+24(FP), CX
	MOVOU (AX), X3
	MOVOU (SI), X0
	JMP   next

loop:
	ADDQ      $16, SI
	MOVOU     (SI), X2
	MOVO      X0, X1
	PCLMULQDQ $0x00, X3, X0
	PCLMULQDQ $0x11, X3, X1
	PXOR      X2, X0
	PXOR      X1, X0

next:
	SUBQ  $16, CX
	JNZ   loop
	MOVQ  block+0(FP), AX
	MOVOU X0, (AX)
	RET
