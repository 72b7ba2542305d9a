/* Softmax and its kin. Each subtracts the largest element, so that nothing overflows. No result
 * depends on that shift, so derivatives treat it as a constant. */
#include <math.h>

#include "lanewise/derivatives.h"
#include "train/layer.h"

/* An axis that may be empty gains a masked element, so that it has a maximum. */
static lw_array *never_empty(lw_scope *s, lw_array *x, const axis_list *axes) {
    for (int i = 0; i < axes->count && scope_ok(s); i++) {
        int axis = axes->items[i];
        if (dim_bounds(x->shape[axis]).low > 0) continue;
        lw_dim shape[LW_MAX_RANK];
        shape_copy(shape, x->rank, x->shape);
        shape[axis] = 1;
        lw_array *masked = lw_astype(s, lw_float(s, -INFINITY), x->dtype);
        x = lw_concat(s, 2, (lw_array *[]){x, lw_broadcast_to(s, masked, x->rank, shape)}, axis);
    }
    return x;
}

static lw_array *peak_of(lw_scope *s, lw_array *x, const axis_list *axes) {
    return lw_max(s, never_empty(s, lw_stop_gradient(s, x), axes), axes->count, axes->items, true);
}

static lw_array *shifted(lw_scope *s, lw_array *x, const axis_list *axes) {
    x = widened(s, x);
    return lw_subtract(s, x, peak_of(s, x, axes));
}

static lw_array *log_of_total(lw_scope *s, lw_array *z, const axis_list *axes) {
    return lw_log(s, sum_over(s, lw_exp(s, z), axes));
}

static array_list softmax(lw_scope *s, array_list inputs, void *axes) {
    lw_array *x = inputs.items[0], *e = lw_exp(s, shifted(s, x, axes));
    return only_result(s, rounded_like(s, lw_divide(s, e, sum_over(s, e, axes)), x));
}

static array_list log_softmax(lw_scope *s, array_list inputs, void *axes) {
    lw_array *x = inputs.items[0], *z = shifted(s, x, axes);
    return only_result(s, rounded_like(s, lw_subtract(s, z, log_of_total(s, z, axes)), x));
}

/* An infinite peak is the whole answer. Zeros then stand in for its row, and have no derivative. */
static array_list logsumexp(lw_scope *s, array_list inputs, void *axes) {
    lw_array *x = never_empty(s, widened(s, inputs.items[0]), axes), *peak = peak_of(s, x, axes);
    lw_array *z = lw_where(s, lw_isinf(s, peak), lw_int(s, 0), lw_subtract(s, x, peak));
    lw_array *y = lw_add(s, peak, log_of_total(s, z, axes));
    return only_result(s, rounded_like(s, y, inputs.items[0]));
}

static lw_array *over_axes(lw_scope *s, const char *name, routine_body body, lw_array *x,
                           int axis_count, const int *axes) {
    if (!real_check(s, name, x)) return poison;
    axis_list chosen = axes_in(axes_resolve(s, name, axis_count, axes, x->rank));
    return first_of(run_layer(s, (routine){body, &chosen}, LIST_OF(x)));
}

lw_array *lw_softmax(lw_scope *s, lw_array *x, int axis_count, const int *axes) {
    return over_axes(s, "softmax", softmax, x, axis_count, axes);
}

lw_array *lw_log_softmax(lw_scope *s, lw_array *x, int axis_count, const int *axes) {
    return over_axes(s, "log_softmax", log_softmax, x, axis_count, axes);
}

lw_array *lw_logsumexp(lw_scope *s, lw_array *x, int axis_count, const int *axes, bool keepdims) {
    lw_array *y = over_axes(s, "logsumexp", logsumexp, x, axis_count, axes);
    return keepdims ? y : lw_squeeze(s, y, axis_count, axes);
}
