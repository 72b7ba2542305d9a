/* The dialect and the real type of this build. Every constant here but REAL_MAX and
 * REAL_ROOT_EPSILON is a power of two, so that multiplying by it is exact. */
#ifndef LANEWISE_KERNELS_LANES_REAL_H
#define LANEWISE_KERNELS_LANES_REAL_H

#if defined(TYPE_FLOAT32) || defined(TYPE_COMPLEX64)
#    define REAL_IS_FLOAT
#elif !defined(TYPE_FLOAT64) && !defined(TYPE_COMPLEX128)
#    error "Define one of TYPE_FLOAT32, TYPE_FLOAT64, TYPE_COMPLEX64 and TYPE_COMPLEX128."
#endif

#ifdef __OPENCL_C_VERSION__
#    include "kernels/lanes/dialect_opencl.h"
#elif defined(__CUDACC__)
#    include "kernels/lanes/dialect_cuda.h"
#else
#    include "kernels/lanes/dialect_c.h"
#endif

#ifdef REAL_IS_FLOAT
typedef float real;
#    define REAL_EPSILON FLT_EPSILON
#    define REAL_TINY FLT_MIN
#    define REAL_MAX FLT_MAX
#    define REAL_ROOT_EPSILON 3.45266983e-4f
#    define REAL_ROOT_TINY 0x1p-63f
#else
typedef double real;
#    define REAL_EPSILON DBL_EPSILON
#    define REAL_TINY DBL_MIN
#    define REAL_MAX DBL_MAX
#    define REAL_ROOT_EPSILON 0x1p-26
#    define REAL_ROOT_TINY 0x1p-511
#endif

/* A sum of at least REAL_SMALL has lost nothing that matters to the underflow of its terms. */
#define REAL_SMALL (REAL_TINY / REAL_EPSILON)
#define REAL_LARGE (REAL_EPSILON / REAL_TINY)

#endif
