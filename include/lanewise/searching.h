/* Order along an axis: sorting, searching, sets and running totals. Positions are int64. */
#ifndef LANEWISE_SEARCHING_H
#define LANEWISE_SEARCHING_H

#include "array.h"

/* Sorting is stable, and puts NaN last in either direction. Complex numbers go by their real parts,
 * then by their imaginary parts. */
LW_API lw_array *lw_sort(lw_scope *s, lw_array *x, int axis, bool descending);
LW_API lw_array *lw_argsort(lw_scope *s, lw_array *x, int axis, bool descending);

/* The first position of what lw_max or lw_min gives, counted in row-major order over the axes. */
LW_API lw_array *lw_argmax(lw_scope *s, lw_array *x, int axis_count, const int *axes,
                           bool keepdims);
LW_API lw_array *lw_argmin(lw_scope *s, lw_array *x, int axis_count, const int *axes,
                           bool keepdims);

/* Where each value would go in an ascending list: before its equals, or with `right`, after. */
LW_API lw_array *lw_searchsorted(lw_scope *s, lw_array *sorted, lw_array *values, bool right);
/* Whether each element of `x` equals some element of `set`. */
LW_API lw_array *lw_isin(lw_scope *s, lw_array *x, lw_array *set);

/* The shapes of the next two results depend on the data, which must therefore be known. */

/* Where the elements that are not zero are, in row-major order: one list for each axis of `x`. */
LW_API void lw_nonzero(lw_scope *s, lw_array *x, lw_array **coordinates);
/* The different elements, sorted. Each NaN differs from every other. Those outputs that are not
 * NULL get each one's first flat position in `x`, the position in the result of each element of
 * `x`, and how often each occurs. */
LW_API lw_array *lw_unique(lw_scope *s, lw_array *x, lw_array **indices, lw_array **inverse,
                           lw_array **counts);

/* Running totals, taken in order, in the dtypes of lw_sum. `include_initial` puts 0 or 1 first. */
LW_API lw_array *lw_cumulative_sum(lw_scope *s, lw_array *x, int axis, bool include_initial);
LW_API lw_array *lw_cumulative_prod(lw_scope *s, lw_array *x, int axis, bool include_initial);

#endif
