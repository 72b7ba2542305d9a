#include "ops/containment.h"

#include "ops/unchanged.h"

#include <math.h>

#include "ops/elementwise.h"

static void multiply_nonzero_jvp(lw_scope *s, const call *c, lw_array *const *tangents,
                                 lw_array **result_tangents) {
    lw_array *by_x = tangents[0] ? multiply_nonzero(s, tangents[0], c->operands[1]) : NULL;
    lw_array *by_y = tangents[1] ? multiply_nonzero(s, c->operands[0], tangents[1]) : NULL;
    result_tangents[0] = add_tangents(s, by_x, by_y);
}

static void multiply_nonzero_transpose(lw_scope *s, const call *c,
                                       lw_array *const *result_cotangents, lw_array **cotangents) {
    if (linear_factor(s, c) == 0)
        cotangents[0] = multiply_nonzero(s, result_cotangents[0], conjugate(s, c->operands[1]));
    else
        cotangents[1] = multiply_nonzero(s, conjugate(s, c->operands[0]), result_cotangents[0]);
}

const primitive multiply_nonzero_primitive = {
    ELEMENTWISE("multiply_nonzero", 2, OP_MULTIPLY_NONZERO, KINDS_INEXACT, GIVES_SAME),
    .jvp = multiply_nonzero_jvp, .transpose = multiply_nonzero_transpose};

lw_array *multiply_nonzero(lw_scope *s, lw_array *x, lw_array *y) {
    return binary(s, &multiply_nonzero_primitive, x, y);
}

lw_array *all_finite(lw_scope *s, lw_array *x) {
    return lw_all(s, lw_isfinite(s, x), 2, (int[]){-2, -1}, false);
}

lw_array *cleared(lw_scope *s, lw_array *sound, int core_rank, lw_array *x) {
    return lw_where(s, insert_axes(s, sound, sound->rank, core_rank), x, lw_int(s, 0));
}

lw_array *tainted(lw_scope *s, lw_array *sound, int core_rank, lw_array *tangent) {
    lw_array *one = lw_astype(s, lw_int(s, 1), tangent->dtype);
    lw_array *factor = lw_where(s, sound, one, lw_float(s, NAN));
    return multiply_nonzero(s, tangent, insert_axes(s, factor, sound->rank, core_rank));
}

lw_array *tainted_throughout(lw_scope *s, lw_array *sound, lw_array *tangent, lw_array *cause) {
    lw_array *is_sound = insert_axes(s, sound, sound->rank, 2);
    return lw_where(s, is_sound, tangent, tainted(s, sound, 2, cause));
}
