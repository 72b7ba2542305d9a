/* The prelude for CUDA C, where a lane is a thread. It follows kernels/gpu/prelude_cuda.h.
 * Arguments and scratch are the thread's own unless SCRATCH_GLOBAL says how many items are
 * interleaved. */
#ifndef LANEWISE_KERNELS_LANES_DIALECT_CUDA_H
#define LANEWISE_KERNELS_LANES_DIALECT_CUDA_H

#define ARGUMENT_SPACE
#define SCRATCH_SPACE

#ifdef SCRATCH_GLOBAL
#    define SCRATCH_PITCH SCRATCH_GLOBAL
#else
#    define SCRATCH_PITCH 1
#endif

#define RARELY(condition) __builtin_expect(condition, 0)
#define REAL_FUNCTION(name) name
#define SCALAR_FMA_IS_FAST

#ifdef REAL_IS_FLOAT
typedef uint32_t real_bits;
#else
typedef uint64_t real_bits;
#endif

/* A launch always runs to its end. */
typedef int stop_signal;
static inline bool should_stop(stop_signal *stop) { return false; }

#endif
