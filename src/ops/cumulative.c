/* Running sums and products down the first axis of the core. */
#include "ops/gather.h"
#include "ops/unchanged.h"

typedef struct {
    int64_t core_rank;
} scan_attributes;

static int scan_core_rank(const void *attributes, int operand) {
    (void)operand;
    return (int)((const scan_attributes *)attributes)->core_rank;
}

/* Integers widen as they do in a sum. */
static void scan_shape(lw_scope *s, call *c) {
    const char *name = c->primitive->name;
    int core_rank = scan_core_rank(c->attributes, 0);
    lw_dtype dtype = c->operands[0]->dtype;
    if (!require_dtypes(s, c, 0, KINDS_ALL)) return;
    if (core_rank < 1 || dtype_computed(dtype) != dtype)
        scope_fail(s, LW_ERROR_TYPE, "%s: cannot accumulate %s with shape %s", name,
                   lw_dtype_name(dtype), array_shape_phrase(c->operands[0]).chars);
    if (!require_equal(s, name, core_rank, core_shape(c, 0), core_shape(c, c->operand_count - 1)))
        scope_fail(s, LW_ERROR_VALUE, "%s: the operands differ in shape", name);
    if (dtype_is(dtype, KINDS_EXACT)) dtype = dtype_is(dtype, KIND_UNSIGNED) ? LW_UINT64 : LW_INT64;
    declare_result(s, c, 0, dtype, core_rank, core_shape(c, 0));
}

#define SCAN(text, count)                                                                          \
    .name = (text), .operand_count = (count), .result_count = 1,                                   \
    .attributes = SCHEMA(scan_attributes, FIELD(scan_attributes, core_rank, FIELD_INTEGER)),       \
    .core_rank_of = scan_core_rank, .shape = scan_shape

static lw_array *prepended(lw_scope *s, lw_array *x, int axis, int64_t first) {
    if (!scope_ok(s)) return poison;
    lw_dim shape[LW_MAX_RANK];
    shape_copy(shape, x->rank, x->shape);
    shape[axis] = 1;
    return lw_concat(s, 2, (lw_array *[]){uniform(s, first, x->dtype, x->rank, shape), x}, axis);
}

/* x[i - 1] at each i of the scanned axis, and `first` at 0. */
static lw_array *delayed(lw_scope *s, const call *c, lw_array *x, int64_t first) {
    if (!scope_ok(s)) return poison;
    int axis = x->rank - scan_core_rank(c->attributes, 0);
    return slice_axis(s, prepended(s, x, axis, first), axis, 0, x->shape[axis], 1);
}

static lw_array *reversed(lw_scope *s, const call *c, lw_array *x) {
    return lw_flip(s, x, 1, (int[]){-scan_core_rank(c->attributes, 0)});
}

/* y[i] = a[i] y[i - 1] + b[i]. It is the derivative of a running product, with no division to go
 * wrong at a zero, and its own derivatives are recurrences again. */

extern const primitive recurrence_primitive;

static lw_array *recurrence(lw_scope *s, const call *c, lw_array *a, lw_array *b) {
    return apply(s, &recurrence_primitive, c->attributes, (lw_array *[]){a, b});
}

static void recurrence_lower(lw_scope *s, const call *c, region *r) {
    (void)c;
    region_whole(s, r, STEP_RECURRENCE, 0);
}

static void recurrence_jvp(lw_scope *s, const call *c, lw_array *const *tangents,
                           lw_array **result) {
    lw_array *forcing = tangents[1];
    if (tangents[0]) {
        lw_array *term = lw_multiply(s, tangents[0], delayed(s, c, c->results[0], 0));
        forcing = forcing ? lw_add(s, forcing, term) : term;
    }
    result[0] = recurrence(s, c, c->operands[0], forcing);
}

/* From the end: h[i] = conj(a[i + 1]) h[i + 1] + g[i]. */
static void recurrence_transpose(lw_scope *s, const call *c, lw_array *const *result_cotangents,
                                 lw_array **cotangents) {
    lw_array *factors = delayed(s, c, reversed(s, c, conjugate(s, c->operands[0])), 0);
    cotangents[1] = reversed(s, c, recurrence(s, c, factors, reversed(s, c, result_cotangents[0])));
}

const primitive recurrence_primitive = {SCAN("recurrence", 2), .lower = recurrence_lower,
                                        .jvp = recurrence_jvp, .transpose = recurrence_transpose};

/* Sums and products */

static void scan_lower(lw_scope *s, const call *c, region *r) {
    region_whole(s, r, STEP_SCAN, *(const scalar_op *)c->primitive->variant);
}

static void sum_jvp(lw_scope *s, const call *c, lw_array *const *tangents, lw_array **result) {
    result[0] = apply(s, c->primitive, c->attributes, tangents);
}

static void sum_transpose(lw_scope *s, const call *c, lw_array *const *result_cotangents,
                          lw_array **cotangents) {
    lw_array *backward = reversed(s, c, result_cotangents[0]);
    cotangents[0] = reversed(s, c, apply(s, c->primitive, c->attributes, &backward));
}

/* dy[i] = x[i] dy[i - 1] + y[i - 1] dx[i] */
static void product_jvp(lw_scope *s, const call *c, lw_array *const *tangents, lw_array **result) {
    lw_array *forcing = lw_multiply(s, tangents[0], delayed(s, c, c->results[0], 1));
    result[0] = recurrence(s, c, c->operands[0], forcing);
}

const primitive cumulative_sum_primitive = {
    SCAN("cumulative_sum", 1), .variant = &(const scalar_op){OP_ADD}, .lower = scan_lower,
    .jvp = sum_jvp, .transpose = sum_transpose};
const primitive cumulative_prod_primitive = {SCAN("cumulative_prod", 1),
                                             .variant = &(const scalar_op){OP_MULTIPLY},
                                             .lower = scan_lower, .jvp = product_jvp};

static lw_array *accumulate(lw_scope *s, const primitive *p, lw_array *x, int axis,
                            bool include_initial) {
    if (array_check(s, p->name, x)) axis = axis_resolve(s, p->name, axis, x->rank);
    if (!scope_ok(s)) return poison;
    lw_array *computed = lw_astype(s, x, dtype_computed(x->dtype));
    lw_array *totals = apply(s, p, &(scan_attributes){x->rank - axis}, &computed);
    if (dtype_is(x->dtype, KINDS_INEXACT)) totals = lw_astype(s, totals, x->dtype);
    return include_initial ? prepended(s, totals, axis, p == &cumulative_prod_primitive) : totals;
}

lw_array *lw_cumulative_sum(lw_scope *s, lw_array *x, int axis, bool include_initial) {
    return accumulate(s, &cumulative_sum_primitive, x, axis, include_initial);
}

lw_array *lw_cumulative_prod(lw_scope *s, lw_array *x, int axis, bool include_initial) {
    return accumulate(s, &cumulative_prod_primitive, x, axis, include_initial);
}
