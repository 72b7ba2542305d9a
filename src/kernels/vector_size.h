/* The vectors of the instruction set that this file is being compiled for. */
#ifndef LANEWISE_KERNELS_VECTOR_SIZE_H
#define LANEWISE_KERNELS_VECTOR_SIZE_H

#if defined(ISA_AVX512)
enum { VECTOR_BYTES = 64, VECTOR_REGISTERS = 32 };
#elif defined(ISA_AVX2)
enum { VECTOR_BYTES = 32, VECTOR_REGISTERS = 16 };
#elif defined(__aarch64__)
enum { VECTOR_BYTES = 16, VECTOR_REGISTERS = 32 };
#else
enum { VECTOR_BYTES = 16, VECTOR_REGISTERS = 16 };
#endif

#endif
