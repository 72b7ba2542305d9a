/* One step of an optimizer: what every rule needs done around it. */
#include "base/options.h"
#include "compile/composite.h"
#include "ops/complex.h"
#include "ops/gather.h"
#include "ops/unchanged.h"
#include "train/formula.h"
#include "train/gradients.h"
#include "train/optimizer.h"
#include "train/schedules.h"

static const char operation[] = "optim.step";

/* One parameter */

/* The arrays that a step replaces: the moments, with NULL for those not kept, then the weights. */
enum { WEIGHTS = MOMENT_KINDS, KEPT_COUNT };
typedef struct {
    lw_array *items[KEPT_COUNT];
} kept_arrays;

static void apply_rule(lw_scope *s, const lw_optimizer *own, update *u) {
    double decay = own->settings.weight_decay;
    if (decay != 0) u->gradient = lw_add(s, u->gradient, times(s, decay, u->weights));
    if (scope_ok(s)) own->rule->apply(s, &own->settings, u);
}

static update updated_part(lw_scope *s, const lw_optimizer *own, update u,
                           lw_array *(*part)(lw_scope *, lw_array *)) {
    u.weights = part(s, u.weights);
    u.gradient = part(s, u.gradient);
    for (int k = 0; k < MOMENT_KINDS; k++)
        if (u.moments[k]) u.moments[k] = part(s, u.moments[k]);
    apply_rule(s, own, &u);
    return u;
}

static void apply_rule_to_parts(lw_scope *s, const lw_optimizer *own, update *u) {
    update real = updated_part(s, own, *u, lw_real), imag = updated_part(s, own, *u, lw_imag);
    u->weights = make_complex(s, real.weights, imag.weights);
    for (int k = 0; k < MOMENT_KINDS; k++)
        if (u->moments[k]) u->moments[k] = make_complex(s, real.moments[k], imag.moments[k]);
}

static kept_arrays dense_step(lw_scope *s, const lw_optimizer *own, step_factors f, lw_array *step,
                              kept_arrays old, lw_array *gradient) {
    lw_dtype stored = old.items[WEIGHTS]->dtype;
    lw_array *w = lw_astype(s, old.items[WEIGHTS], dtype_computed(stored));
    update u = {w, gradient, .step = beside(s, step, w), .factors.rate = factor_for(s, f.rate, w)};
    if (f.eps) u.factors.eps = factor_for(s, f.eps, w);
    if (f.gain) u.factors.gain = factor_for(s, f.gain, w);
    for (int k = 0; k < MOMENT_KINDS; k++) u.moments[k] = old.items[k];
    bool splits = dtype_is(stored, KIND_COMPLEX) && !own->rule->takes_complex;
    (splits ? apply_rule_to_parts : apply_rule)(s, own, &u);

    kept_arrays new = {.items[WEIGHTS] = lw_astype(s, u.weights, stored)};
    for (int k = 0; k < MOMENT_KINDS; k++) new.items[k] = u.moments[k];
    for (int k = 0; k < KEPT_COUNT && f.skip; k++)
        if (old.items[k])
            new.items[k] = lw_where(s, beside(s, f.skip, w), old.items[k], new.items[k]);
    return new;
}

/* Each mention of a row gets the sum of them all, so they all write the same thing back. */
static kept_arrays sparse_step(lw_scope *s, const lw_optimizer *own, step_factors f, lw_array *step,
                               kept_arrays tables, lw_gradient g) {
    g = gradient_for_table(s, operation, g, tables.items[WEIGHTS]);
    array_list indices = LIST_OF(g.indices);
    lw_array *places, *sums = sum_repeated_rows(s, g, &places);
    kept_arrays rows = {0};
    for (int k = 0; k < KEPT_COUNT; k++)
        if (tables.items[k])
            rows.items[k] = gather(s, tables.items[k], tables.items[k]->rank - 1, indices);
    rows = dense_step(s, own, f, step, rows, gather(s, sums, sums->rank - 1, LIST_OF(places)));
    for (int k = 0; k < KEPT_COUNT; k++)
        if (tables.items[k])
            tables.items[k] = scatter(s, SCATTER_SET, tables.items[k], tables.items[k]->rank - 1,
                                      (dim_list){1, g.indices->shape}, indices, rows.items[k]);
    return tables;
}

/* All the parameters */

typedef struct {
    const lw_optimizer *optimizer;
    int count, state_count;
    /* The different optimizers that have rules, and which of them each parameter has, or -1. */
    int rule_count;
    const lw_optimizer **rules;
    int *rule_of;
} step_plan;

static void find_rules(lw_scope *s, step_plan *plan) {
    plan->rules = scope_allocate(s, plan->count, sizeof(lw_optimizer *));
    plan->rule_of = scope_allocate(s, plan->count, sizeof(int));
    for (int i = 0; i < plan->count && scope_ok(s); i++) {
        const lw_optimizer *own = optimizer_for(plan->optimizer, i);
        int found = plan->rule_count - 1;
        while (found >= 0 && plan->rules[found] != own) found--;
        if (found < 0 && own) plan->rules[found = plan->rule_count++] = own;
        plan->rule_of[i] = found;
    }
}

/* For each parameter and each of its kept arrays, the position among (parameters..., state...),
 * or -1. */
typedef int kept_positions[KEPT_COUNT];

static kept_positions *find_positions(lw_scope *s, const step_plan *plan) {
    kept_positions *positions = scope_allocate(s, plan->count, sizeof *positions);
    int next = plan->count + 1;
    for (moment_kind kind = 0; positions && kind < MOMENT_KINDS; kind++)
        for (int i = 0; i < plan->count; i++)
            positions[i][kind] = keeps_moment(plan->optimizer, i, kind) ? next++ : -1;
    for (int i = 0; positions && i < plan->count; i++) positions[i][WEIGHTS] = i;
    return positions;
}

static void check_parameter(lw_scope *s, int position, kept_arrays kept, lw_gradient g) {
    const lw_array *w = kept.items[WEIGHTS];
    gradient_check_shape(s, operation, position, g, w);
    if (dtype_is(g.values->dtype, KIND_COMPLEX) && !dtype_is(w->dtype, KIND_COMPLEX))
        scope_fail(s, LW_ERROR_TYPE, "%s: parameter %d is real, but its gradient is complex",
                   operation, position);
    for (moment_kind kind = 0; kind < MOMENT_KINDS; kind++) {
        const lw_array *x = kept.items[kind];
        bool fits = !x || (x->dtype == moment_dtype(kind, w) && x->rank == moment_rank(kind, w));
        for (int i = 0; x && fits && i < x->rank; i++)
            fits = require(s, operation, x->shape[i], DIM_EQUAL, w->shape[i]);
        if (!fits)
            scope_fail(s, LW_ERROR_VALUE,
                       "%s: parameter %d is %s of shape %s, but its moment \"%s\" is %s of shape "
                       "%s; make the state with this optimizer's init, from these parameters",
                       operation, position, lw_dtype_name(w->dtype), array_shape_phrase(w).chars,
                       moment_names[kind], lw_dtype_name(x->dtype), array_shape_phrase(x).chars);
    }
}

static step_factors *prepare_factors(lw_scope *s, const step_plan *plan, array_list rates,
                                     lw_array *step, lw_array *skip) {
    step_factors *factors = scope_allocate(s, rates.count, sizeof *factors);
    for (int i = 0; i < rates.count && scope_ok(s); i++) {
        const lw_optimizer *own = plan->rules[i];
        lw_dtype dtype = widest_float(step->device ? step : rates.items[i]);
        factors[i] = (step_factors){lw_astype(s, rates.items[i], dtype), .skip = skip};
        if (own->rule->prepare)
            own->rule->prepare(s, &own->settings, plus(s, 1, lw_astype(s, step, dtype)),
                               &factors[i]);
    }
    return factors;
}

/* (scale, skip, rates..., gradients..., parameters..., state...) -> (parameters..., state...) */
static array_list take_step(lw_scope *s, array_list inputs, void *context) {
    const step_plan *plan = context;
    lw_array *scale = inputs.items[0], *skip = inputs.items[1];
    array_list rates = list_head(list_tail(inputs, 2), plan->rule_count);
    array_list gradients = list_tail(inputs, 2 + rates.count);
    array_list outputs = list_copy(s, list_tail(gradients, 2 * plan->count));
    kept_positions *positions = find_positions(s, plan);
    if (!scope_ok(s)) return empty_list;

    lw_array *step = lw_astype(s, outputs.items[plan->count], LW_INT64);
    lw_array *taken = skip ? lw_astype(s, lw_logical_not(s, skip), LW_INT64) : lw_int(s, 1);
    outputs.items[plan->count] = lw_add(s, step, taken);
    const step_factors *factors = prepare_factors(s, plan, rates, step, skip);
    for (int i = 0; i < plan->count && scope_ok(s); i++) {
        lw_gradient g = gradient_in(gradients, i);
        int rule = plan->rule_of[i];
        if (!g.values || rule < 0) continue;
        kept_arrays kept = {0};
        for (int k = 0; k < KEPT_COUNT; k++)
            if (positions[i][k] >= 0) kept.items[k] = outputs.items[positions[i][k]];
        check_parameter(s, i, kept, g);
        g.values = lw_astype(s, g.values, dtype_computed(outputs.items[i]->dtype));
        if (scale) g.values = lw_multiply(s, factor_for(s, scale, g.values), g.values);
        kept = g.indices ? sparse_step(s, plan->rules[rule], factors[rule], step, kept, g)
                         : dense_step(s, plan->rules[rule], factors[rule], step, kept, g.values);
        for (int k = 0; k < KEPT_COUNT; k++)
            if (positions[i][k] >= 0) outputs.items[positions[i][k]] = kept.items[k];
    }
    return outputs;
}

/* Schedules are called outside what is compiled, since they may close over anything. */
static array_list leading_inputs(lw_scope *s, const step_plan *plan, lw_array *step,
                                 const lw_step_options *options) {
    lw_step_options given;
    options_read(s, operation, options, &given, sizeof given);
    if (given.gradient_scale)
        require_scalar(s, operation, "gradient_scale", given.gradient_scale, KINDS_REAL);
    if (given.skip) require_scalar(s, operation, "skip", given.skip, KIND_BOOL);
    if (step->rank > 0 || step->dtype != LW_INT64)
        scope_fail(s, LW_ERROR_VALUE, "%s: the state must begin with the step, one int64",
                   operation);
    array_list rates = list_new(s, plan->rule_count);
    for (int i = 0; i < rates.count; i++) {
        rates.items[i] = schedule_at(s, operation, plan->rules[i]->rate, step);
        require_scalar(s, operation, "the rate", rates.items[i], KINDS_REAL);
    }
    return list_join(s, LIST_OF(given.gradient_scale, given.skip), rates);
}

void optimizer_step(lw_scope *s, lw_optimizer *optimizer, int count, lw_array **parameters,
                    const lw_gradient *gradients, lw_array **state, const lw_step_options *options,
                    bool borrows) {
    if (!parameters_check(s, operation, optimizer, count, parameters)) return;
    step_plan plan = {optimizer, count, lw_optimizer_state_count(s, optimizer, count)};
    if (!gradients_check(s, operation, count, gradients) ||
        !arrays_check(s, operation, plan.state_count, state))
        return;
    find_rules(s, &plan);
    array_list kept =
        list_join(s, list_view(count, parameters), list_view(plan.state_count, state));
    array_list inputs = list_join(s, leading_inputs(s, &plan, state[0], options),
                                  list_join(s, gradients_list(s, count, gradients), kept));
    array_list outputs =
        composite_run(s, &optimizer->steps[borrows], (donation){.holders = 2, .lends = borrows},
                      (routine){take_step, &plan}, inputs);
    for (int i = 0; i < outputs.count; i++)
        if (outputs.items[i] == kept.items[i]) outputs.items[i] = unchanged(s, kept.items[i]);
    list_store(s, list_head(outputs, count), parameters);
    list_store(s, list_tail(outputs, count), state);
}

void lw_optimizer_step(lw_scope *s, lw_optimizer *optimizer, int count, lw_array **parameters,
                       const lw_gradient *gradients, lw_array **state,
                       const lw_step_options *options) {
    optimizer_step(s, optimizer, count, parameters, gradients, state, options, false);
}
