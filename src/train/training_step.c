/* From a batch's gradients to the next state. The gradients are read twice: once for their norm or
 * their finiteness, and once by the region that unscales them, updates the weights and writes the
 * half-precision copies. */
#include "control/control.h"
#include "lanewise/dist.h"
#include "ops/ops.h"
#include "train/gradients.h"
#include "train/training.h"

/* What the optimizer is to do with gradients that are still scaled. */
static lw_step_options judge_gradients(lw_scope *s, const training *t, const lw_gradient *gradients,
                                       lw_array *loss, lw_array *scale) {
    lw_array *factor = lw_reciprocal(s, scale), *finite, *norm = poison;
    if (t->options.clip_norm == 0) {
        finite = gradients_are_finite(s, t->parameter_count, gradients);
    } else {
        finite = lw_multi_tensor_l2norm(s, t->parameter_count, gradients, &norm);
        norm = lw_add(s, lw_multiply(s, norm, factor), lw_float(s, 1e-6)); /* as in PyTorch */
        lw_array *allowed = lw_divide(s, lw_float(s, t->options.clip_norm), norm);
        factor = lw_multiply(s, factor, lw_minimum(s, allowed, lw_int(s, 1)));
    }
    lw_array *skip = lw_logical_not(s, lw_logical_and(s, finite, lw_isfinite(s, loss)));
    return (lw_step_options){sizeof(lw_step_options), factor, skip};
}

static void count_step(lw_scope *s, const training *t, lw_array **scalars, lw_array *skip) {
    lw_loss_scale_state scale = {scalars[LW_TRAINER_LOSS_SCALE], scalars[LW_TRAINER_STREAK]};
    scale = lw_loss_scale_update(s, &t->loss_scale, scale, lw_logical_not(s, skip));
    scalars[LW_TRAINER_LOSS_SCALE] = scale.scale;
    scalars[LW_TRAINER_STREAK] = scale.streak;
    scalars[LW_TRAINER_SKIPPED] = lw_add(s, scalars[LW_TRAINER_SKIPPED], skip);
}

/* Replaces the items of `state`, whose model state is already the next one. Ranks agree on skipping
 * since they judge the same averages, which carry any one's overflow. */
static void update(lw_scope *s, const training *t, state_parts state, array_list values,
                   lw_array *loss, array_list earlier_model_state) {
    int count = t->parameter_count;
    if (t->options.distributed && scope_ok(s))
        lw_dist_average_gradients(s, count, values.items, NULL, values.items);
    lw_gradient *gradients = scope_allocate(s, count, sizeof *gradients);
    if (!scope_ok(s)) return;
    for (int i = 0; i < count; i++) gradients[i].values = values.items[i];

    lw_step_options step =
        judge_gradients(s, t, gradients, loss, state.scalars.items[LW_TRAINER_LOSS_SCALE]);
    lw_optimizer_step(s, t->optimizer, count,
                      (has_masters(t) ? state.masters : state.parameters).items, gradients,
                      state.optimizer.items, &step);
    for (int i = 0; i < state.masters.count; i++)
        state.parameters.items[i] = lw_astype(s, state.masters.items[i], parameter_dtype(t, i));
    for (int i = 0; i < state.model_state.count; i++)
        state.model_state.items[i] =
            lw_where(s, step.skip, earlier_model_state.items[i], state.model_state.items[i]);
    count_step(s, t, state.scalars.items, step.skip);
}

/* Accumulating. The scale changes only at an update, so the totals are of gradients with one scale,
 * and an overflow in any batch stays in them. */

static void add_to_totals(lw_scope *s, state_parts state, const batch_outcome *batch) {
    lw_array *terms[TOTAL_COUNT] = {[TOTAL_LOSS] = lw_astype(s, batch->weighted_loss, LW_FLOAT32),
                                    [TOTAL_WEIGHT] = batch->weight,
                                    [TOTAL_BATCHES] = lw_int(s, 1)};
    for (int i = 0; i < TOTAL_COUNT; i++)
        state.totals.items[i] = lw_add(s, state.totals.items[i], terms[i]);
    for (int i = 0; i < batch->gradients.count; i++) {
        lw_array **total = &state.gradient_totals.items[i];
        *total = lw_add(s, *total, lw_multiply(s, batch->gradients.items[i], batch->weight));
    }
}

static array_list update_from_totals(lw_scope *s, array_list all, void *t) {
    all = list_copy(s, all);
    state_parts state = state_split(t, all);
    array_list means = list_copy(s, state.gradient_totals);
    if (!scope_ok(s)) return empty_list;
    for (int i = 0; i < means.count; i++)
        means.items[i] = lw_divide(s, means.items[i], state.totals.items[TOTAL_WEIGHT]);
    update(s, t, state, means, state.totals.items[TOTAL_LOSS], state.earlier_model_state);
    clear_totals(s, state);
    return all;
}

static array_list wait_for_more(lw_scope *s, array_list all, void *unused) {
    (void)s, (void)unused;
    return all;
}

array_list training_step(lw_scope *s, const training *t, routine loss, array_list inputs) {
    if (!scope_ok(s)) return empty_list;
    array_list before = list_head(inputs, (int)state_count(t)), after = list_copy(s, before);
    if (!state_check(s, t, before)) return empty_list;
    state_parts state = state_split(t, after);
    batch_outcome batch = run_batch(s, t, loss, state, list_tail(inputs, before.count));
    list_store(s, batch.model_state, state.model_state.items);
    if (accumulates(t)) {
        add_to_totals(s, state, &batch);
        lw_array *is_due = lw_greater_equal(s, state.totals.items[TOTAL_BATCHES],
                                            lw_int(s, t->options.accumulate));
        after = call_cond(s, is_due, (routine){update_from_totals, (void *)t},
                          (routine){wait_for_more, NULL}, after);
    } else {
        update(s, t, state, batch.gradients, batch.loss, state_split(t, before).model_state);
    }
    return list_join(s, LIST_OF(batch.loss), after);
}
