/* The language of GPU kernels: what C99, OpenCL C 1.2 and C++ share, with <math.h> overloaded for
 * float and double. Every function is `static inline`. The prelude of each dialect adds:
 *
 *   KERNEL_ENTRY(parameters) { ... }       the kernel
 *   GLOBAL, LOCAL                          what a pointer points into
 *   SHARED                                 declares local memory, in the kernel's outermost block
 *   UNROLLED                               before a loop, where the compiler heeds that
 *   thread_id(), group_size()              within the group
 *   group_id(), group_count()
 *   group_barrier()                        orders the group's use of local and of global memory
 *
 * LACKS_FLOAT64 is defined where `double` may not even be named. */
#define ON_GPU

#define global_id() (group_id() * group_size() + thread_id())

#ifndef UINT64_MAX
#    define UINT64_MAX (~(uint64_t)0)
#endif

/* Each dtype has a type, named after it. */
typedef short int16_t;
typedef int int32_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;
typedef uint8_t bool8_t;
typedef uint16_t float16_t;
typedef uint16_t bfloat16_t;
typedef float float32_t;
typedef struct {
    float re, im;
} complex64_t;
#ifndef LACKS_FLOAT64
typedef double float64_t;
typedef struct {
    double re, im;
} complex128_t;
#endif

#define JOIN(a, b, c) a##b##c

/* These take the name of a dtype, or a macro for one. All but the first need source_use_dtype, and
 * name functions: APPLY(float32, OP_ADD)(x, y). Half precision has only OP_WHERE and OP_NEXTAFTER.
 */
#define TYPE(dtype) JOIN(dtype, _, t)
#define APPLY(dtype, op) JOIN(dtype, _, op)
#define CONVERT(to, from) JOIN(to, _from_, from)
#define MULTIPLY_ADD(dtype) JOIN(scalar_multiply_add, _, dtype)

/* The element that is `offset` bytes into a buffer. */
#define AT(type, buffer, offset) (*(GLOBAL type *)((GLOBAL char *)(buffer) + (offset)))

#include "kernels/gpu/walk.h"
#include "kernels/scalar_op.h"

/* Divides the position by `size`, and returns the remainder. A GPU divides 32-bit numbers several
 * times as fast as longer ones. */
static inline int64_t split_position(int64_t *position, int64_t size) {
    int64_t whole = *position;
    *position = (whole | size) >> 32 ? whole / size : (uint32_t)whole / (uint32_t)size;
    return whole - *position * size;
}

/* The offset of an element, from its position in row-major order. */
static inline int64_t walk_offset(walk w, int64_t position) {
    if (!w.sizes[0]) return w.start + position * w.strides[0];
    int64_t offset = w.start + split_position(&position, w.sizes[0]) * w.strides[0];
    if (!w.sizes[1]) return offset + position * w.strides[1];
    offset += split_position(&position, w.sizes[1]) * w.strides[1];
    if (!w.sizes[2]) return offset + position * w.strides[2];
    offset += split_position(&position, w.sizes[2]) * w.strides[2];
    return offset + position * w.strides[3];
}
