#include "devices/gpu/whole/operands.h"

#include "devices/devices.h"
#include "devices/gpu/source.h"

int64_t start_of(const lw_array *x) { return x == poison ? 0 : array_start(x); }

static lw_array *fresh_array(lw_scope *s, const device *d, lw_dtype dtype, int rank,
                             const int64_t *shape) {
    lw_array *x = array_new(s, dtype, rank, shape);
    if (!scope_ok(s)) return poison;
    x->device = d;
    device_allocate(s, x);
    return scope_ok(s) ? x : poison;
}

lw_array *scratch_array(lw_scope *s, const device *d, lw_dtype dtype, int64_t count) {
    return fresh_array(s, d, dtype, 1, &count);
}

lw_array *broadcast_copy(lw_scope *s, const gpu_job *job, lw_array *x, int core_rank) {
    int rank = job->batch_rank + core_rank;
    if (!scope_ok(s) || !rank_check(s, job->device->name, rank)) return poison;
    int64_t shape[LW_MAX_RANK];
    shape_copy(shape, job->batch_rank, job->batch_shape);
    shape_copy(shape + job->batch_rank, core_rank, x->shape + x->rank - core_rank);
    lw_array *copy = fresh_array(s, job->device, x->dtype, rank, shape);
    if (scope_ok(s)) device_copy(s, x, copy);
    return copy;
}

/* These two return false if there are too many axes. Nothing is read from an empty array, so any
 * walk will do for one. */
static bool find_batch_walk(walk *w, const gpu_job *job, const lw_array *x, int core_rank) {
    layout_axis axes[LW_MAX_RANK + 1];
    *w = even_walk(0);
    return array_size(x) == 0 ||
           walk_of_layout(w,
                          broadcast_layout(axes, x, core_rank, job->batch_rank, job->batch_shape),
                          start_of(x));
}

static bool find_core_walk(walk *w, const lw_array *x, int from_end, int count) {
    layout_axis axes[LW_MAX_RANK + 1];
    int first = x->rank - from_end;
    *w = even_walk(0);
    return array_size(x) == 0 ||
           walk_of_layout(w, layout_of(axes, count, x->shape + first, x->strides + first), 0);
}

bool has_batch_walk(const gpu_job *job, const lw_array *x, int core_rank) {
    return find_batch_walk(&(walk){0}, job, x, core_rank);
}

walk batch_walk(const gpu_job *job, const lw_array *x, int core_rank) {
    walk w;
    find_batch_walk(&w, job, x, core_rank);
    return w;
}

walk core_walk(const lw_array *x, int from_end, int count) {
    walk w;
    find_core_walk(&w, x, from_end, count);
    return w;
}

lw_array *walkable(lw_scope *s, const gpu_job *job, lw_array *x, int core_rank, int cut) {
    if (!scope_ok(s)) return poison;
    bool fits = has_batch_walk(job, x, core_rank) &&
                find_core_walk(&(walk){0}, x, core_rank, cut) &&
                find_core_walk(&(walk){0}, x, core_rank - cut, core_rank - cut);
    return fits ? x : broadcast_copy(s, job, x, core_rank);
}

list_set lists_of(const gpu_job *job, const lw_array *x) {
    return (list_set){batch_walk(job, x, 1), job->item_count, x->shape[x->rank - 1],
                      x->strides[x->rank - 1]};
}
