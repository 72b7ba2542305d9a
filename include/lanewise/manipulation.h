/* Rearranging and joining arrays. A negative axis counts from the end. Results share memory with
 * their operand where strides allow. */
#ifndef LANEWISE_MANIPULATION_H
#define LANEWISE_MANIPULATION_H

#include "array.h"

/* In place of a count of axes: all of them. */
#define LW_ALL_AXES (-1)

/* One size may be -1, for whatever keeps the number of elements. */
LW_API lw_array *lw_reshape(lw_scope *s, lw_array *x, int rank, const lw_dim *shape);
LW_API lw_array *lw_broadcast_to(lw_scope *s, lw_array *x, int rank, const lw_dim *shape);
/* Each of the arrays, broadcast to the shape that holds them all. */
LW_API void lw_broadcast_arrays(lw_scope *s, int count, lw_array *const *arrays,
                                lw_array **results);
/* Writes the shape that holds both, and returns its rank, which is the larger of theirs. */
LW_API int lw_broadcast_shapes(lw_scope *s, int a_rank, const lw_dim *a, int b_rank,
                               const lw_dim *b, lw_dim *result);
/* `axes` are the positions of the new axes in the result. */
LW_API lw_array *lw_expand_dims(lw_scope *s, lw_array *x, int axis_count, const int *axes);
/* With LW_ALL_AXES, removes every axis of size 1. */
LW_API lw_array *lw_squeeze(lw_scope *s, lw_array *x, int axis_count, const int *axes);

/* Axis i of the result is axis axes[i] of x. */
LW_API lw_array *lw_permute_dims(lw_scope *s, lw_array *x, int axis_count, const int *axes);
LW_API lw_array *lw_moveaxis(lw_scope *s, lw_array *x, int axis_count, const int *sources,
                             const int *destinations);
LW_API lw_array *lw_matrix_transpose(lw_scope *s, lw_array *x);
LW_API lw_array *lw_flip(lw_scope *s, lw_array *x, int axis_count, const int *axes);

/* Join along an existing axis, or along a new one. */
LW_API lw_array *lw_concat(lw_scope *s, int count, lw_array *const *arrays, int axis);
LW_API lw_array *lw_stack(lw_scope *s, int count, lw_array *const *arrays, int axis);
/* The inverse of lw_stack. `count` must be the size of the axis. */
LW_API void lw_unstack(lw_scope *s, lw_array *x, int axis, int64_t count, lw_array **results);

/* `x` repeated whole along each of its last `count` axes. If it has fewer, it gains leading ones.
 */
LW_API lw_array *lw_tile(lw_scope *s, lw_array *x, int count, const lw_dim *repetitions);
/* Elements move shifts[i] places up axis axes[i], and wrap around. With LW_ALL_AXES, they move
 * shifts[0] places in row-major order. */
LW_API lw_array *lw_roll(lw_scope *s, lw_array *x, int axis_count, const int *axes,
                         const lw_dim *shifts);
/* x[i + 1] - x[i] along an axis, `order` times over; for bools, whether the two differ. `before`
 * and `after`, unless NULL, are first joined to `x`, and a scalar there stands for one slice. */
LW_API lw_array *lw_diff(lw_scope *s, lw_array *x, int axis, int64_t order, lw_array *before,
                         lw_array *after);

#endif
