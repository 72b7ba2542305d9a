/* Reductions over `axis_count` axes, or over every axis when that is LW_ALL_AXES. With `keepdims`
 * the reduced axes stay, with size 1. */
#ifndef LANEWISE_REDUCTIONS_H
#define LANEWISE_REDUCTIONS_H

#include "manipulation.h"

/* Sums are pairwise. Booleans and narrow integers accumulate in 64 bits, half precision in
 * float32. */
LW_API lw_array *lw_sum(lw_scope *s, lw_array *x, int axis_count, const int *axes, bool keepdims);
LW_API lw_array *lw_prod(lw_scope *s, lw_array *x, int axis_count, const int *axes, bool keepdims);
LW_API lw_array *lw_mean(lw_scope *s, lw_array *x, int axis_count, const int *axes, bool keepdims);
/* NaN wins. Reducing an empty axis is an error. */
LW_API lw_array *lw_max(lw_scope *s, lw_array *x, int axis_count, const int *axes, bool keepdims);
LW_API lw_array *lw_min(lw_scope *s, lw_array *x, int axis_count, const int *axes, bool keepdims);
LW_API lw_array *lw_all(lw_scope *s, lw_array *x, int axis_count, const int *axes, bool keepdims);
LW_API lw_array *lw_any(lw_scope *s, lw_array *x, int axis_count, const int *axes, bool keepdims);
/* How many elements are not zero, as int64. */
LW_API lw_array *lw_count_nonzero(lw_scope *s, lw_array *x, int axis_count, const int *axes,
                                  bool keepdims);
/* The squared deviations are divided by their count less `correction`. */
LW_API lw_array *lw_var(lw_scope *s, lw_array *x, int axis_count, const int *axes, bool keepdims,
                        double correction);
LW_API lw_array *lw_std(lw_scope *s, lw_array *x, int axis_count, const int *axes, bool keepdims,
                        double correction);

#endif
