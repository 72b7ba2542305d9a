/* The factor that lifts small gradients into the range of float16. It is kept as large as will not
 * overflow, by trying a larger one now and then. */
#include "train/loss_scale.h"

#include <float.h>
#include <inttypes.h>

#include "base/options.h"
#include "ops/ops.h"
#include "ops/warn.h"

const lw_loss_scale no_loss_scale = {sizeof(lw_loss_scale), 1, 1, 1, 1, 1, 1};

lw_loss_scale loss_scale_read(lw_scope *s, const lw_loss_scale *given) {
    lw_loss_scale rule = LW_LOSS_SCALE_DEFAULTS;
    if (!given || !options_read(s, "LossScale", given, &rule, sizeof rule)) return rule;
    rule.size = sizeof rule;
    if (!(rule.minimum >= FLT_MIN && rule.maximum <= FLT_MAX))
        scope_fail(
            s, LW_ERROR_VALUE,
            "LossScale: the scale must be positive and fit in float32, but its range is [%g, %g]",
            rule.minimum, rule.maximum);
    if (!(rule.minimum <= rule.initial && rule.initial <= rule.maximum))
        scope_fail(
            s, LW_ERROR_VALUE,
            "LossScale: the initial scale, %g, is not between the minimum, %g, and the maximum, %g",
            rule.initial, rule.minimum, rule.maximum);
    if (!(rule.growth_factor >= 1 && rule.growth_factor <= FLT_MAX))
        scope_fail(s, LW_ERROR_VALUE,
                   "LossScale: growth_factor must be finite and at least 1, not %g",
                   rule.growth_factor);
    if (!(rule.backoff_factor > 0 && rule.backoff_factor <= 1))
        scope_fail(s, LW_ERROR_VALUE,
                   "LossScale: backoff_factor must be above 0 and at most 1, not %g",
                   rule.backoff_factor);
    if (rule.growth_interval < 1)
        scope_fail(s, LW_ERROR_VALUE, "LossScale: growth_interval must be at least 1, not %" PRId64,
                   rule.growth_interval);
    return rule;
}

lw_loss_scale_state lw_loss_scale_init(lw_scope *s, const lw_loss_scale *rule) {
    double initial = loss_scale_read(s, rule).initial;
    return (lw_loss_scale_state){lw_astype(s, lw_float(s, initial), LW_FLOAT32),
                                 lw_astype(s, lw_int(s, 0), LW_INT64)};
}

static void require_scalar(lw_scope *s, const char *name, const lw_array *x, lw_dtype dtype) {
    if (array_check(s, "LossScale", x) && (x->dtype != dtype || x->rank > 0))
        scope_fail(s, x->dtype == dtype ? LW_ERROR_VALUE : LW_ERROR_TYPE,
                   "LossScale: %s must be a scalar of %s, but is %s of shape %s", name,
                   lw_dtype_name(dtype), lw_dtype_name(x->dtype), array_shape_phrase(x).chars);
}

/* Once for each run of bad steps. A scale that cannot fall may meet one bad batch in silence. */
static void warn_if_stuck(lw_scope *s, const lw_loss_scale *rule, lw_array *streak) {
    bool is_fixed = rule->minimum == rule->maximum || rule->backoff_factor == 1;
    phrase message = {0};
    phrase_append(
        &message,
        "the loss scale is %s %g, and steps are still skipped because the loss or its "
        "gradients are not finite; look for a NaN or an overflow in the model or its data",
        is_fixed ? "fixed at" : "at its floor of", is_fixed ? rule->initial : rule->minimum);
    warn_where(s, lw_equal(s, streak, lw_int(s, is_fixed ? -2 : -1)), message.chars);
}

lw_loss_scale_state lw_loss_scale_update(lw_scope *s, const lw_loss_scale *given,
                                         lw_loss_scale_state state, lw_array *finite) {
    lw_loss_scale rule = loss_scale_read(s, given);
    require_scalar(s, "the scale", state.scale, LW_FLOAT32);
    require_scalar(s, "the streak", state.streak, LW_INT64);
    require_scalar(s, "finite", finite, LW_BOOL);
    lw_array *zero = lw_int(s, 0), *one = lw_int(s, 1), *minimum = lw_float(s, rule.minimum);
    lw_array *good_steps = lw_add(s, lw_maximum(s, state.streak, zero), one);
    lw_array *bad_steps = lw_subtract(s, lw_minimum(s, state.streak, zero), one);
    lw_array *grows = lw_greater_equal(s, good_steps, lw_int(s, rule.growth_interval));
    lw_array *grown = lw_multiply(s, state.scale, lw_float(s, rule.growth_factor));
    lw_array *shrunk = lw_multiply(s, state.scale, lw_float(s, rule.backoff_factor));

    lw_array *scale = lw_where(s, finite, lw_where(s, grows, grown, state.scale), shrunk);
    scale = lw_minimum(s, lw_maximum(s, scale, minimum), lw_float(s, rule.maximum));
    lw_array *streak = lw_where(s, finite, lw_where(s, grows, zero, good_steps),
                                lw_where(s, lw_less(s, scale, state.scale), zero, bad_steps));
    warn_if_stuck(s, &rule, streak);
    return (lw_loss_scale_state){scale, streak};
}
