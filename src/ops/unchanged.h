#ifndef LANEWISE_OPS_UNCHANGED_H
#define LANEWISE_OPS_UNCHANGED_H

#include "array/buffer.h"
#include "ops/ops.h"

/* The result of a computation that turns out to change nothing. Unlike a view, it must not show a
 * later write by the owner of borrowed memory. */
static inline lw_array *unchanged(lw_scope *s, lw_array *x) {
    return !x->value && buffer_is_borrowed(x->owner) ? lw_copy(s, x) : array_hold(s, x);
}

#endif
