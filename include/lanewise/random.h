/* Random numbers without state. A key is a uint64 scalar, and a draw is a pure function of its key
 * and of each element's row-major position. To draw again, derive another key.
 *
 * Parameters broadcast to the shape of the draw. Invalid values are an error, unless a transform is
 * tracing them. */
#ifndef LANEWISE_RANDOM_H
#define LANEWISE_RANDOM_H

#include "array.h"

/* The key for an integer scalar. */
LW_API lw_array *lw_random_key(lw_scope *s, lw_array *seed);
/* A vector of `count` new keys. */
LW_API lw_array *lw_random_split(lw_scope *s, lw_array *key, lw_dim count);
/* A new key for each integer of `data`, such as the number of a step. */
LW_API lw_array *lw_random_fold_in(lw_scope *s, lw_array *key, lw_array *data);

/* Real floats with low <= x < high, also after rounding. Where the dtype has no such number, the
 * first that is at least `low`. */
LW_API lw_array *lw_random_uniform(lw_scope *s, lw_array *key, lw_dtype dtype, int rank,
                                   const lw_dim *shape, lw_array *low, lw_array *high);
/* Mean 0 and variance 1, which for a complex dtype is 1/2 in each part. */
LW_API lw_array *lw_random_normal(lw_scope *s, lw_array *key, lw_dtype dtype, int rank,
                                  const lw_dim *shape);
/* Integers with low <= x < high. A NULL `high` lies just past the largest of the dtype. */
LW_API lw_array *lw_random_randint(lw_scope *s, lw_array *key, lw_dtype dtype, int rank,
                                   const lw_dim *shape, lw_array *low, lw_array *high);
/* 1 with that probability, and otherwise 0. */
LW_API lw_array *lw_random_bernoulli(lw_scope *s, lw_array *key, lw_dtype dtype, int rank,
                                     const lw_dim *shape, lw_array *probability);
/* x shuffled along an axis. An integer scalar n stands for 0, 1, ..., n - 1. */
LW_API lw_array *lw_random_permutation(lw_scope *s, lw_array *key, lw_array *x, int axis);

#endif
