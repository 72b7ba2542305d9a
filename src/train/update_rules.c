/* The formula of each optimizer. Where PyTorch has the same one, so are the results. */
#include <float.h>

#include "base/options.h"
#include "train/formula.h"
#include "train/optimizer.h"

/* `options` holds the defaults, which stay if none are given. */
static void read_options(lw_scope *s, const update_rule *rule, const void *given, void *options) {
    if (given) options_read(s, rule->name, given, options, *(const size_t *)options);
}

#define REQUIRE_BELOW(rule, options, field, high)                                                  \
    require_within(s, (rule)->name, #field, (options).field, 0, high)

/* The average becomes decay * average + (1 - decay) * x. */
static lw_array *blend(lw_scope *s, lw_array **average, double decay, lw_array *x) {
    return *average = lw_add(s, times(s, decay, *average), times(s, 1 - decay, x));
}

/* The smallest normal number vanishes beside any eps, and keeps the derivative at 0 finite. */
static lw_array *root(lw_scope *s, lw_array *x) {
    return lw_sqrt(s, plus(s, x->dtype == LW_FLOAT32 ? FLT_MIN : DBL_MIN, x));
}

static void descend(lw_scope *s, update *u, lw_array *direction) {
    u->weights = lw_subtract(s, u->weights, lw_multiply(s, u->factors.rate, direction));
}

static lw_array *gather_momentum(lw_scope *s, update *u, double momentum, lw_array *x) {
    lw_array **kept = &u->moments[MOMENT_MOMENTUM];
    return *kept ? *kept = lw_add(s, times(s, momentum, *kept), x) : x;
}

/* SGD */

static void sgd_apply(lw_scope *s, const rule_settings *with, update *u) {
    double momentum = with->sgd.momentum;
    lw_array *velocity = gather_momentum(s, u, momentum, u->gradient);
    descend(s, u,
            with->sgd.nesterov ? lw_add(s, u->gradient, times(s, momentum, velocity)) : velocity);
}

lw_optimizer *lw_sgd(lw_scope *s, lw_function *rate, const lw_sgd_options *options) {
    static const update_rule rule = {"optim.sgd", NULL, sgd_apply, .takes_complex = true};
    lw_sgd_options o = LW_SGD_DEFAULTS;
    read_options(s, &rule, options, &o);
    REQUIRE_BELOW(&rule, o, momentum, INFINITY);
    REQUIRE_BELOW(&rule, o, weight_decay, INFINITY);
    if (o.nesterov && o.momentum == 0)
        scope_fail(s, LW_ERROR_VALUE, "optim.sgd: nesterov needs a momentum above 0");
    return optimizer_new(
        s, &rule, rate,
        (rule_settings){{[MOMENT_MOMENTUM] = o.momentum > 0}, o.weight_decay, .sgd = o});
}

/* Adam and its kin */

/* 1 - beta^t */
static lw_array *bias(lw_scope *s, double beta, lw_array *t) {
    return lw_subtract(s, lw_int(s, 1), lw_pow(s, lw_float(s, beta), t));
}

/* (m / b1) / (sqrt(v / b2) + eps) is (sqrt(b2) / b1) m / (sqrt(v) + eps sqrt(b2)), which leaves
 * the corrections to the scalars. */
static void adam_prepare(lw_scope *s, const rule_settings *with, lw_array *t, step_factors *f) {
    lw_array *spread = lw_sqrt(s, bias(s, with->adam.beta2, t));
    f->rate = lw_multiply(s, f->rate, lw_divide(s, spread, bias(s, with->adam.beta1, t)));
    f->eps = times(s, with->adam.eps, spread);
}

static void adam_descend(lw_scope *s, const lw_adam_options *o, update *u, lw_array *gain) {
    lw_array *mean = blend(s, &u->moments[MOMENT_MEAN], o->beta1, u->gradient);
    lw_array *size =
        root(s, blend(s, &u->moments[MOMENT_MEAN_SQUARE], o->beta2, lw_square(s, u->gradient)));
    if (gain) size = lw_multiply(s, gain, size);
    descend(s, u, lw_divide(s, mean, lw_add(s, size, u->factors.eps)));
}

static void adam_apply(lw_scope *s, const rule_settings *with, update *u) {
    adam_descend(s, &with->adam, u, u->factors.gain);
}

static void adamw_prepare(lw_scope *s, const rule_settings *with, lw_array *t, step_factors *f) {
    f->gain = plus(s, 1, times(s, -with->adam.weight_decay, f->rate));
    adam_prepare(s, with, t, f);
}

static void adamw_apply(lw_scope *s, const rule_settings *with, update *u) {
    u->weights = lw_multiply(s, u->factors.gain, u->weights);
    adam_descend(s, &with->adam, u, NULL);
}

/* rho is the number of gradients that the mean square in effect averages. Until it passes 5, the
 * divisor is 0 sqrt(v) + 1. */
static void radam_prepare(lw_scope *s, const rule_settings *with, lw_array *t, step_factors *f) {
    double beta = with->adam.beta2, limit = 2 / (1 - beta) - 1, top = fmax(limit, 5);
    lw_array *weight = bias(s, beta, t), *five = lw_int(s, 5), *one = lw_int(s, 1);
    lw_array *faded = lw_multiply(s, t, lw_pow(s, lw_float(s, beta), t));
    lw_array *rho = plus(s, limit, times(s, -2, lw_divide(s, faded, weight)));
    lw_array *adapts = lw_greater(s, rho, five);
    rho = lw_maximum(s, rho, five);
    lw_array *ratio = lw_divide(s, lw_multiply(s, plus(s, -4, rho), plus(s, -2, rho)), rho);
    lw_array *squared = times(s, top / ((top - 4) * (top - 2)), lw_multiply(s, ratio, weight));
    lw_array *correction = lw_where(s, adapts, lw_sqrt(s, squared), one);
    f->rate = lw_multiply(s, f->rate, lw_divide(s, correction, bias(s, with->adam.beta1, t)));
    f->gain = lw_astype(s, adapts, t->dtype);
    f->eps = lw_where(s, adapts, times(s, with->adam.eps, f->gain), one);
}

static lw_optimizer *adam_new(lw_scope *s, const update_rule *rule, lw_function *rate,
                              const lw_adam_options *options, lw_adam_options o) {
    read_options(s, rule, options, &o);
    REQUIRE_BELOW(rule, o, beta1, 1);
    REQUIRE_BELOW(rule, o, beta2, 1);
    REQUIRE_BELOW(rule, o, eps, INFINITY);
    REQUIRE_BELOW(rule, o, weight_decay, INFINITY);
    return optimizer_new(s, rule, rate,
                         (rule_settings){{[MOMENT_MEAN] = true, [MOMENT_MEAN_SQUARE] = true},
                                         rule->apply == adamw_apply ? 0 : o.weight_decay,
                                         .adam = o});
}

lw_optimizer *lw_adam(lw_scope *s, lw_function *rate, const lw_adam_options *options) {
    static const update_rule rule = {"optim.adam", adam_prepare, adam_apply};
    return adam_new(s, &rule, rate, options, (lw_adam_options)LW_ADAM_DEFAULTS);
}

lw_optimizer *lw_adamw(lw_scope *s, lw_function *rate, const lw_adam_options *options) {
    static const update_rule rule = {"optim.adamw", adamw_prepare, adamw_apply};
    return adam_new(s, &rule, rate, options, (lw_adam_options)LW_ADAMW_DEFAULTS);
}

lw_optimizer *lw_radam(lw_scope *s, lw_function *rate, const lw_adam_options *options) {
    static const update_rule rule = {"optim.radam", radam_prepare, adam_apply};
    return adam_new(s, &rule, rate, options, (lw_adam_options)LW_ADAM_DEFAULTS);
}

/* RMSprop */

static void rmsprop_apply(lw_scope *s, const rule_settings *with, update *u) {
    const lw_rmsprop_options *o = &with->rmsprop;
    lw_array *square =
        blend(s, &u->moments[MOMENT_MEAN_SQUARE], o->alpha, lw_square(s, u->gradient));
    if (o->centered) {
        /* Rounding can take the variance of a steady gradient below zero. */
        lw_array *mean = blend(s, &u->moments[MOMENT_MEAN], o->alpha, u->gradient);
        square = lw_maximum(s, lw_subtract(s, square, lw_square(s, mean)), lw_int(s, 0));
    }
    lw_array *direction = lw_divide(s, u->gradient, plus(s, o->eps, root(s, square)));
    descend(s, u, gather_momentum(s, u, o->momentum, direction));
}

lw_optimizer *lw_rmsprop(lw_scope *s, lw_function *rate, const lw_rmsprop_options *options) {
    static const update_rule rule = {"optim.rmsprop", NULL, rmsprop_apply};
    lw_rmsprop_options o = LW_RMSPROP_DEFAULTS;
    read_options(s, &rule, options, &o);
    REQUIRE_BELOW(&rule, o, alpha, 1);
    REQUIRE_BELOW(&rule, o, eps, INFINITY);
    REQUIRE_BELOW(&rule, o, weight_decay, INFINITY);
    REQUIRE_BELOW(&rule, o, momentum, INFINITY);
    rule_settings settings = {.weight_decay = o.weight_decay, .rmsprop = o};
    settings.has_moment[MOMENT_MEAN] = o.centered;
    settings.has_moment[MOMENT_MEAN_SQUARE] = true;
    settings.has_moment[MOMENT_MOMENTUM] = o.momentum > 0;
    return optimizer_new(s, &rule, rate, settings);
}

/* Adagrad */

static void adagrad_apply(lw_scope *s, const rule_settings *with, update *u) {
    lw_array **sum = &u->moments[MOMENT_SUM];
    *sum = lw_add(s, *sum, lw_square(s, u->gradient));
    descend(s, u, lw_divide(s, u->gradient, plus(s, with->adagrad.eps, root(s, *sum))));
}

/* One number for each row, with axes that broadcast along it. */
static lw_array *along_rows(lw_scope *s, lw_array *numbers, const lw_array *rows) {
    if (!scope_ok(s)) return poison;
    return insert_axes(s, numbers, numbers->rank, rows->rank - numbers->rank);
}

static lw_array *mean_square_of_rows(lw_scope *s, lw_array *x) {
    lw_array *squares = lw_square(s, lw_real(s, x));
    if (dtype_is(x->dtype, KIND_COMPLEX)) squares = lw_add(s, squares, lw_square(s, lw_imag(s, x)));
    int axes[LW_MAX_RANK];
    for (int i = 1; i < x->rank; i++) axes[i - 1] = i;
    return x->rank > 1 ? lw_mean(s, squares, x->rank - 1, axes, false) : squares;
}

/* A row that is used at every step has a count near half_life / log(2), and one that is used
 * seldom has a count near 1. So the rare rows decay more at each use. */
static void decay_by_frequency(lw_scope *s, const lw_adagrad_options *o, update *u) {
    lw_array **count = &u->moments[MOMENT_ROW_COUNT], **last = &u->moments[MOMENT_ROW_LAST_STEP];
    lw_array *idle = lw_subtract(s, u->step, *last);
    lw_array *halvings = times(s, 1 / o->half_life, lw_astype(s, idle, (*count)->dtype));
    *count = plus(s, 1, lw_multiply(s, *count, lw_pow(s, lw_float(s, 0.5), halvings)));
    *last = lw_add(s, *last, idle);
    lw_array *decay = lw_divide(s, lw_float(s, o->weight_decay * o->half_life), *count);
    decay = along_rows(s, factor_for(s, decay, u->weights), u->weights);
    u->gradient = lw_add(s, u->gradient, lw_multiply(s, decay, u->weights));
}

static void rowwise_apply(lw_scope *s, const rule_settings *with, update *u) {
    if (with->adagrad.half_life > 0) decay_by_frequency(s, &with->adagrad, u);
    lw_array **sum = &u->moments[MOMENT_ROW_SUM];
    *sum = lw_add(s, *sum, mean_square_of_rows(s, u->gradient));
    lw_array *rate = lw_divide(s, u->factors.rate, plus(s, with->adagrad.eps, root(s, *sum)));
    u->factors.rate = along_rows(s, rate, u->weights);
    descend(s, u, u->gradient);
}

static lw_optimizer *adagrad_new(lw_scope *s, const update_rule *rule, moment_kind sum,
                                 lw_function *rate, const lw_adagrad_options *options) {
    lw_adagrad_options o = LW_ADAGRAD_DEFAULTS;
    read_options(s, rule, options, &o);
    REQUIRE_BELOW(rule, o, eps, INFINITY);
    REQUIRE_BELOW(rule, o, weight_decay, INFINITY);
    REQUIRE_BELOW(rule, o, initial_sum, INFINITY);
    REQUIRE_BELOW(rule, o, half_life, INFINITY);
    bool counts = o.half_life > 0;
    if (counts && sum != MOMENT_ROW_SUM)
        scope_fail(s, LW_ERROR_VALUE, "optim.adagrad: only rowwise_adagrad has a half_life");
    rule_settings settings = {{[MOMENT_ROW_COUNT] = counts, [MOMENT_ROW_LAST_STEP] = counts},
                              counts ? 0 : o.weight_decay,
                              o.initial_sum,
                              .adagrad = o};
    settings.has_moment[sum] = true;
    return optimizer_new(s, rule, rate, settings);
}

lw_optimizer *lw_adagrad(lw_scope *s, lw_function *rate, const lw_adagrad_options *options) {
    static const update_rule rule = {"optim.adagrad", NULL, adagrad_apply};
    return adagrad_new(s, &rule, MOMENT_SUM, rate, options);
}

lw_optimizer *lw_rowwise_adagrad(lw_scope *s, lw_function *rate,
                                 const lw_adagrad_options *options) {
    static const update_rule rule = {"optim.rowwise_adagrad", NULL, rowwise_apply,
                                     .takes_complex = true};
    return adagrad_new(s, &rule, MOMENT_ROW_SUM, rate, options);
}

/* FTRL-Proximal */

/* It divides by the rate, so a rate of 0, as at the start of a warm-up, does nothing at all. */
static void ftrl_prepare(lw_scope *s, const rule_settings *with, lw_array *t, step_factors *f) {
    (void)with, (void)t;
    lw_array *is_zero = lw_equal(s, f->rate, lw_int(s, 0));
    f->gain = lw_reciprocal(s, lw_where(s, is_zero, lw_int(s, 1), f->rate));
    f->skip = f->skip ? lw_logical_or(s, f->skip, is_zero) : is_zero;
}

static void ftrl_apply(lw_scope *s, const rule_settings *with, update *u) {
    const lw_ftrl_options *o = &with->ftrl;
    lw_array **z = &u->moments[MOMENT_LINEAR], **n = &u->moments[MOMENT_SUM];
    lw_array *square = lw_square(s, u->gradient), *before = root(s, *n);
    lw_array *after = root(s, *n = lw_add(s, *n, square));
    /* after - before, without the cancellation */
    lw_array *growth = lw_divide(s, square, lw_add(s, after, before));
    lw_array *pull = lw_multiply(s, lw_multiply(s, u->factors.gain, growth), u->weights);
    *z = lw_add(s, *z, lw_subtract(s, u->gradient, pull));
    lw_array *excess = lw_subtract(s, lw_clip(s, *z, lw_float(s, -o->l1), lw_float(s, o->l1)), *z);
    lw_array *stiffness = lw_multiply(s, u->factors.gain, plus(s, o->beta, after));
    u->weights = lw_divide(s, excess, plus(s, o->l2, stiffness));
}

lw_optimizer *lw_ftrl(lw_scope *s, lw_function *rate, const lw_ftrl_options *options) {
    static const update_rule rule = {"optim.ftrl", ftrl_prepare, ftrl_apply};
    lw_ftrl_options o = LW_FTRL_DEFAULTS;
    read_options(s, &rule, options, &o);
    REQUIRE_BELOW(&rule, o, beta, INFINITY);
    REQUIRE_BELOW(&rule, o, l1, INFINITY);
    REQUIRE_BELOW(&rule, o, l2, INFINITY);
    return optimizer_new(s, &rule, rate,
                         (rule_settings){{[MOMENT_LINEAR] = true, [MOMENT_SUM] = true}, .ftrl = o});
}
