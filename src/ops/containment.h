/* Keeping the NaN of a failed matrix inside its own derivative.
 *
 * A rule that used NaN factors would turn a zero cotangent into NaN, and no mask could then remove
 * a failed matrix from a gradient. So a rule works with `cleared` factors, and passes tangents
 * through `tainted` both on the way in and on the way out. In either mode, zero then stays exactly
 * zero, and anything else becomes NaN. */
#ifndef LANEWISE_OPS_CONTAINMENT_H
#define LANEWISE_OPS_CONTAINMENT_H

#include "ops/ops.h"

/* x y, but 0 where x is 0, whatever y is. */
lw_array *multiply_nonzero(lw_scope *s, lw_array *x, lw_array *y);

/* Whether each matrix has only finite entries. */
lw_array *all_finite(lw_scope *s, lw_array *x);

/* In these two, `sound` is a bool for each item, and the items have `core_rank` axes. */
/* x, but 0 in the items that are not sound. */
lw_array *cleared(lw_scope *s, lw_array *sound, int core_rank, lw_array *x);
/* The tangent, but NaN for whatever is not 0 in the items that are not sound. */
lw_array *tainted(lw_scope *s, lw_array *sound, int core_rank, lw_array *tangent);
/* Both passes at once, for matrices with entries that are constant by their form, and must show
 * the failure too. `cause` is the operand's tangent, which has the same shape. */
lw_array *tainted_throughout(lw_scope *s, lw_array *sound, lw_array *tangent, lw_array *cause);

#endif
