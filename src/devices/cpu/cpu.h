/* The CPU device interprets a region: each step is a call to a precompiled kernel. */
#ifndef LANEWISE_DEVICES_CPU_CPU_H
#define LANEWISE_DEVICES_CPU_CPU_H

#include "region/region.h"

/* The arrays are concrete, and match the region's input and output slots. The outputs are
 * not all empty, and those of a whole-array step are row-major. */
void cpu_run(lw_scope *s, const region *r, lw_array *const *inputs, lw_array *const *outputs);

/* Broadcasts and converts `source` into `destination`, which is not empty and may have any strides.
 */
void cpu_copy(lw_scope *s, lw_array *source, lw_array *destination);
/* x = op(x, y) where x lies. It is not empty, and y has its dtype and broadcasts to it. */
void cpu_update(lw_scope *s, scalar_op op, lw_array *x, lw_array *y);

/* A scatter step into the table where it lies, with any strides. The updates have the table's batch
 * axes, then `list_rank` axes, then those of a slice. The indices broadcast to all but the last. */
typedef struct {
    lw_array *table, *updates;
    int batch_rank, list_rank, index_count;
    lw_array *const *indices;
    bool adds;
} scatter_job;

void cpu_scatter(lw_scope *s, const scatter_job *job);

/* The coordinates of the true elements of a bool array, in order: an int64 list for each axis. */
void cpu_nonzero(lw_scope *s, lw_array *mask, lw_array **coordinates);

/* Converts one number at once, outside any trace. Not from complex to real. */
void cpu_convert_number(lw_dtype from, const void *number, lw_dtype to, void *result);

#endif
