/* A trainer's settings, and the layout of its state. */
#include <inttypes.h>

#include "base/options.h"
#include "lanewise/devices.h"
#include "lanewise/dist.h"
#include "ops/ops.h"
#include "train/loss_scale.h"
#include "train/training.h"
#include "transforms/autocast.h"

/* Settings */

training training_read(lw_scope *s, const lw_trainer_options *options) {
    lw_trainer_options given = LW_TRAINER_DEFAULTS;
    if (options) options_read(s, "Trainer", options, &given, sizeof given);
    if ((unsigned)given.level > LW_AMP_O3)
        scope_fail(s, LW_ERROR_VALUE, "Trainer: %d is not an lw_amp_level", (int)given.level);
    autocast_check(s, "Trainer", given.dtype);
    if (!(given.clip_norm >= 0))
        scope_fail(s, LW_ERROR_VALUE, "Trainer: clip_norm must be positive, not %g",
                   given.clip_norm);
    if (given.accumulate < 1)
        scope_fail(s, LW_ERROR_VALUE, "Trainer: accumulate must be at least 1, not %" PRId64,
                   given.accumulate);
    bool needs_scale =
        given.dtype == LW_FLOAT16 && (given.level == LW_AMP_O1 || given.level == LW_AMP_O2);
    lw_loss_scale rule =
        given.loss_scale || needs_scale ? loss_scale_read(s, given.loss_scale) : no_loss_scale;
    given.loss_scale = NULL;
    return (training){given, rule};
}

void training_set_model(lw_scope *s, training *t, lw_optimizer *optimizer, int parameter_count,
                        int model_state_count) {
    if (parameter_count < 1) scope_fail(s, LW_ERROR_VALUE, "Trainer: there are no parameters");
    t->optimizer = optimizer;
    t->parameter_count = parameter_count;
    t->model_state_count = model_state_count;
    t->optimizer_state_count = lw_optimizer_state_count(s, optimizer, parameter_count);
    if (state_count(t) >= INT32_MAX)
        scope_fail(s, LW_ERROR_VALUE, "Trainer: there are too many parameters");
}

lw_dtype parameter_dtype(const training *t, int index) {
    bool is_kept = t->options.keep_float32 && t->options.keep_float32[index];
    return has_half_inputs(t) && !is_kept ? t->options.dtype : LW_FLOAT32;
}

/* Layout */

int64_t state_count(const training *t) {
    int64_t model = (int64_t)t->parameter_count + t->model_state_count;
    return LW_TRAINER_PARAMETERS + model + (has_masters(t) ? t->parameter_count : 0) +
           t->optimizer_state_count + (accumulates(t) ? TOTAL_COUNT + model : 0);
}

static array_list take(array_list *rest, int count) {
    array_list taken = list_head(*rest, count);
    *rest = list_tail(*rest, count);
    return taken;
}

state_parts state_split(const training *t, array_list state) {
    state_parts parts;
    parts.scalars = take(&state, LW_TRAINER_PARAMETERS);
    parts.parameters = take(&state, t->parameter_count);
    parts.model_state = take(&state, t->model_state_count);
    parts.masters = take(&state, has_masters(t) ? t->parameter_count : 0);
    parts.optimizer = take(&state, t->optimizer_state_count);
    parts.totals = take(&state, TOTAL_COUNT);
    parts.gradient_totals = take(&state, t->parameter_count);
    parts.earlier_model_state = state;
    return parts;
}

bool state_check(lw_scope *s, const training *t, array_list state) {
    const char *remedy = "pass a state from this trainer's init, or one that was loaded like it";
    if (state.count != state_count(t))
        scope_fail(s, LW_ERROR_VALUE, "Trainer: the state has %d arrays, and not %" PRId64 "; %s",
                   state.count, state_count(t), remedy);
    array_list parameters = state_split(t, state).parameters;
    for (int i = 0; i < parameters.count && scope_ok(s); i++)
        if (parameters.items[i]->dtype != parameter_dtype(t, i))
            scope_fail(s, LW_ERROR_TYPE, "Trainer: parameter %d of the state is %s, and not %s; %s",
                       i, lw_dtype_name(parameters.items[i]->dtype),
                       lw_dtype_name(parameter_dtype(t, i)), remedy);
    return scope_ok(s);
}

/* The first state */

/* What is made on the host joins the model, so that the first step is compiled as the others are.
 */
static lw_array *beside(lw_scope *s, lw_array *x, const lw_array *model) {
    return x->device == model->device ? x : lw_to_device(s, x, lw_array_device(model));
}

static lw_array *zeros_beside(lw_scope *s, const lw_array *model, lw_dtype dtype, int rank) {
    lw_array *zero = beside(s, uniform(s, 0, dtype, 0, NULL), model);
    return lw_broadcast_to(s, zero, rank, model->shape);
}

void clear_totals(lw_scope *s, state_parts state) {
    for (int i = 0; i < state.totals.count; i++)
        state.totals.items[i] = zeros_beside(s, first_of(state.parameters),
                                             i == TOTAL_BATCHES ? LW_INT64 : LW_FLOAT32, 0);
    for (int i = 0; i < state.gradient_totals.count; i++) {
        const lw_array *parameter = state.parameters.items[i];
        state.gradient_totals.items[i] = zeros_beside(s, parameter, LW_FLOAT32, parameter->rank);
    }
    for (int i = 0; i < state.earlier_model_state.count; i++)
        state.earlier_model_state.items[i] = state.model_state.items[i];
}

/* A copy, since the caller may go on to write to memory that it lent. */
static lw_array *starting_value(lw_scope *s, const training *t, lw_array *x, lw_dtype dtype) {
    x = lw_copy(s, lw_astype(s, x, dtype));
    return t->options.distributed ? lw_dist_broadcast(s, x, 0) : x;
}

static void set_model(lw_scope *s, const training *t, array_list initial, state_parts state) {
    for (int i = 0; i < t->parameter_count && scope_ok(s); i++) {
        lw_array *x = initial.items[i];
        if (!dtype_is(x->dtype, KIND_FLOAT))
            scope_fail(s, LW_ERROR_TYPE,
                       "Trainer: parameter %d is %s, but must be real and floating-point; put what "
                       "is not trained in the model state",
                       i, lw_dtype_name(x->dtype));
        x = starting_value(s, t, x, LW_FLOAT32);
        state.parameters.items[i] = lw_astype(s, x, parameter_dtype(t, i));
        if (has_masters(t)) state.masters.items[i] = x;
    }
    for (int i = 0; i < t->model_state_count && scope_ok(s); i++) {
        lw_array *x = initial.items[t->parameter_count + i];
        state.model_state.items[i] = starting_value(s, t, x, x->dtype);
    }
}

array_list training_init(lw_scope *s, const training *t, array_list initial) {
    if (!arrays_check(s, "Trainer", initial.count, initial.items)) return empty_list;
    array_list all = list_new(s, state_count(t));
    state_parts state = state_split(t, all);
    set_model(s, t, initial, state);
    lw_optimizer_init(s, t->optimizer, t->parameter_count,
                      (has_masters(t) ? state.masters : state.parameters).items,
                      state.optimizer.items);
    if (!scope_ok(s)) return empty_list;

    const lw_array *model = first_of(state.parameters);
    lw_loss_scale_state scale = lw_loss_scale_init(s, &t->loss_scale);
    state.scalars.items[LW_TRAINER_LOSS_SCALE] = beside(s, scale.scale, model);
    state.scalars.items[LW_TRAINER_STREAK] = beside(s, scale.streak, model);
    state.scalars.items[LW_TRAINER_SKIPPED] = zeros_beside(s, model, LW_INT64, 0);
    state.optimizer.items[0] = beside(s, state.optimizer.items[0], model);
    clear_totals(s, state);
    return scope_ok(s) ? all : empty_list;
}
