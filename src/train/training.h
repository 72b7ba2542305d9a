/* A trainer's settings and state, and its step as a composite. A front end whose loss takes any
 * number of arrays calls these itself, under a jit of its own. */
#ifndef LANEWISE_TRAIN_TRAINING_H
#define LANEWISE_TRAIN_TRAINING_H

#include "graph/function.h"
#include "lanewise/amp.h"

/* It borrows the optimizer, and the marks in its options. */
typedef struct {
    lw_trainer_options options; /* but for the loss scale, which is below */
    lw_loss_scale loss_scale;
    lw_optimizer *optimizer;
    int parameter_count, model_state_count, optimizer_state_count;
} training;

/* The options and the loss scale alone, checked. */
training training_read(lw_scope *s, const lw_trainer_options *options);
void training_set_model(lw_scope *s, training *t, lw_optimizer *optimizer, int parameter_count,
                        int model_state_count);

static inline bool has_masters(const training *t) { return t->options.level == LW_AMP_O2; }
static inline bool has_half_inputs(const training *t) { return t->options.level >= LW_AMP_O2; }
static inline bool accumulates(const training *t) { return t->options.accumulate > 1; }
/* As the loss sees that parameter. */
lw_dtype parameter_dtype(const training *t, int index);

/* Totals over the batches since the last update. A batch's weight is its size. */
enum { TOTAL_LOSS, TOTAL_WEIGHT, TOTAL_BATCHES, TOTAL_COUNT };

/* Views of the parts of a state, in their order. Those that a trainer does not need are empty. */
typedef struct {
    array_list scalars, parameters, model_state, masters, optimizer;
    array_list totals, gradient_totals;
    array_list earlier_model_state; /* that of the last update, to go back to if one is skipped */
} state_parts;

int64_t state_count(const training *t);
state_parts state_split(const training *t, array_list state);
/* That it could have come from training_init. */
bool state_check(lw_scope *s, const training *t, array_list state);
/* Sets the totals to those of no batches. */
void clear_totals(lw_scope *s, state_parts state);

/* (parameters..., model state...) -> state */
array_list training_init(lw_scope *s, const training *t, array_list initial);

/* What one batch gives. The gradients are still scaled, and are this rank's own. */
typedef struct {
    lw_array *loss; /* of all ranks */
    array_list gradients, model_state;
    lw_array *weight, *weighted_loss; /* their means over the ranks */
} batch_outcome;

batch_outcome run_batch(lw_scope *s, const training *t, routine loss, state_parts state,
                        array_list batch);

/* (state..., batch...) -> (loss, state...) */
array_list training_step(lw_scope *s, const training *t, routine loss, array_list inputs);

#endif
