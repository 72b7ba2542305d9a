/* Choosing between elements. */
#include "ops/elementwise.h"

static void where_shape(lw_scope *s, call *c) {
    if (dtype_check(s, "where", c->operands[0]->dtype, KIND_BOOL) &&
        require_dtypes(s, c, 1, KINDS_ALL))
        declare_result(s, c, 0, c->operands[1]->dtype, 0, NULL);
}

static void where_lower(lw_scope *s, const call *c, region *r) {
    (void)c;
    region_map(s, r, OP_WHERE, 3, r->inputs, r->outputs[0]);
}

static void where_jvp(lw_scope *s, const call *c, lw_array *const *t, lw_array **out) {
    lw_array *zero = lw_int(s, 0);
    out[0] = lw_where(s, c->operands[0], t[1] ? t[1] : zero, t[2] ? t[2] : zero);
}

static void where_transpose(lw_scope *s, const call *c, lw_array *const *g, lw_array **out) {
    lw_array *zero = lw_int(s, 0);
    if (is_linear(c->operands[1])) out[1] = lw_where(s, c->operands[0], g[0], zero);
    if (is_linear(c->operands[2])) out[2] = lw_where(s, c->operands[0], zero, g[0]);
}

const primitive where_primitive = {
    .name = "where",
    .operand_count = 3,
    .result_count = 1,
    .shape = where_shape,
    .precision = PRECISION_WIDEST,
    .lower = where_lower,
    .jvp = where_jvp,
    .transpose = where_transpose,
};

lw_array *lw_where(lw_scope *s, lw_array *condition, lw_array *x, lw_array *y) {
    lw_array *operands[] = {condition, x, y};
    if (!arrays_check(s, "where", 3, operands)) return poison;
    lw_dtype dtype = common_dtype(2, operands + 1);
    for (int i = 0; i < 3; i++)
        operands[i] = promote(s, "where", operands[i], i == 0 ? LW_BOOL : dtype);
    return apply(s, &where_primitive, NULL, operands);
}

/* 1 for the operand that was chosen, and a half for each of a tie. */
static lw_array *choice_slope(lw_scope *s, point at) {
    lw_array *chosen =
        lw_astype(s, lw_equal(s, at.along_y ? at.y : at.x, at.result), at.result->dtype);
    return lw_where(s, lw_equal(s, at.x, at.y), lw_float(s, 0.5), chosen);
}

const primitive maximum_primitive = {SMOOTH("maximum", 2, OP_MAXIMUM, KINDS_ORDERED, choice_slope)};
lw_array *lw_maximum(lw_scope *s, lw_array *x, lw_array *y) {
    return binary(s, &maximum_primitive, x, y);
}

const primitive minimum_primitive = {SMOOTH("minimum", 2, OP_MINIMUM, KINDS_ORDERED, choice_slope)};
lw_array *lw_minimum(lw_scope *s, lw_array *x, lw_array *y) {
    return binary(s, &minimum_primitive, x, y);
}
