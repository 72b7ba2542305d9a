/* The prelude for OpenCL C 1.2, where a lane is a work item. Arguments and scratch are private
 * unless SCRATCH_GLOBAL is defined; then they are global, and that many items are interleaved. */
#ifndef LANEWISE_KERNELS_LANES_DIALECT_OPENCL_H
#define LANEWISE_KERNELS_LANES_DIALECT_OPENCL_H

#pragma OPENCL FP_CONTRACT OFF

#ifdef SCRATCH_GLOBAL
#    define ARGUMENT_SPACE __global
#    define SCRATCH_SPACE __global
#    define SCRATCH_PITCH SCRATCH_GLOBAL
#else
#    define ARGUMENT_SPACE __private
#    define SCRATCH_SPACE __private
#    define SCRATCH_PITCH 1
#endif

#define RARELY(condition) (condition)
#define REAL_FUNCTION(name) name
#define SCALAR_FMA_IS_FAST

#ifdef REAL_IS_FLOAT
typedef uint real_bits;
#else
#    pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef ulong real_bits;
#endif

/* A launch always runs to its end. */
typedef int stop_signal;
static inline bool should_stop(stop_signal *stop) { return false; }

#endif
