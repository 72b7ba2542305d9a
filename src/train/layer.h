/* What the layers of a network share. */
#ifndef LANEWISE_TRAIN_LAYER_H
#define LANEWISE_TRAIN_LAYER_H

#include "graph/function.h"
#include "lanewise/nn.h"
#include "ops/ops.h"

static inline bool real_check(lw_scope *s, const char *operation, const lw_array *x) {
    return array_check(s, operation, x) && dtype_check(s, operation, x->dtype, KINDS_ORDERED);
}

static inline lw_dtype working_dtype(const lw_array *x) {
    return dtype_computed(dtype_inexact(x->dtype));
}

/* Into the dtype that a layer works in, and back to that of its input `x`. */
static inline lw_array *widened(lw_scope *s, lw_array *x) {
    return lw_astype(s, x, working_dtype(x));
}
static inline lw_array *rounded_like(lw_scope *s, lw_array *result, const lw_array *x) {
    return lw_astype(s, result, dtype_inexact(x->dtype));
}

/* Counted from the front, and ascending. */
typedef struct {
    int count, items[LW_MAX_RANK];
} axis_list;

static inline axis_list axes_in(axis_set set) {
    axis_list axes = {0};
    for (; set; set &= set - 1) axes.items[axes.count++] = __builtin_ctzll(set);
    return axes;
}

/* A reduction over those axes, which stay with size 1. */
static inline lw_array *sum_over(lw_scope *s, lw_array *x, const axis_list *axes) {
    return lw_sum(s, x, axes->count, axes->items, true);
}

/* A list of one array that outlasts the block that makes it. */
static inline array_list only_result(lw_scope *s, lw_array *x) { return list_copy(s, LIST_OF(x)); }

/* Runs a composite. Outside any trace, and if its first input is large, it is compiled first, so
 * that it does not pass over memory once for each operation. The other inputs may be NULL. */
array_list run_layer(lw_scope *s, routine f, array_list inputs);

#endif
