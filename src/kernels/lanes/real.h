/* The dialect and the real type of this build. Every constant here but REAL_MAX and
 * REAL_ROOT_EPSILON is a power of two, so that multiplying by it is exact. */
#ifndef LANEWISE_KERNELS_LANES_REAL_H
#define LANEWISE_KERNELS_LANES_REAL_H

#ifdef __OPENCL_C_VERSION__
#    include "kernels/lanes/dialect_opencl.h"
#else
#    include "kernels/lanes/dialect_c.h"
#endif

#if defined(TYPE_FLOAT32)
typedef float real;
#    define REAL_EPSILON FLT_EPSILON
#    define REAL_TINY FLT_MIN
#    define REAL_MAX FLT_MAX
#    define REAL_ROOT_EPSILON 3.45266983e-4f
#    define REAL_ROOT_TINY 0x1p-63f
#elif defined(TYPE_FLOAT64)
typedef double real;
#    define REAL_EPSILON DBL_EPSILON
#    define REAL_TINY DBL_MIN
#    define REAL_MAX DBL_MAX
#    define REAL_ROOT_EPSILON 0x1p-26
#    define REAL_ROOT_TINY 0x1p-511
#else
#    error "Define TYPE_FLOAT32 or TYPE_FLOAT64."
#endif

/* A sum of at least REAL_SMALL has lost nothing that matters to the underflow of its terms. */
#define REAL_SMALL (REAL_TINY / REAL_EPSILON)
#define REAL_LARGE (REAL_EPSILON / REAL_TINY)

#endif
