/* The inside of an optimizer: a rule with its settings, or a partition among others. */
#ifndef LANEWISE_TRAIN_OPTIMIZER_H
#define LANEWISE_TRAIN_OPTIMIZER_H

#include "compile/program.h"
#include "lanewise/optim.h"

/* After the step count, a state has each kind in turn, for each parameter that has it. The kinds
 * are in the order of their names, so that a dictionary of them flattens to the same list. */
typedef enum {
    MOMENT_LINEAR,
    MOMENT_MEAN,
    MOMENT_MEAN_SQUARE,
    MOMENT_MOMENTUM,
    MOMENT_ROW_COUNT, /* these three have one number for each row */
    MOMENT_ROW_LAST_STEP,
    MOMENT_ROW_SUM,
    MOMENT_SUM,
    MOMENT_KINDS
} moment_kind;

extern const char *const moment_names[MOMENT_KINDS];

typedef struct {
    bool has_moment[MOMENT_KINDS];
    double weight_decay; /* this much of the weights is added to the gradient */
    double initial_sum;
    union {
        lw_sgd_options sgd;
        lw_adam_options adam;
        lw_rmsprop_options rmsprop;
        lw_adagrad_options adagrad;
        lw_ftrl_options ftrl;
    };
} rule_settings;

/* The scalars of a step, which are worked out once for all parameters. Only the rate is always
 * there, and a rule may fold more into it. */
typedef struct {
    lw_array *rate, *eps, *gain;
    lw_array *skip;
} step_factors;

/* A parameter, or the rows of it that a sparse gradient touches, in the dtype of the arithmetic. */
typedef struct {
    lw_array *weights, *gradient, *moments[MOMENT_KINDS];
    lw_array *step;
    step_factors factors;
} update;

typedef struct {
    const char *name;
    /* `t` is a float that counts this step too. May be NULL. */
    void (*prepare)(lw_scope *s, const rule_settings *with, lw_array *t, step_factors *f);
    /* Replaces the weights and the moments. */
    void (*apply)(lw_scope *s, const rule_settings *with, update *u);
    bool takes_complex; /* otherwise the real and imaginary parts are two parameters */
} update_rule;

struct lw_optimizer {
    object header;
    const update_rule *rule; /* NULL in a partition */
    rule_settings settings;
    lw_function *rate;
    program_cache steps[2];  /* that leave their arguments alone, and that borrow them */
    int count;               /* of a partition's parameters */
    lw_optimizer *members[]; /* for each of those, one with a rule or NULL */
};

lw_optimizer *optimizer_new(lw_scope *s, const update_rule *rule, lw_function *rate,
                            rule_settings settings);
/* Whether the scope is good and it can serve that many parameters. */
bool optimizer_check(lw_scope *s, const char *operation, const lw_optimizer *optimizer, int count);

static inline const lw_optimizer *optimizer_for(const lw_optimizer *optimizer, int parameter) {
    return optimizer->rule ? optimizer : optimizer->members[parameter];
}

static inline bool keeps_moment(const lw_optimizer *optimizer, int parameter, moment_kind kind) {
    const lw_optimizer *own = optimizer_for(optimizer, parameter);
    return own && own->settings.has_moment[kind];
}

/* The dtype and the rank of a moment, whose shape is that many of the parameter's first axes. */
lw_dtype moment_dtype(moment_kind kind, const lw_array *parameter);
int moment_rank(moment_kind kind, const lw_array *parameter);

/* That they are arrays, and floating-point unless they are frozen. */
bool parameters_check(lw_scope *s, const char *operation, const lw_optimizer *optimizer, int count,
                      lw_array *const *parameters);

/* lw_optimizer_step. With `borrows`, the caller is the Python extension, and tables are updated as
 * compile/in_place.h describes. */
void optimizer_step(lw_scope *s, lw_optimizer *optimizer, int count, lw_array **parameters,
                    const lw_gradient *gradients, lw_array **state, const lw_step_options *options,
                    bool borrows);

#endif
