/* Sums of products over chosen axes. */
#ifndef LANEWISE_CONTRACTIONS_H
#define LANEWISE_CONTRACTIONS_H

#include "array.h"

/* Sums over axis a_axes[i] of `a` paired with axis b_axes[i] of `b`. NULL stands for the last axes
 * of `a`, or the first of `b`. The result has the other axes of `a`, then those of `b`. */
LW_API lw_array *lw_tensordot(lw_scope *s, lw_array *a, lw_array *b, int axis_count,
                              const int *a_axes, const int *b_axes);
/* The sum of conj(a) * b along an axis of each. The other axes broadcast. */
LW_API lw_array *lw_vecdot(lw_scope *s, lw_array *a, lw_array *b, int axis);

#endif
