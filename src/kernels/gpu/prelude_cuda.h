/* What CUDA C under NVRTC lacks of the language that kernels are written in. See prelude.h. */
#pragma nv_diag_suppress 128, 161, 177, 550 /* unused code, and other compilers' pragmas */

typedef signed char int8_t;
typedef long long int64_t;
typedef unsigned long long uint64_t;

#define inline __device__ __forceinline__

#define KERNEL_ENTRY extern "C" __global__ void lanewise_kernel
#define GLOBAL
#define LOCAL
#define SHARED __shared__
#define UNROLLED _Pragma("unroll")

#define thread_id() ((int)threadIdx.x)
#define group_size() ((int)blockDim.x)
#define group_id() ((int64_t)blockIdx.x)
#define group_count() ((int64_t)gridDim.x)
#define group_barrier() __syncthreads()

#define INFINITY __int_as_float(0x7F800000)
#define NAN __int_as_float(0x7FC00000)
#define FLT_EPSILON 0x1p-23f
#define FLT_MIN 0x1p-126f
#define FLT_MAX 0x1.fffffep127f
#define DBL_EPSILON 0x1p-52
#define DBL_MIN 0x1p-1022
#define DBL_MAX 0x1.fffffffffffffp1023

#include "kernels/gpu/prelude.h"
