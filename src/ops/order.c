/* Positions that come from comparing elements: sorting, extremes, and places in sorted lists. */
#include "ops/gather.h"

/* Sorting */

typedef struct {
    int64_t descending;
} sort_attributes;

static step_kind step_of(const call *c) { return *(const step_kind *)c->primitive->variant; }

static void sort_shape(lw_scope *s, call *c) {
    if (require_dtypes(s, c, 0, KINDS_ORDERED))
        declare_result(s, c, 0, step_of(c) == STEP_SORT ? c->operands[0]->dtype : LW_INT64, 1,
                       core_shape(c, 0));
}

static void sort_lower(lw_scope *s, const call *c, region *r) {
    bool descending = ((const sort_attributes *)c->attributes)->descending;
    region_whole(s, r, step_of(c), descending ? OP_MAXIMUM : OP_MINIMUM);
}

#define SORT(text, step)                                                                           \
    .name = (text), .operand_count = 1, .result_count = 1,                                         \
    .attributes = SCHEMA(sort_attributes, FIELD(sort_attributes, descending, FIELD_INTEGER)),      \
    .variant = &(const step_kind){step}, .core_rank = 1, .shape = sort_shape, .lower = sort_lower

const primitive argsort_primitive = {SORT("argsort", STEP_ARGSORT)};

static void sort_jvp(lw_scope *s, const call *c, lw_array *const *tangents, lw_array **result) {
    lw_array *order = apply(s, &argsort_primitive, c->attributes, c->operands);
    result[0] = gather_along(s, tangents[0], order, order->rank - 1);
}

const primitive sort_primitive = {SORT("sort", STEP_SORT), .precision = PRECISION_WIDEST,
                                  .jvp = sort_jvp};

/* Along the last axis. A stable sort by real parts keeps the order of the imaginary parts. */
static lw_array *argsort(lw_scope *s, lw_array *x, bool descending) {
    sort_attributes direction = {descending};
    if (!dtype_is(x->dtype, KIND_COMPLEX)) return apply(s, &argsort_primitive, &direction, &x);
    int last = x->rank - 1;
    lw_array *minor = lw_imag(s, x);
    lw_array *major = lw_where(s, lw_isnan(s, minor), minor, lw_real(s, x));
    lw_array *first = apply(s, &argsort_primitive, &direction, &minor);
    major = gather_along(s, major, first, last);
    return gather_along(s, first, apply(s, &argsort_primitive, &direction, &major), last);
}

static lw_array *sort_along(lw_scope *s, const char *operation, lw_array *x, int axis,
                            bool descending, bool gives_values) {
    if (array_check(s, operation, x)) axis = axis_resolve(s, operation, axis, x->rank);
    if (!scope_ok(s)) return poison;
    int last = x->rank - 1;
    lw_array *lists = move_axis(s, x, axis, last), *result;
    if (!gives_values)
        result = argsort(s, lists, descending);
    else if (dtype_is(x->dtype, KIND_COMPLEX))
        result = gather_along(s, lists, argsort(s, lists, descending), last);
    else
        result = apply(s, &sort_primitive, &(sort_attributes){descending}, &lists);
    return move_axis(s, result, last, axis);
}

lw_array *lw_argsort(lw_scope *s, lw_array *x, int axis, bool descending) {
    return sort_along(s, "argsort", x, axis, descending, false);
}

lw_array *lw_sort(lw_scope *s, lw_array *x, int axis, bool descending) {
    return sort_along(s, "sort", x, axis, descending, true);
}

/* Extremes */

static void find_shape(lw_scope *s, call *c) {
    if (!require_dtypes(s, c, 0, KINDS_ORDERED)) return;
    if (!require(s, c->primitive->name, 1, DIM_AT_MOST, core_shape(c, 0)[0]))
        scope_fail(s, LW_ERROR_VALUE, "%s: the searched axes have no elements", c->primitive->name);
    declare_result(s, c, 0, LW_INT64, 0, NULL);
}

static void find_lower(lw_scope *s, const call *c, region *r) {
    region_whole(s, r, STEP_FIND, *(const scalar_op *)c->primitive->variant);
}

#define FIND(text, op)                                                                             \
    .name = (text), .operand_count = 1, .result_count = 1, .variant = &(const scalar_op){op},      \
    .core_rank = 1, .shape = find_shape, .lower = find_lower

const primitive argmax_primitive = {FIND("argmax", OP_MAXIMUM)};
const primitive argmin_primitive = {FIND("argmin", OP_MINIMUM)};

static lw_array *find(lw_scope *s, const primitive *p, lw_array *x, int axis_count, const int *axes,
                      bool keepdims) {
    if (!array_check(s, p->name, x)) return poison;
    axis_set chosen = axes_resolve(s, p->name, axis_count, axes, x->rank);
    int sources[LW_MAX_RANK], places[LW_MAX_RANK], count = 0, kept = 0;
    lw_dim shape[LW_MAX_RANK + 1], length = 1;
    for (int i = 0; i < x->rank; i++) {
        if (axis_set_has(chosen, i)) {
            sources[count++] = i;
            length = dim_multiply(s, length, x->shape[i]);
        } else {
            shape[kept++] = x->shape[i];
        }
    }
    for (int i = 0; i < count; i++) places[i] = kept + i;
    shape[kept] = length;
    lw_array *lists = lw_reshape(s, lw_moveaxis(s, x, count, sources, places), kept + 1, shape);
    lw_array *positions = apply(s, p, NULL, &lists);
    return keepdims ? lw_expand_dims(s, positions, count, sources) : positions;
}

lw_array *lw_argmax(lw_scope *s, lw_array *x, int axis_count, const int *axes, bool keepdims) {
    return find(s, &argmax_primitive, x, axis_count, axes, keepdims);
}

lw_array *lw_argmin(lw_scope *s, lw_array *x, int axis_count, const int *axes, bool keepdims) {
    return find(s, &argmin_primitive, x, axis_count, axes, keepdims);
}

/* Sorted lists */

typedef struct {
    int64_t right;
} search_attributes;

static int search_core_rank(const void *attributes, int operand) {
    (void)attributes;
    return operand == 0;
}

static void search_shape(lw_scope *s, call *c) {
    if (require_dtypes(s, c, 0, KINDS_ORDERED)) declare_result(s, c, 0, LW_INT64, 0, NULL);
}

static void search_lower(lw_scope *s, const call *c, region *r) {
    bool right = ((const search_attributes *)c->attributes)->right;
    region_whole(s, r, STEP_SEARCH, right ? OP_LESS_EQUAL : OP_LESS);
}

const primitive searchsorted_primitive = {
    .name = "searchsorted",
    .operand_count = 2,
    .result_count = 1,
    .attributes = SCHEMA(search_attributes, FIELD(search_attributes, right, FIELD_INTEGER)),
    .core_rank_of = search_core_rank,
    .shape = search_shape,
    .lower = search_lower,
};

lw_array *lw_searchsorted(lw_scope *s, lw_array *sorted, lw_array *values, bool right) {
    lw_array *operands[] = {sorted, values};
    if (!arrays_check(s, "searchsorted", 2, operands)) return poison;
    if (sorted->rank != 1)
        scope_fail(s, LW_ERROR_VALUE,
                   "searchsorted: the sorted array needs one axis, but its shape is %s; use vmap "
                   "for many",
                   array_shape_phrase(sorted).chars);
    lw_dtype dtype = common_dtype(2, operands);
    for (int i = 0; i < 2; i++) operands[i] = promote(s, "searchsorted", operands[i], dtype);
    return apply(s, &searchsorted_primitive, &(search_attributes){right}, operands);
}
