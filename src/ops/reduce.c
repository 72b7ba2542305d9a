/* Reductions. The primitives reduce trailing axes; the composites move the chosen ones there. */
#include "lanewise/searching.h"
#include "ops/ops.h"

typedef struct {
    int64_t core_rank;
    lw_dtype dtype; /* of the result, and of the arithmetic */
} reduce_attributes;

typedef struct {
    scalar_op op;
    dtype_kinds kinds;
    bool has_identity;
} reduce_variant;

static int reduce_core_rank(const void *attributes, int operand) {
    (void)operand;
    return (int)((const reduce_attributes *)attributes)->core_rank;
}

static void reduce_shape(lw_scope *s, call *c) {
    const reduce_attributes *reduce = c->attributes;
    const reduce_variant *variant = c->primitive->variant;
    const char *name = c->primitive->name;
    lw_dtype from = c->operands[0]->dtype;
    if (!dtype_check(s, name, reduce->dtype, variant->kinds)) return;
    if (dtype_computed(reduce->dtype) != reduce->dtype ||
        (dtype_is(from, KIND_COMPLEX) && !dtype_is(reduce->dtype, KIND_COMPLEX)))
        scope_fail(s, LW_ERROR_TYPE, "%s: cannot accumulate %s in %s", name, lw_dtype_name(from),
                   lw_dtype_name(reduce->dtype));
    for (int i = 0; i < reduce->core_rank && !variant->has_identity; i++)
        if (!require(s, name, 1, DIM_AT_MOST, core_shape(c, 0)[i]))
            scope_fail(s, LW_ERROR_VALUE, "%s: the reduced axes, of shape %s, have no elements",
                       name, shape_phrase((int)reduce->core_rank, core_shape(c, 0)).chars);
    declare_result(s, c, 0, reduce->dtype, 0, NULL);
}

static void reduce_lower(lw_scope *s, const call *c, region *r) {
    const reduce_variant *variant = c->primitive->variant;
    region_step reducing = {
        .kind = STEP_REDUCE, .op = variant->op, .input_count = 1, .output_count = 1};
    region_add(s, r, reducing, r->inputs, r->outputs);
}

static int core_axis_count(const call *c) { return reduce_core_rank(c->attributes, 0); }

static lw_array *with_core_axes(lw_scope *s, const call *c, lw_array *reduced) {
    return insert_axes(s, reduced, c->batch_rank, core_axis_count(c));
}

static void sum_transpose(lw_scope *s, const call *c, lw_array *const *g, lw_array **out) {
    const lw_array *x = c->operands[0];
    lw_array *each = lw_astype(s, with_core_axes(s, c, g[0]), x->dtype);
    out[0] = lw_broadcast_to(s, each, x->rank, x->shape);
}

extern const primitive sum_primitive;

/* The mean of the tangents of the elements that tie for the extreme. */
static void extreme_jvp(lw_scope *s, const call *c, lw_array *const *t, lw_array **out) {
    lw_array *ties = lw_equal(s, c->operands[0], with_core_axes(s, c, c->results[0]));
    lw_array *chosen = lw_where(s, ties, t[0], lw_int(s, 0));
    out[0] = lw_divide(s, apply(s, &sum_primitive, c->attributes, &chosen),
                       apply(s, &sum_primitive, c->attributes, &ties));
}

/* The product of the elements before each one along the last axis. */
static lw_array *products_before(lw_scope *s, lw_array *x) {
    return lw_slice(s, lw_cumulative_prod(s, x, -1, true), -1, 0, -1, 1);
}

static lw_array *reversed(lw_scope *s, lw_array *x) { return lw_flip(s, x, 1, (int[]){-1}); }

/* Each element's slope is the product of the others. Nothing is divided, so it is right at zeros.
 */
static void prod_jvp(lw_scope *s, const call *c, lw_array *const *t, lw_array **out) {
    lw_array *x = c->operands[0];
    lw_dim flat_shape[LW_MAX_RANK + 1];
    shape_copy(flat_shape, c->batch_rank, c->batch);
    flat_shape[c->batch_rank] = shape_size(s, core_axis_count(c), core_shape(c, 0));
    lw_array *flat =
        lw_astype(s, lw_reshape(s, x, c->batch_rank + 1, flat_shape), c->results[0]->dtype);
    lw_array *others = lw_multiply(s, products_before(s, flat),
                                   reversed(s, products_before(s, reversed(s, flat))));
    lw_array *terms = lw_multiply(s, t[0], lw_reshape(s, others, x->rank, x->shape));
    out[0] = apply(s, &sum_primitive, c->attributes, &terms);
}

#define REDUCTION(text, op, kinds, has_identity)                                                   \
    .name = (text), .operand_count = 1, .result_count = 1,                                         \
    .attributes = SCHEMA(reduce_attributes, FIELD(reduce_attributes, core_rank, FIELD_INTEGER),    \
                         FIELD(reduce_attributes, dtype, FIELD_DTYPE)),                            \
    .variant = &(const reduce_variant){op, kinds, has_identity}, .core_rank_of = reduce_core_rank, \
    .shape = reduce_shape, .lower = reduce_lower

const primitive sum_primitive = {REDUCTION("sum", OP_ADD, KINDS_ALL, true), .jvp = linear_jvp,
                                 .transpose = sum_transpose};
const primitive prod_primitive = {REDUCTION("prod", OP_MULTIPLY, KINDS_ALL, true), .jvp = prod_jvp};
const primitive max_primitive = {REDUCTION("max", OP_MAXIMUM, KINDS_ORDERED, false),
                                 .jvp = extreme_jvp};
const primitive min_primitive = {REDUCTION("min", OP_MINIMUM, KINDS_ORDERED, false),
                                 .jvp = extreme_jvp};

/* What the public functions have in common. */
typedef struct {
    axis_set axes;
    bool keepdims;
} selection;

static bool choose(lw_scope *s, const char *operation, const lw_array *x, int axis_count,
                   const int *axes, bool keepdims, selection *chosen) {
    if (!array_check(s, operation, x)) return false;
    *chosen = (selection){axes_resolve(s, operation, axis_count, axes, x->rank), keepdims};
    return scope_ok(s);
}

static lw_array *reduce(lw_scope *s, const primitive *p, lw_array *x, selection chosen,
                        lw_dtype dtype) {
    if (!scope_ok(s)) return poison;
    int order[LW_MAX_RANK], count = __builtin_popcountll(chosen.axes);
    for (int i = 0, kept = 0, reduced = x->rank - count; i < x->rank; i++)
        order[axis_set_has(chosen.axes, i) ? reduced++ : kept++] = i;
    lw_array *moved = lw_permute_dims(s, x, x->rank, order);
    lw_array *result = apply(s, p, &(reduce_attributes){count, dtype_computed(dtype)}, &moved);
    if (chosen.keepdims) result = lw_expand_dims(s, result, count, order + x->rank - count);
    return lw_astype(s, result, dtype);
}

static lw_dtype widened(lw_dtype dtype) {
    if (dtype_is(dtype, KINDS_INEXACT)) return dtype;
    return dtype_is(dtype, KIND_UNSIGNED) ? LW_UINT64 : LW_INT64;
}

lw_array *lw_sum(lw_scope *s, lw_array *x, int axis_count, const int *axes, bool keepdims) {
    selection chosen;
    if (!choose(s, "sum", x, axis_count, axes, keepdims, &chosen)) return poison;
    return reduce(s, &sum_primitive, x, chosen, widened(x->dtype));
}

lw_array *lw_prod(lw_scope *s, lw_array *x, int axis_count, const int *axes, bool keepdims) {
    selection chosen;
    if (!choose(s, "prod", x, axis_count, axes, keepdims, &chosen)) return poison;
    return reduce(s, &prod_primitive, x, chosen, widened(x->dtype));
}

lw_array *lw_max(lw_scope *s, lw_array *x, int axis_count, const int *axes, bool keepdims) {
    selection chosen;
    if (!choose(s, "max", x, axis_count, axes, keepdims, &chosen)) return poison;
    return reduce(s, &max_primitive, x, chosen, x->dtype);
}

lw_array *lw_min(lw_scope *s, lw_array *x, int axis_count, const int *axes, bool keepdims) {
    selection chosen;
    if (!choose(s, "min", x, axis_count, axes, keepdims, &chosen)) return poison;
    return reduce(s, &min_primitive, x, chosen, x->dtype);
}

/* Among bools, a sum is "any" and a product is "all". */
lw_array *lw_any(lw_scope *s, lw_array *x, int axis_count, const int *axes, bool keepdims) {
    selection chosen;
    if (!choose(s, "any", x, axis_count, axes, keepdims, &chosen)) return poison;
    return reduce(s, &sum_primitive, lw_astype(s, x, LW_BOOL), chosen, LW_BOOL);
}

lw_array *lw_all(lw_scope *s, lw_array *x, int axis_count, const int *axes, bool keepdims) {
    selection chosen;
    if (!choose(s, "all", x, axis_count, axes, keepdims, &chosen)) return poison;
    return reduce(s, &prod_primitive, lw_astype(s, x, LW_BOOL), chosen, LW_BOOL);
}

lw_array *lw_count_nonzero(lw_scope *s, lw_array *x, int axis_count, const int *axes,
                           bool keepdims) {
    if (array_check(s, "count_nonzero", x))
        axes_resolve(s, "count_nonzero", axis_count, axes, x->rank);
    return lw_sum(s, lw_astype(s, x, LW_BOOL), axis_count, axes, keepdims);
}

/* Statistics */

/* The sum over the count less `correction`. Half precision stays in float32. */
static lw_array *average(lw_scope *s, lw_array *x, selection chosen, double correction) {
    lw_dtype dtype = dtype_computed(dtype_inexact(x->dtype));
    lw_dim count = 1;
    for (int i = 0; i < x->rank; i++)
        if (axis_set_has(chosen.axes, i)) count = dim_multiply(s, count, x->shape[i]);
    lw_array *divisor = size_value(s, count, dtype_real_part(dtype));
    if (correction != 0)
        divisor = lw_maximum(s, lw_subtract(s, divisor, lw_float(s, correction)), lw_int(s, 0));
    return lw_divide(s, reduce(s, &sum_primitive, x, chosen, dtype), divisor);
}

/* Two passes, since the mean of the squares less the square of the mean cancels. */
static lw_array *variance(lw_scope *s, lw_array *x, selection chosen, double correction) {
    lw_array *deviation = lw_subtract(s, x, average(s, x, (selection){chosen.axes, true}, 0));
    lw_array *squared = lw_real(s, lw_multiply(s, deviation, lw_conj(s, deviation)));
    return average(s, squared, chosen, correction);
}

lw_array *lw_mean(lw_scope *s, lw_array *x, int axis_count, const int *axes, bool keepdims) {
    selection chosen;
    if (!choose(s, "mean", x, axis_count, axes, keepdims, &chosen)) return poison;
    return lw_astype(s, average(s, x, chosen, 0), dtype_inexact(x->dtype));
}

lw_array *lw_var(lw_scope *s, lw_array *x, int axis_count, const int *axes, bool keepdims,
                 double correction) {
    selection chosen;
    if (!choose(s, "var", x, axis_count, axes, keepdims, &chosen)) return poison;
    return lw_astype(s, variance(s, x, chosen, correction),
                     dtype_real_part(dtype_inexact(x->dtype)));
}

lw_array *lw_std(lw_scope *s, lw_array *x, int axis_count, const int *axes, bool keepdims,
                 double correction) {
    selection chosen;
    if (!choose(s, "std", x, axis_count, axes, keepdims, &chosen)) return poison;
    return lw_astype(s, lw_sqrt(s, variance(s, x, chosen, correction)),
                     dtype_real_part(dtype_inexact(x->dtype)));
}
