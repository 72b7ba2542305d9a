/* Rates as functions of the step. Each is elementwise, so a vector of steps gives a whole curve. */
#include "train/schedules.h"

#include <inttypes.h>

#include "lanewise/optim.h"
#include "ops/unchanged.h"
#include "train/formula.h"

bool schedule_check(lw_scope *s, const char *operation, const lw_function *f) {
    return function_check(s, operation, f) &&
           (f->input_count < 0 || function_check_counts(s, operation, "the schedule", f, 1, 1));
}

lw_array *schedule_at(lw_scope *s, const char *operation, const lw_function *f, lw_array *step) {
    if (!array_check(s, operation, step)) return poison;
    return first_of(routine_run(s, routine_of(f), LIST_OF(step)));
}

/* Every curve but a join is `base + (rate - base) * weight(t)`. */
typedef struct curve {
    const char *name;
    lw_array *(*weight)(lw_scope *s, const struct curve *c, lw_array *t);
    double base;
    double steps, more_steps, gamma, power;
} curve;

static array_list follow_curve(lw_scope *s, array_list inputs, void *self) {
    const lw_function *f = self;
    const curve *c = f->settings;
    lw_array *step = first_of(inputs);
    if (!dtype_check(s, c->name, step->dtype, KINDS_REAL)) return empty_list;
    lw_array *weight = c->weight(s, c, lw_astype(s, step, widest_float(step)));
    lw_array *rate = lw_astype(s, f->parts.items[0], weight->dtype);
    if (rate->device) weight = lw_astype(s, weight, widest_float(rate));
    lw_array *result = lw_multiply(s, rate, weight);
    /* In this form both ends are exact. */
    if (c->base != 0)
        result = lw_add(s, result, times(s, c->base, lw_subtract(s, lw_int(s, 1), weight)));
    return list_copy(s, LIST_OF(result));
}

static lw_function *curve_new(lw_scope *s, lw_array *rate, curve c) {
    if (!isfinite(c.base)) scope_fail(s, LW_ERROR_VALUE, "%s: a rate cannot be %g", c.name, c.base);
    require_within(s, c.name, "the factor of decay", c.gamma, 0, INFINITY);
    require_within(s, c.name, "power", c.power, 0, INFINITY);
    if (!require_scalar(s, c.name, "the rate", rate, KINDS_REAL)) return poison_function;
    if (rate->is_literal && !rate->value) {
        double number = 0;
        read_scalar(s, c.name, rate, LW_FLOAT64, &number);
        require_within(s, c.name, "the rate", number, 0, INFINITY);
    }
    rate = unchanged(s, rate);
    lw_function *f = function_derive(s, follow_curve, 1, 1, (function_parts){{rate}}, sizeof c);
    if (scope_ok(s)) *(curve *)f->settings = c;
    return f;
}

static lw_function *periodic_curve_new(lw_scope *s, lw_array *rate, curve c) {
    require_within(s, c.name, "the number of steps", c.steps, 1, INFINITY);
    return curve_new(s, rate, c);
}

static lw_array *over(lw_scope *s, lw_array *x, double divisor) {
    return lw_divide(s, x, lw_float(s, divisor));
}

/* From 0 to 1 in `steps`, and 1 from then on. */
static lw_array *progress(lw_scope *s, const curve *c, lw_array *t) {
    return lw_minimum(s, over(s, t, c->steps), lw_int(s, 1));
}

static lw_array *level(lw_scope *s, const curve *c, lw_array *t) {
    (void)c;
    return uniform(s, 1, t->dtype, t->rank, t->shape);
}

lw_function *lw_schedule_constant(lw_scope *s, lw_array *rate) {
    return curve_new(s, rate, (curve){"schedules.constant", level});
}

static lw_array *geometric(lw_scope *s, const curve *c, lw_array *t) {
    return lw_pow(s, lw_float(s, c->gamma), t);
}

lw_function *lw_schedule_exponential(lw_scope *s, lw_array *rate, double gamma) {
    return curve_new(s, rate, (curve){"schedules.exponential", geometric, .gamma = gamma});
}

static lw_array *stairs(lw_scope *s, const curve *c, lw_array *t) {
    return geometric(s, c, lw_floor(s, over(s, t, c->steps)));
}

lw_function *lw_schedule_step(lw_scope *s, lw_array *rate, int64_t steps, double gamma) {
    return periodic_curve_new(
        s, rate, (curve){"schedules.step", stairs, .steps = (double)steps, .gamma = gamma});
}

static lw_array *hyperbola(lw_scope *s, const curve *c, lw_array *t) {
    return lw_pow(s, plus(s, 1, times(s, c->gamma, t)), lw_float(s, -c->power));
}

lw_function *lw_schedule_inverse(lw_scope *s, lw_array *rate, double gamma, double power) {
    return curve_new(s, rate,
                     (curve){"schedules.inverse", hyperbola, .gamma = gamma, .power = power});
}

static lw_array *power_of_rest(lw_scope *s, const curve *c, lw_array *t) {
    lw_array *rest = lw_subtract(s, lw_int(s, 1), progress(s, c, t));
    return c->power == 0 ? lw_sign(s, rest) : lw_pow(s, rest, lw_float(s, c->power));
}

lw_function *lw_schedule_polynomial(lw_scope *s, lw_array *rate, int64_t steps, double power,
                                    double end) {
    return periodic_curve_new(
        s, rate,
        (curve){"schedules.polynomial", power_of_rest, end, (double)steps, .power = power});
}

lw_function *lw_schedule_linear_warmup(lw_scope *s, lw_array *rate, int64_t steps, double start) {
    return periodic_curve_new(s, rate,
                              (curve){"schedules.linear_warmup", progress, start, (double)steps});
}

/* Period n begins at steps (g^n - 1) / (g - 1). Half a step more keeps the rounding of the
 * logarithm away from those beginnings. */
static lw_array *progress_in_period(lw_scope *s, const curve *c, lw_array *t) {
    double growth = c->gamma;
    if (growth == 0) return progress(s, c, t);
    if (growth == 1) return over(s, lw_remainder(s, t, lw_float(s, c->steps)), c->steps);
    double unit = c->steps / (growth - 1);
    lw_array *n = lw_floor(s, over(s, lw_log1p(s, over(s, plus(s, 0.5, t), unit)), log(growth)));
    lw_array *stretch = geometric(s, c, n);
    return lw_divide(s, lw_subtract(s, t, times(s, unit, plus(s, -1, stretch))),
                     times(s, c->steps, stretch));
}

static lw_array *half_cosine(lw_scope *s, const curve *c, lw_array *t) {
    return times(s, 0.5, plus(s, 1, lw_cos(s, times(s, M_PI, progress_in_period(s, c, t)))));
}

lw_function *lw_schedule_cosine(lw_scope *s, lw_array *rate, int64_t steps, double end,
                                int64_t growth) {
    require_within(s, "schedules.cosine", "growth", (double)growth, 0, INFINITY);
    return periodic_curve_new(
        s, rate,
        (curve){"schedules.cosine", half_cosine, end, (double)steps, .gamma = (double)growth});
}

static lw_array *triangles(lw_scope *s, const curve *c, lw_array *t) {
    lw_array *period = lw_float(s, c->steps + c->more_steps), *within = lw_remainder(s, t, period);
    lw_array *height = lw_minimum(s, over(s, within, c->steps),
                                  over(s, lw_subtract(s, period, within), c->more_steps));
    lw_array *decay = geometric(s, c, lw_floor_divide(s, t, period));
    return lw_subtract(s, lw_int(s, 1), lw_multiply(s, height, decay));
}

lw_function *lw_schedule_cyclical(lw_scope *s, lw_array *rate, double peak, int64_t steps_up,
                                  int64_t steps_down, double decay) {
    curve c = {"schedules.cyclical", triangles, peak, (double)steps_up, (double)steps_down, decay};
    require_within(s, c.name, "the number of steps", c.more_steps, 1, INFINITY);
    return periodic_curve_new(s, rate, c);
}

/* Joining */

typedef struct {
    int count;
    struct {
        lw_function *schedule;
        int64_t start;
    } stages[];
} chain;

static void release_stages(void *settings) {
    const chain *c = settings;
    for (int i = 0; i < c->count; i++) lw_release(c->stages[i].schedule);
}

/* Every stage is computed, at a step that is within its own stretch. */
static array_list follow_chain(lw_scope *s, array_list inputs, void *self) {
    const chain *c = ((const lw_function *)self)->settings;
    lw_array *step = first_of(inputs), *result = NULL;
    if (dtype_is(step->dtype, KINDS_INTEGER)) step = lw_astype(s, step, LW_INT64);
    for (int i = 0; i < c->count; i++) {
        lw_array *start = lw_int(s, c->stages[i].start);
        lw_array *end = i + 1 < c->count ? lw_int(s, c->stages[i + 1].start) : NULL;
        lw_array *own = lw_subtract(s, lw_clip(s, step, start, end), start);
        lw_array *rate = schedule_at(s, "schedules.join", c->stages[i].schedule, own);
        result = result ? lw_where(s, lw_less(s, step, start), result, rate) : rate;
    }
    return list_copy(s, LIST_OF(result));
}

lw_function *lw_schedule_join(lw_scope *s, int count, lw_function *const *schedules,
                              const int64_t *boundaries) {
    if (count < 1 || !schedules || (count > 1 && !boundaries)) {
        scope_fail(s, LW_ERROR_VALUE,
                   "schedules.join: needs at least one schedule, and a boundary between each two");
        return poison_function;
    }
    for (int i = 0; i < count && schedule_check(s, "schedules.join", schedules[i]); i++)
        if (i > 0 && boundaries[i - 1] < (i > 1 ? boundaries[i - 2] : 0))
            scope_fail(s, LW_ERROR_VALUE,
                       "schedules.join: the boundaries must rise from 0, but number %d is %" PRId64,
                       i - 1, boundaries[i - 1]);
    chain *c = NULL;
    lw_function *f = function_derive(s, follow_chain, 1, 1, (function_parts){{0}},
                                     sizeof *c + (size_t)count * sizeof *c->stages);
    if (!scope_ok(s)) return f;
    f->user = c = f->settings;
    f->release = release_stages;
    for (c->count = 0; c->count < count; c->count++) {
        lw_retain(c->stages[c->count].schedule = schedules[c->count]);
        c->stages[c->count].start = c->count > 0 ? boundaries[c->count - 1] : 0;
    }
    return f;
}
