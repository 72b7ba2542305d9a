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

#endif
