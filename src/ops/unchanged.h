/* Operations that have nothing to do for some operands. */
#ifndef LANEWISE_OPS_UNCHANGED_H
#define LANEWISE_OPS_UNCHANGED_H

#include "array/buffer.h"
#include "ops/ops.h"

/* The result of a computation that turns out to change nothing. Unlike a view, it must not show a
 * later write by the owner of borrowed memory. */
static inline lw_array *unchanged(lw_scope *s, lw_array *x) {
    return !x->value && buffer_is_borrowed(x->owner) ? lw_copy(s, x) : array_hold(s, x);
}

/* lw_conj for a value that is only used on the way, and so need not be copied if it is real. */
static inline lw_array *conjugate(lw_scope *s, lw_array *x) {
    return dtype_is(x->dtype, KIND_COMPLEX) ? lw_conj(s, x) : x;
}

#endif
