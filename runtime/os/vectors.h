// Compiled code calls the runtime with live values in vector registers. The files that CMakeLists.txt lists
// as scalar leave those alone, and reach other code only through this function.
#ifndef PARTRACE_OS_VECTORS_H
#define PARTRACE_OS_VECTORS_H

// SSE, AVX and AVX-512, as an XSAVE mask and its size. The runtime leaves the x87 registers alone.
#define VECTOR_STATE 0xe6
#define VECTOR_AREA 2752

#ifndef __ASSEMBLER__
void vectors_keep_during(void (*function)(void *context), void *context);
#endif

#endif
