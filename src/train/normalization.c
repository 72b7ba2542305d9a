/* Layer norm and batch norm. Both centre first and square afterwards, so nothing cancels. */
#include <math.h>

#include "lanewise/derivatives.h"
#include "lanewise/dist.h"
#include "train/layer.h"

enum { INPUT, SCALE, BIAS, RUNNING_MEAN, RUNNING_VARIANCE };

typedef struct {
    const char *name;
    axis_list reduced, featured; /* the axes of the moments, and those of the parameters */
    double eps, momentum;
    lw_norm_mode mode;
} norm;

/* Parameters */

static void check_parameter(lw_scope *s, const norm *n, const char *role, const lw_array *parameter,
                            const lw_array *x) {
    if (!real_check(s, n->name, parameter) || parameter->rank == 0) return;
    lw_dim wanted[LW_MAX_RANK];
    bool fits = parameter->rank == n->featured.count;
    for (int i = 0; i < n->featured.count; i++) {
        wanted[i] = x->shape[n->featured.items[i]];
        fits = fits && require(s, n->name, parameter->shape[i], DIM_EQUAL, wanted[i]);
    }
    if (!fits)
        scope_fail(s, LW_ERROR_VALUE, "%s: %s has shape %s, but an input of shape %s needs %s",
                   n->name, role, array_shape_phrase(parameter).chars, array_shape_phrase(x).chars,
                   shape_phrase(n->featured.count, wanted).chars);
}

static bool check_norm(lw_scope *s, const norm *n, array_list inputs) {
    static const char *const roles[] = {[SCALE] = "the scale",
                                        [BIAS] = "the bias",
                                        [RUNNING_MEAN] = "the running mean",
                                        [RUNNING_VARIANCE] = "the running variance"};
    if (!(n->eps >= 0 && isfinite(n->eps)))
        scope_fail(s, LW_ERROR_VALUE, "%s: eps must be finite and at least 0, not %g", n->name,
                   n->eps);
    for (int i = SCALE; i < inputs.count; i++)
        if (inputs.items[i]) check_parameter(s, n, roles[i], inputs.items[i], inputs.items[INPUT]);
    return scope_ok(s);
}

/* A parameter in the working dtype, and with its axes where they are in `x`. */
static lw_array *aligned(lw_scope *s, const norm *n, lw_array *parameter, const lw_array *x) {
    if (parameter->rank > 0) {
        int first = n->featured.items[0];
        lw_dim shape[LW_MAX_RANK];
        for (int i = first; i < x->rank; i++) shape[i] = 1;
        for (int i = 0; i < n->featured.count; i++)
            shape[n->featured.items[i]] = parameter->shape[i];
        parameter = lw_reshape(s, parameter, x->rank - first, shape + first);
    }
    return lw_astype(s, parameter, working_dtype(x));
}

static lw_array *normalized(lw_scope *s, const norm *n, array_list inputs, lw_array *centred,
                            lw_array *variance) {
    lw_array *x = inputs.items[INPUT], *scale = inputs.items[SCALE], *bias = inputs.items[BIAS];
    lw_array *deviation = lw_sqrt(s, lw_add(s, variance, lw_float(s, n->eps)));
    lw_array *y = lw_multiply(s, centred, lw_reciprocal(s, deviation));
    if (scale) y = lw_multiply(s, y, aligned(s, n, scale, x));
    if (bias) y = lw_add(s, y, aligned(s, n, bias, x));
    return rounded_like(s, y, x);
}

/* Moments */

typedef struct {
    lw_array *count, *mean, *squares; /* the last is the sum of the squared deviations */
    lw_array *centred;
} moments;

/* The sum of no terms is 0, and so is their average here. */
static lw_array *averaged(lw_scope *s, lw_array *sum, lw_array *count) {
    return lw_divide(s, sum, lw_maximum(s, count, lw_int(s, 1)));
}

static moments moments_of(lw_scope *s, lw_array *x, const axis_list *axes) {
    lw_dim count = 1;
    for (int i = 0; i < axes->count; i++) count = dim_multiply(s, count, x->shape[axes->items[i]]);
    moments m = {size_value(s, count, working_dtype(x))};
    x = widened(s, x);
    m.mean = averaged(s, sum_over(s, x, axes), m.count);
    m.centred = lw_subtract(s, x, m.mean);
    m.squares = sum_over(s, lw_square(s, m.centred), axes);
    return m;
}

/* Each rank adds its own squares, and its count times the square of how far its mean is from the
 * joint one. For two, that is M2a + M2b + (mean b - mean a)^2 na nb / n. */
static moments merged_over_ranks(lw_scope *s, lw_array *x, moments own) {
    if (!scope_ok(s)) return own;
    lw_array *counts = lw_broadcast_to(s, own.count, own.mean->rank, own.mean->shape);
    lw_array *shares[] = {counts, lw_multiply(s, own.count, own.mean)};
    lw_array *sums = lw_dist_all_reduce(s, lw_stack(s, 2, shares, 0), LW_DIST_SUM);
    moments all = {lw_stop_gradient(s, lw_select(s, sums, 0, 0))};
    all.mean = averaged(s, lw_select(s, sums, 0, 1), all.count);
    lw_array *gap = lw_subtract(s, own.mean, all.mean);
    lw_array *between = lw_multiply(s, lw_multiply(s, own.count, gap), gap);
    all.squares = lw_dist_all_reduce(s, lw_add(s, own.squares, between), LW_DIST_SUM);
    all.centred = lw_subtract(s, widened(s, x), all.mean);
    return all;
}

/* Layer norm */

static array_list layer_norm(lw_scope *s, array_list inputs, void *context) {
    const norm *n = context;
    moments m = moments_of(s, inputs.items[INPUT], &n->reduced);
    return only_result(s, normalized(s, n, inputs, m.centred, averaged(s, m.squares, m.count)));
}

lw_array *lw_layer_norm(lw_scope *s, lw_array *x, lw_array *scale, lw_array *bias, int axis_count,
                        const int *axes, double eps) {
    norm n = {"layer_norm", .eps = eps};
    if (!real_check(s, n.name, x)) return poison;
    n.reduced = n.featured = axes_in(axes_resolve(s, n.name, axis_count, axes, x->rank));
    array_list inputs = LIST_OF(x, scale, bias);
    if (!check_norm(s, &n, inputs)) return poison;
    return first_of(run_layer(s, (routine){layer_norm, &n}, inputs));
}

/* Batch norm */

/* Moves a running moment toward sum / count, unless there is nothing to divide by. */
static lw_array *followed(lw_scope *s, const norm *n, lw_array *running, lw_array *sum,
                          lw_array *count) {
    lw_array *latest = lw_stop_gradient(s, averaged(s, sum, count));
    lw_array *is_known = lw_greater(s, count, lw_int(s, 0));
    if (!scope_ok(s)) return poison;
    lw_dim channels = latest->shape[n->featured.items[0]];
    if (is_known->rank > 0) is_known = lw_reshape(s, is_known, 1, &channels);
    lw_array *old = widened(s, running);
    lw_array *moved =
        lw_add(s, lw_multiply(s, lw_float(s, 1 - n->momentum), old),
               lw_multiply(s, lw_float(s, n->momentum), lw_reshape(s, latest, 1, &channels)));
    return rounded_like(s, lw_where(s, is_known, moved, old), running);
}

static array_list train_batch_norm(lw_scope *s, array_list inputs, void *context) {
    const norm *n = context;
    moments m = moments_of(s, inputs.items[INPUT], &n->reduced);
    if (n->mode == LW_NORM_TRAIN_SYNC) m = merged_over_ranks(s, inputs.items[INPUT], m);
    lw_array *y = normalized(s, n, inputs, m.centred, averaged(s, m.squares, m.count));
    if (!inputs.items[RUNNING_MEAN]) return only_result(s, y);
    lw_array *one = lw_int(s, 1);
    lw_array *mean =
        followed(s, n, inputs.items[RUNNING_MEAN], m.mean, lw_minimum(s, m.count, one));
    lw_array *variance =
        followed(s, n, inputs.items[RUNNING_VARIANCE], m.squares, lw_subtract(s, m.count, one));
    return list_copy(s, LIST_OF(y, mean, variance));
}

static array_list infer_batch_norm(lw_scope *s, array_list inputs, void *context) {
    const norm *n = context;
    lw_array *x = inputs.items[INPUT], *mean = aligned(s, n, inputs.items[RUNNING_MEAN], x);
    lw_array *variance = aligned(s, n, inputs.items[RUNNING_VARIANCE], x);
    return only_result(s, normalized(s, n, inputs, lw_subtract(s, widened(s, x), mean), variance));
}

static array_list batch_norm(lw_scope *s, norm *n, array_list inputs, int axis) {
    const lw_array *x = inputs.items[INPUT];
    if (!real_check(s, n->name, x)) return empty_list;
    axis_set channels = axes_resolve(s, n->name, 1, &axis, x->rank);
    n->featured = axes_in(channels);
    n->reduced = axes_in(axes_resolve(s, n->name, LW_ALL_AXES, NULL, x->rank) & ~channels);
    if ((unsigned)n->mode > LW_NORM_TRAIN_SYNC)
        scope_fail(s, LW_ERROR_VALUE, "%s: %d is no mode", n->name, (int)n->mode);
    if (!(n->momentum >= 0 && n->momentum <= 1))
        scope_fail(s, LW_ERROR_VALUE, "%s: the momentum must be from 0 to 1, not %g", n->name,
                   n->momentum);
    if (n->mode == LW_NORM_INFER && !inputs.items[RUNNING_MEAN])
        scope_fail(s, LW_ERROR_VALUE, "%s: needs the running mean and variance, unless training",
                   n->name);
    if (!check_norm(s, n, inputs)) return empty_list;
    routine f = {n->mode == LW_NORM_INFER ? infer_batch_norm : train_batch_norm, n};
    return run_layer(s, f, inputs);
}

lw_array *lw_batch_norm(lw_scope *s, lw_array *x, lw_array *scale, lw_array *bias,
                        lw_array **running, lw_norm_mode mode, int axis, double momentum,
                        double eps) {
    norm n = {"batch_norm", .eps = eps, .momentum = momentum, .mode = mode};
    if (running) arrays_check(s, n.name, 2, running);
    lw_array *mean = running ? running[0] : NULL, *variance = running ? running[1] : NULL;
    array_list results = batch_norm(s, &n, LIST_OF(x, scale, bias, mean, variance), axis);
    if (running) list_store(s, list_tail(results, 1), running);
    return first_of(results);
}
