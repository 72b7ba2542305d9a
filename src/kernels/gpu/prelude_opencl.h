/* What OpenCL C 1.2 lacks of the language that kernels are written in. See prelude.h. */
#pragma OPENCL FP_CONTRACT OFF
#ifndef LACKS_FLOAT64
#    pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

typedef char int8_t;
typedef long int64_t;
typedef ulong uint64_t;

#define KERNEL_ENTRY __kernel void lanewise_kernel
#define GLOBAL __global
#define LOCAL __local
#define SHARED __local
#define UNROLLED

#define thread_id() ((int)get_local_id(0))
#define group_size() ((int)get_local_size(0))
#define group_id() ((int64_t)get_group_id(0))
#define group_count() ((int64_t)get_num_groups(0))
#define group_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

#include "kernels/gpu/prelude.h"
