#include "textflag.h"

// func Write(p unsafe.Pointer)
TEXT ·Write(SB), NOSPLIT, $0-8
	MOVQ p+0(FP), AX
	BYTE $0x0f; BYTE $0x0d; BYTE $0x08 // PREFETCHW (AX), which the assembler lacks
	RET

// func Span(p unsafe.Pointer, n int)
TEXT ·Span(SB), NOSPLIT, $0-16
	MOVQ p+0(FP), AX
	BYTE $0x0f; BYTE $0x0d; BYTE $0x08
	ADDQ n+8(FP), AX
	DECQ AX
	BYTE $0x0f; BYTE $0x0d; BYTE $0x08
	RET
