/* Optimizers, schedules, and passes over many tensors at once. docs/optimizers.md has the formulas.
 *
 * All of these may be traced. Outside a trace, a step or a pass compiles itself for the shapes that
 * it is given, and so still reads memory once. Half precision is computed in float32. */
#ifndef LANEWISE_OPTIM_H
#define LANEWISE_OPTIM_H

#include "function.h"

/* With NULL `indices`, `values` has the shape of its parameter. Otherwise it is row-sparse: it has
 * one row for each of the integers in `indices`, which may have any shape. Repeated indices add up.
 * NULL `values` is no gradient at all. */
typedef struct {
    lw_array *values, *indices;
} lw_gradient;

/* Schedules are functions from the number of steps taken so far to a rate. Any function from one
 * scalar to one scalar will do. A `rate` is a real scalar, which may be traced. */

LW_API lw_function *lw_schedule_constant(lw_scope *s, lw_array *rate);
/* rate * gamma ^ floor(t / steps) */
LW_API lw_function *lw_schedule_step(lw_scope *s, lw_array *rate, int64_t steps, double gamma);
/* rate * gamma ^ t */
LW_API lw_function *lw_schedule_exponential(lw_scope *s, lw_array *rate, double gamma);
/* rate / (1 + gamma * t) ^ power */
LW_API lw_function *lw_schedule_inverse(lw_scope *s, lw_array *rate, double gamma, double power);
/* From `rate` to `end` as (1 - t / steps) ^ power, and `end` from then on. */
LW_API lw_function *lw_schedule_polynomial(lw_scope *s, lw_array *rate, int64_t steps, double power,
                                           double end);
/* A straight line from `start` to `rate`, and `rate` from then on. */
LW_API lw_function *lw_schedule_linear_warmup(lw_scope *s, lw_array *rate, int64_t steps,
                                              double start);
/* Half a cosine from `rate` to `end`. With `growth` 0 it stays there. Otherwise it restarts, and
 * each period is `growth` times as long as the last. */
LW_API lw_function *lw_schedule_cosine(lw_scope *s, lw_array *rate, int64_t steps, double end,
                                       int64_t growth);
/* Triangles from `rate` to `peak` and back, each `decay` times as high as the last. */
LW_API lw_function *lw_schedule_cyclical(lw_scope *s, lw_array *rate, double peak, int64_t steps_up,
                                         int64_t steps_down, double decay);
/* Schedule i + 1 takes over at boundaries[i], and counts its own steps from there. */
LW_API lw_function *lw_schedule_join(lw_scope *s, int count, lw_function *const *schedules,
                                     const int64_t *boundaries);

/* An optimizer holds no state, and any thread may use it. It belongs to its scope, and lw_retain
 * keeps it longer. Zero is a value like any other in its options, so begin from the defaults, as in
 * `lw_adam_options options = LW_ADAM_DEFAULTS;`. NULL stands for those. */
typedef struct lw_optimizer lw_optimizer;

typedef struct {
    size_t size;
    double momentum, weight_decay;
    int64_t nesterov;
} lw_sgd_options;
#define LW_SGD_DEFAULTS                                                                            \
    { sizeof(lw_sgd_options), 0, 0, false }

LW_API lw_optimizer *lw_sgd(lw_scope *s, lw_function *rate, const lw_sgd_options *options);

typedef struct {
    size_t size;
    double beta1, beta2, eps, weight_decay;
} lw_adam_options;
#define LW_ADAM_DEFAULTS                                                                           \
    { sizeof(lw_adam_options), 0.9, 0.999, 1e-8, 0 }
#define LW_ADAMW_DEFAULTS                                                                          \
    { sizeof(lw_adam_options), 0.9, 0.999, 1e-8, 0.01 }

LW_API lw_optimizer *lw_adam(lw_scope *s, lw_function *rate, const lw_adam_options *options);
/* Its weight decay shrinks the weights themselves, and is no part of the gradient. */
LW_API lw_optimizer *lw_adamw(lw_scope *s, lw_function *rate, const lw_adam_options *options);
LW_API lw_optimizer *lw_radam(lw_scope *s, lw_function *rate, const lw_adam_options *options);

typedef struct {
    size_t size;
    double alpha, eps, weight_decay, momentum;
    int64_t centered;
} lw_rmsprop_options;
#define LW_RMSPROP_DEFAULTS                                                                        \
    { sizeof(lw_rmsprop_options), 0.99, 1e-8, 0, 0, false }

LW_API lw_optimizer *lw_rmsprop(lw_scope *s, lw_function *rate, const lw_rmsprop_options *options);

typedef struct {
    size_t size;
    double eps, weight_decay, initial_sum;
    /* Row-wise only. Unless it is 0, each row has a counter of its uses that halves in this many
     * steps, and its weight decay is scaled by half_life / counter. */
    double half_life;
} lw_adagrad_options;
#define LW_ADAGRAD_DEFAULTS                                                                        \
    { sizeof(lw_adagrad_options), 1e-10, 0, 0, 0 }

LW_API lw_optimizer *lw_adagrad(lw_scope *s, lw_function *rate, const lw_adagrad_options *options);
/* Keeps one sum for each row, of the mean square of its gradient. */
LW_API lw_optimizer *lw_rowwise_adagrad(lw_scope *s, lw_function *rate,
                                        const lw_adagrad_options *options);

typedef struct {
    size_t size;
    double beta, l1, l2;
} lw_ftrl_options;
#define LW_FTRL_DEFAULTS                                                                           \
    { sizeof(lw_ftrl_options), 1, 0, 0 }

/* FTRL-Proximal, of McMahan et al. (2013). The rate is their alpha. */
LW_API lw_optimizer *lw_ftrl(lw_scope *s, lw_function *rate, const lw_ftrl_options *options);

/* For exactly `count` parameters, each with its own optimizer; NULL freezes one. */
LW_API lw_optimizer *lw_optimizer_partition(lw_scope *s, int count,
                                            lw_optimizer *const *optimizers);

/* How many arrays the state of `count` parameters has. The first is the number of steps taken, an
 * int64 scalar, and the others are the moments. */
LW_API int lw_optimizer_state_count(lw_scope *s, const lw_optimizer *optimizer, int count);
/* Fills `state`, which has room for that many. */
LW_API void lw_optimizer_init(lw_scope *s, const lw_optimizer *optimizer, int count,
                              lw_array *const *parameters, lw_array **state);

/* Set `size` to the size of this struct. Both scalars may be traced, or NULL. */
typedef struct {
    size_t size;
    lw_array *gradient_scale; /* multiplies every gradient, once that is in full precision */
    lw_array *skip;           /* a bool: where true, the parameters and all the state stay */
} lw_step_options;

/* Replaces the items of `parameters` and `state` by new arrays of the same dtypes and shapes. The
 * old arrays do not change, unless this is inside a jitted function to which they are donated.
 * After an error both lists are as they were. */
LW_API void lw_optimizer_step(lw_scope *s, lw_optimizer *optimizer, int count,
                              lw_array **parameters, const lw_gradient *gradients, lw_array **state,
                              const lw_step_options *options);

/* Each of these returns a bool scalar: whether all that it read and wrote is finite. Factors are
 * real scalars, and results have the dtypes of `x`. They may be written over either list. */

LW_API lw_array *lw_multi_tensor_scale(lw_scope *s, int count, const lw_gradient *x,
                                       lw_array *factor, lw_gradient *results);
/* a x + b y, in the wider of their dtypes. It is row-sparse where both are. */
LW_API lw_array *lw_multi_tensor_axpby(lw_scope *s, int count, lw_array *a, const lw_gradient *x,
                                       lw_array *b, const lw_gradient *y, lw_gradient *results);
/* The norm of all the elements together, in float32 unless some are wider. */
LW_API lw_array *lw_multi_tensor_l2norm(lw_scope *s, int count, const lw_gradient *x,
                                        lw_array **norm);

#endif
