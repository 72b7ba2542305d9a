/* Whole numbers, and the neighbours of floats. */
#include "ops/elementwise.h"
#include "ops/unchanged.h"

const primitive floor_divide_primitive = {
    ELEMENTWISE("floor_divide", 2, OP_FLOOR_DIVIDE, KINDS_REAL, GIVES_SAME), .jvp = constant_jvp};
lw_array *lw_floor_divide(lw_scope *s, lw_array *x, lw_array *y) {
    return binary(s, &floor_divide_primitive, x, y);
}

static lw_array *remainder_slope(lw_scope *s, point at) {
    return at.along_y ? lw_negative(s, lw_floor_divide(s, at.x, at.y)) : lw_int(s, 1);
}
const primitive remainder_primitive = {
    SMOOTH("remainder", 2, OP_REMAINDER, KINDS_REAL, remainder_slope)};
lw_array *lw_remainder(lw_scope *s, lw_array *x, lw_array *y) {
    return binary(s, &remainder_primitive, x, y);
}

static lw_array *nextafter_slope(lw_scope *s, point at) { return at.along_y ? NULL : lw_int(s, 1); }
const primitive nextafter_primitive = {
    MEMBER("nextafter", 2, OP_NEXTAFTER, KIND_FLOAT, GIVES_SAME, nextafter_slope),
    .jvp = chain_rule};
lw_array *lw_nextafter(lw_scope *s, lw_array *x, lw_array *y) {
    return binary(s, &nextafter_primitive, x, y);
}

static lw_array *to_whole(lw_scope *s, const primitive *p, lw_array *x) {
    if (!array_check(s, p->name, x)) return poison;
    return dtype_is(x->dtype, KINDS_EXACT) ? unchanged(s, x) : unary(s, p, x);
}

const primitive floor_primitive = {ELEMENTWISE("floor", 1, OP_FLOOR, KIND_FLOAT, GIVES_SAME),
                                   .jvp = constant_jvp};
lw_array *lw_floor(lw_scope *s, lw_array *x) { return to_whole(s, &floor_primitive, x); }

const primitive ceil_primitive = {ELEMENTWISE("ceil", 1, OP_CEIL, KIND_FLOAT, GIVES_SAME),
                                  .jvp = constant_jvp};
lw_array *lw_ceil(lw_scope *s, lw_array *x) { return to_whole(s, &ceil_primitive, x); }

const primitive trunc_primitive = {ELEMENTWISE("trunc", 1, OP_TRUNC, KIND_FLOAT, GIVES_SAME),
                                   .jvp = constant_jvp};
lw_array *lw_trunc(lw_scope *s, lw_array *x) { return to_whole(s, &trunc_primitive, x); }

const primitive round_primitive = {ELEMENTWISE("round", 1, OP_ROUND, KINDS_INEXACT, GIVES_SAME),
                                   .jvp = constant_jvp};
lw_array *lw_round(lw_scope *s, lw_array *x) { return to_whole(s, &round_primitive, x); }
