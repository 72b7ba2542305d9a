/* Cutting an axis into parts of given lengths. */
#ifndef LANEWISE_OPS_SPLIT_H
#define LANEWISE_OPS_SPLIT_H

#include "ops/ops.h"

/* For lengths that are known to add up, along an axis that is counted from the front. */
void split_axis(lw_scope *s, lw_array *x, int axis, int count, const lw_dim *lengths,
                lw_array **parts);

/* For lengths that are not negative. It sets the last of them to what the others leave. */
void split_with_rest(lw_scope *s, lw_array *x, int axis, int count, lw_dim *lengths,
                     lw_array **parts);

#endif
