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

void copy_to_host(lw_scope *s, lw_array *source, lw_array *destination) {
    source = on_host(s, source);
    if (scope_ok(s) && array_size(destination) > 0) device_copy(s, source, destination);
}
