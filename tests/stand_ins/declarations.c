/* Compiles only if our lists agree with the vendor's header. Define CHECK_CUDA or CHECK_OPENCL. */
#include <stddef.h>
#include <stdint.h>

#ifdef CHECK_CUDA
#    include <cuda.h>
#    include <nvrtc.h>

#    include "devices/gpu/cuda/api.h"
#    define TYPES(X) CUDA_TYPES(X) NVRTC_TYPES(X)
#    define CONSTANTS(X) CUDA_CONSTANTS(X) NVRTC_CONSTANTS(X)
#    define FUNCTIONS(X) CUDA_FUNCTIONS(X) NVRTC_FUNCTIONS(X)
#else
#    define CL_TARGET_OPENCL_VERSION 120
#    include <CL/cl_ext.h>

#    include "devices/gpu/opencl/api.h"
#    define TYPES OPENCL_TYPES
#    define CONSTANTS OPENCL_CONSTANTS
#    define FUNCTIONS OPENCL_FUNCTIONS
#endif

#define SAME_SIZE(name, ours) _Static_assert(sizeof(name) == sizeof(ours), #name);
#define SAME_VALUE(name, ours) _Static_assert((name) == (ours), #name);
#define SAME_TYPE(result, name, version, parameters)                                               \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), result parameters), #name);

/* The header turns a bare name into the symbol that it means. */
#define SPELLING(name) #name
#define SAME_SYMBOL(result, name, version, parameters)                                             \
    _Static_assert(__builtin_strcmp(SPELLING(name), #name #version) == 0, #name #version);

TYPES(SAME_SIZE)
CONSTANTS(SAME_VALUE)
FUNCTIONS(SAME_TYPE)
FUNCTIONS(SAME_SYMBOL)
