/* The scaled gradients of one batch.
 *
 * Over many ranks the loss is sum(n_r L_r) / sum(n_r), for batches of n_r. Each rank multiplies its
 * own loss by its share, n_r / mean(n_r), before it differentiates, and the plain mean of those
 * gradients is then the right one. Weighting them afterwards would be wrong wherever one rank's
 * loss depends on another's batch, as through a synchronised batch norm. */
#include "control/body.h"
#include "lanewise/dist.h"
#include "train/training.h"
#include "transforms/autocast.h"

/* The length of the first array that has one. */
static lw_dim batch_size(array_list batch) {
    for (int i = 0; i < batch.count; i++)
        if (batch.items[i]->rank > 0) return batch.items[i]->shape[0];
    return 1;
}

/* Autocast leaves float64 alone, and one such input would widen all that follows it. */
static array_list cast_inputs(lw_scope *s, const training *t, array_list batch) {
    batch = list_copy(s, batch);
    for (int i = 0; i < batch.count; i++) {
        lw_array *x = batch.items[i];
        if (x->is_literal || !dtype_is(x->dtype, KIND_FLOAT)) continue;
        if (has_half_inputs(t))
            batch.items[i] = lw_astype(s, x, t->options.dtype);
        else if (t->options.level == LW_AMP_O1 && x->dtype == LW_FLOAT64)
            batch.items[i] = lw_astype(s, x, LW_FLOAT32);
    }
    return batch;
}

typedef struct {
    const training *training;
    routine loss;
    array_list others; /* the model state and the batch */
    lw_array *factor;
} scaled_loss;

/* parameters -> (the scaled loss, the loss, the next model state...) */
static array_list run_scaled_loss(lw_scope *s, array_list parameters, void *context) {
    const scaled_loss *f = context;
    const training *t = f->training;
    array_list inputs = list_join(s, parameters, f->others);
    array_list outputs = t->options.level == LW_AMP_O1
                             ? call_autocast(s, f->loss, inputs, t->options.dtype)
                             : routine_run(s, f->loss, inputs);
    lw_array *loss = first_of(outputs);
    if (outputs.count != 1 + t->model_state_count)
        scope_fail(s, LW_ERROR_VALUE, "Trainer: the loss function returns %d arrays, and not %d",
                   outputs.count, 1 + t->model_state_count);
    if (loss->rank > 0 || !dtype_is(loss->dtype, KIND_FLOAT))
        scope_fail(s, loss->rank > 0 ? LW_ERROR_VALUE : LW_ERROR_TYPE,
                   "Trainer: the loss must be a real floating-point scalar, but is %s of shape %s; "
                   "reduce it with mean",
                   lw_dtype_name(loss->dtype), array_shape_phrase(loss).chars);
    loss = lw_astype(s, loss, dtype_computed(loss->dtype));
    return list_join(s, LIST_OF(lw_multiply(s, loss, f->factor), loss), list_tail(outputs, 1));
}

/* It may come back in another precision, but is stored as it was. */
static array_list steady_model_state(lw_scope *s, array_list before, array_list after) {
    after = list_copy(s, after);
    for (int i = 0; i < after.count && scope_ok(s); i++) {
        lw_array *x = after.items[i], *old = before.items[i];
        if (x->is_literal || (dtype_is(x->dtype, KIND_FLOAT) && dtype_is(old->dtype, KIND_FLOAT)))
            x = after.items[i] = lw_astype(s, x, old->dtype);
        require_alike(s, "Trainer", "part %d of the model state goes in as %s and comes out as %s",
                      i, old, x);
    }
    return after;
}

/* The mean over an empty batch is NaN, and counts for nothing. */
static lw_array *unless_empty(lw_scope *s, lw_dim size, lw_array *x) {
    if (dim_compare(s, 1, DIM_AT_MOST, size) == YES) return x;
    return lw_where(s, lw_astype(s, size_value(s, size, LW_INT64), LW_BOOL), x, lw_int(s, 0));
}

batch_outcome run_batch(lw_scope *s, const training *t, routine loss, state_parts state,
                        array_list batch) {
    bool is_shared = t->options.distributed;
    lw_dim size = batch_size(batch);
    lw_array *own_weight = size_value(s, size, LW_FLOAT32);
    lw_array *weight = is_shared ? lw_dist_all_reduce(s, own_weight, LW_DIST_MEAN) : own_weight;
    scaled_loss f = {t, loss, list_join(s, state.model_state, cast_inputs(s, t, batch)),
                     state.scalars.items[LW_TRAINER_LOSS_SCALE]};
    if (is_shared)
        f.factor =
            unless_empty(s, size, lw_multiply(s, f.factor, lw_divide(s, own_weight, weight)));

    array_list found =
        list_tail(value_and_gradients(s, (routine){run_scaled_loss, &f}, state.parameters), 1);
    array_list others = list_tail(found, t->parameter_count);
    batch_outcome outcome = {first_of(others), list_head(found, t->parameter_count),
                             steady_model_state(s, state.model_state, list_tail(others, 1)),
                             weight};
    for (int i = 0; (is_shared || accumulates(t)) && i < outcome.gradients.count; i++)
        outcome.gradients.items[i] = unless_empty(s, size, outcome.gradients.items[i]);
    outcome.weighted_loss = unless_empty(s, size, lw_multiply(s, outcome.loss, own_weight));
    if (is_shared) {
        outcome.weighted_loss = lw_dist_all_reduce(s, outcome.weighted_loss, LW_DIST_MEAN);
        outcome.loss = lw_divide(s, outcome.weighted_loss, weight);
    }
    return outcome;
}
