/* Arrays over, from and into memory that is not ours. */
#ifndef LANEWISE_ARRAY_FOREIGN_H
#define LANEWISE_ARRAY_FOREIGN_H

#include "array/array.h"

typedef struct {
    const void *data;
    lw_dtype dtype;
    int rank;
    const int64_t *shape;
    const int64_t *strides; /* NULL for row-major */
    bool is_byte_swapped;
    void (*release)(void *user); /* called exactly once, also on failure; may be NULL */
    void *user;
} foreign_memory;

/* Shares the memory if kernels can read it as it is, and else copies it. */
lw_array *array_import(lw_scope *s, const char *operation, const foreign_memory *memory);

/* Writes the elements of an array on the host in row-major order. */
void array_gather(const lw_array *x, char *destination);
/* A row-major copy of an array on the host, made at once on this thread, whatever is being traced.
 */
lw_array *array_snapshot(lw_scope *s, const lw_array *x);

#endif
