#include "dist/collective.h"

#include <inttypes.h>

#include "devices/devices.h"

bool has_other_ranks(lw_scope *s, const call *c) {
    const collective *traced = c->attributes;
    job_place now = place_in_job(s, traced->operation);
    if (now.rank != traced->place.rank || now.size != traced->place.size)
        scope_fail(s, LW_ERROR_VALUE,
                   "%s: it was traced on rank %" PRId64 " of %" PRId64 ", but this is rank %" PRId64
                   " of %" PRId64 "; trace it again",
                   traced->operation, traced->place.rank, traced->place.size, now.rank, now.size);
    return scope_ok(s) && now.size > 1;
}

bool is_alone(const call *c) { return ((const collective *)c->attributes)->place.size == 1; }

lw_array *with_batch(lw_scope *s, const call *c, int operand) {
    lw_dim shape[2 * LW_MAX_RANK];
    int core_rank = core_rank_of(c->primitive, c->attributes, operand);
    shape_copy(shape, c->batch_rank, c->batch);
    shape_copy(shape + c->batch_rank, core_rank, core_shape(c, operand));
    return lw_broadcast_to(s, c->operands[operand], c->batch_rank + core_rank, shape);
}

lw_array *host_array(lw_scope *s, lw_dtype dtype, int rank, const lw_dim *shape) {
    lw_array *x = array_new(s, dtype, rank, shape);
    array_allocate(s, x);
    return scope_ok(s) ? x : poison;
}

void copy_to_host(lw_scope *s, lw_array *source, lw_array *destination) {
    source = on_host(s, source);
    if (scope_ok(s) && array_size(destination) > 0) device_copy(s, source, destination);
}
