/* Describing arrays to the whole-array kernels. */
#ifndef LANEWISE_DEVICES_GPU_WHOLE_OPERANDS_H
#define LANEWISE_DEVICES_GPU_WHOLE_OPERANDS_H

#include "devices/gpu/run.h"
#include "kernels/gpu/whole_plans.h"

/* Where the first element is in its buffer, and 0 for poison. */
int64_t start_of(const lw_array *x);

lw_array *scratch_array(lw_scope *s, const device *d, lw_dtype dtype, int64_t count);

/* A row-major copy of `x` with the job's whole batch. */
lw_array *broadcast_copy(lw_scope *s, const gpu_job *job, lw_array *x, int core_rank);

/* `x` itself if one walk can cover its batch, one the first `cut` axes of its core, and one the
 * rest. Otherwise a copy for which that is so. */
lw_array *walkable(lw_scope *s, const gpu_job *job, lw_array *x, int core_rank, int cut);

bool has_batch_walk(const gpu_job *job, const lw_array *x, int core_rank);

/* The walk to the start of each item, and the one from there along `count` axes, of which the first
 * is `from_end` from the end. */
walk batch_walk(const gpu_job *job, const lw_array *x, int core_rank);
walk core_walk(const lw_array *x, int from_end, int count);

static inline walk even_walk(int64_t stride) { return (walk){.strides = {stride}}; }

/* A walkable operand whose core is its last axis. */
list_set lists_of(const gpu_job *job, const lw_array *x);

#endif
