/* Training in mixed precision. docs/mixed-precision.md has the rules. */
#ifndef LANEWISE_AMP_H
#define LANEWISE_AMP_H

#include "optim.h"

/* `f` with its matrix products in `dtype`, which is LW_FLOAT16 or LW_BFLOAT16; its exponentials,
 * logarithms, powers, reductions and decompositions in float32; and the rest in the widest dtype of
 * the operands. LW_FLOAT32 keeps `f` in full precision within another autocast. */
LW_API lw_function *lw_autocast(lw_scope *s, lw_function *f, lw_dtype dtype);

/* Begin from LW_LOSS_SCALE_DEFAULTS, for which NULL stands. A scale whose minimum is its maximum is
 * fixed. */
typedef struct {
    size_t size;
    double initial, minimum, maximum;
    double growth_factor, backoff_factor;
    int64_t growth_interval; /* the good steps in a row after which it grows */
} lw_loss_scale;
#define LW_LOSS_SCALE_DEFAULTS                                                                     \
    { sizeof(lw_loss_scale), 65536, 1, 16777216, 2, 0.5, 2000 }

/* For a training loop of your own. */
typedef struct {
    lw_array *scale;  /* float32 */
    lw_array *streak; /* int64: good steps since it changed, or minus the bad ones at its floor */
} lw_loss_scale_state;

LW_API lw_loss_scale_state lw_loss_scale_init(lw_scope *s, const lw_loss_scale *rule);
/* After a step whose gradients were `finite`, a bool scalar, or not. It may be traced, and warns
 * when a scale at its floor still overflows. */
LW_API lw_loss_scale_state lw_loss_scale_update(lw_scope *s, const lw_loss_scale *rule,
                                                lw_loss_scale_state state, lw_array *finite);

typedef enum {
    LW_AMP_O0, /* float32 */
    LW_AMP_O1, /* float32 weights, and the loss under autocast */
    LW_AMP_O2, /* half weights and inputs, with float32 masters */
    LW_AMP_O3  /* half weights and inputs, without */
} lw_amp_level;

/* Begin from LW_TRAINER_DEFAULTS, for which NULL stands. */
typedef struct {
    size_t size;
    lw_amp_level level;
    lw_dtype dtype;
    const lw_loss_scale *loss_scale; /* NULL: the defaults for float16 in O1 and O2, else none */
    const bool *keep_float32;        /* for each parameter, or NULL */
    double clip_norm;                /* the largest norm of the unscaled gradient, or 0 */
    int64_t accumulate;              /* the batches to each update */
    int64_t distributed;             /* whether the ranks of dist.h train together */
} lw_trainer_options;
#define LW_TRAINER_DEFAULTS                                                                        \
    { sizeof(lw_trainer_options), LW_AMP_O1, LW_FLOAT16, NULL, NULL, 0, 1, false }

/* A trainer holds no state, and any thread may use it. It belongs to its scope, and lw_retain keeps
 * it longer. */
typedef struct lw_trainer lw_trainer;

/* `loss` takes the parameters, any model state and a batch. It gives a scalar, and then the next
 * model state. */
LW_API lw_trainer *lw_trainer_new(lw_scope *s, lw_function *loss, int parameter_count,
                                  lw_optimizer *optimizer, const lw_trainer_options *options);

/* The state is a list of arrays, to be saved and restored as a whole. These are its first places.
 */
enum {
    LW_TRAINER_LOSS_SCALE,
    LW_TRAINER_STREAK,
    LW_TRAINER_SKIPPED,   /* how many updates have been skipped */
    LW_TRAINER_PARAMETERS /* as the loss sees them; then the model state, then any masters */
};

LW_API int lw_trainer_state_count(const lw_trainer *trainer);
/* `initial` has the parameters and then the model state. `state` has room for that many arrays. */
LW_API void lw_trainer_init(lw_scope *s, const lw_trainer *trainer, lw_array *const *initial,
                            lw_array **state);
/* Returns the loss, and replaces the items of `state`, unless there is an error. It is compiled for
 * each shape of batch, and may be traced. */
LW_API lw_array *lw_trainer_step(lw_scope *s, const lw_trainer *trainer, lw_array **state,
                                 lw_array *const *batch);

#endif
