#include "ops/literal.h"

#include "array/buffer.h"
#include "lanewise/creation.h"

/* It borrows the memory of a float, and is known by that: every other literal has its own. */
lw_array *long_integer(lw_scope *s, double nearest) {
    lw_array *number = lw_float(s, nearest);
    if (!scope_ok(s)) return poison;
    lw_array *x = lw_array_wrap(s, number->data, LW_FLOAT64, 0, NULL, NULL, lw_release,
                                object_retain(&number->header));
    if (scope_ok(s)) x->is_literal = true;
    return x;
}

bool is_long_integer(const lw_array *x) { return x->is_literal && buffer_is_borrowed(x->owner); }
