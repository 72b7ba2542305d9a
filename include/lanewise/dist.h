/* Work over many processes, which are called ranks. A program that has not joined a job is rank 0
 * of 1, and then each collective is the identity.
 *
 * Every rank makes the same collective calls in the same order, from one thread at a time. Under a
 * derivative, the quantity differentiated is the sum of all ranks' losses. */
#ifndef LANEWISE_DIST_H
#define LANEWISE_DIST_H

#include "array.h"

/* After an error these give 0 and 1. */
LW_API int lw_dist_rank(lw_scope *s);
LW_API int lw_dist_size(lw_scope *s);

typedef enum { LW_DIST_SUM, LW_DIST_MEAN, LW_DIST_MIN, LW_DIST_MAX } lw_dist_reduction;

/* Combines the ranks' arrays, of one dtype and shape, element by element. */
LW_API lw_array *lw_dist_all_reduce(lw_scope *s, lw_array *x, lw_dist_reduction reduction);

/* Joins the ranks' arrays along an axis, in which their lengths may differ. */
LW_API lw_array *lw_dist_all_gather(lw_scope *s, lw_array *x, int axis);

/* The array that `root` gives. The others give one of the same dtype and shape. */
LW_API lw_array *lw_dist_broadcast(lw_scope *s, lw_array *x, int root);

/* The mean of each gradient over the ranks, weighted by a scalar such as the size of the rank's
 * batch; NULL stands for 1. `averages` may be `gradients`. */
LW_API void lw_dist_average_gradients(lw_scope *s, int count, lw_array *const *gradients,
                                      lw_array *weight, lw_array **averages);

#endif
