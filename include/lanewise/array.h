/* Arrays are immutable, strided and reference-counted. */
#ifndef LANEWISE_ARRAY_H
#define LANEWISE_ARRAY_H

#include "scope.h"

#define LW_MAX_RANK 64

/* The size of an axis. An ordinary integer stands for itself. */
typedef int64_t lw_dim;

typedef enum {
    LW_BOOL, /* one byte, 0 or 1 */
    LW_INT8,
    LW_INT16,
    LW_INT32,
    LW_INT64,
    LW_UINT8,
    LW_UINT16,
    LW_UINT32,
    LW_UINT64,
    LW_FLOAT16,
    LW_BFLOAT16,
    LW_FLOAT32,
    LW_FLOAT64,
    LW_COMPLEX64, /* the real part, then the imaginary part */
    LW_COMPLEX128
} lw_dtype;

/* "float32" and 4; "invalid" and 0 for a number that is no dtype. */
LW_API const char *lw_dtype_name(lw_dtype dtype);
LW_API size_t lw_dtype_size(lw_dtype dtype);
/* The dtype of a result that mixes these two, by NumPy's rules. */
LW_API lw_dtype lw_promote_types(lw_scope *s, lw_dtype a, lw_dtype b);

/* An array over the caller's memory, which is never written. `strides` are in bytes, and NULL means
 * row-major. Memory that is not aligned for its dtype is copied. `release(user)`, unless NULL, is
 * called exactly once when the memory is no longer needed, also if this call fails. */
LW_API lw_array *lw_array_wrap(lw_scope *s, const void *data, lw_dtype dtype, int rank,
                               const int64_t *shape, const int64_t *strides,
                               void (*release)(void *user), void *user);
/* An array with its own copy of row-major `data`. */
LW_API lw_array *lw_array_copy_from(lw_scope *s, const void *data, lw_dtype dtype, int rank,
                                    const int64_t *shape);
/* Writes the elements in row-major order. It is an error if they need more than `capacity` bytes.
 */
LW_API void lw_array_copy_to(lw_scope *s, const lw_array *x, void *destination, size_t capacity);

LW_API lw_dtype lw_array_dtype(const lw_array *x);
LW_API int lw_array_rank(const lw_array *x);
LW_API const lw_dim *lw_array_shape(const lw_array *x);
/* The first element and the byte strides, for reading in place. They last as long as the array.
 * Both are NULL for an array that a transform is tracing, since it has no values. The first is
 * NULL for an array on a GPU. */
LW_API const void *lw_array_data(const lw_array *x);
LW_API const int64_t *lw_array_strides(const lw_array *x);

#endif
