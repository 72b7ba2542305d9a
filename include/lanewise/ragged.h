/* Ragged features: lists of different lengths, stored end to end beside a vector of those lengths.
 *
 * An index that is negative or too large is LW_ERROR_INDEX. A negative length, or lengths that do
 * not add up, are LW_ERROR_VALUE. Both give the position and the value, also when traced. */
#ifndef LANEWISE_RAGGED_H
#define LANEWISE_RAGGED_H

#include "array.h"

/* Row m of the result adds, in order, the rows of `table` that the m-th run of `indices` names.
 * `weights`, unless NULL, has a factor for each index. An empty run gives zeros, in the mean too.
 * A table in half precision gives float32. */
LW_API lw_array *lw_lengths_sum(lw_scope *s, lw_array *table, lw_array *indices, lw_array *lengths,
                                lw_array *weights);
LW_API lw_array *lw_lengths_mean(lw_scope *s, lw_array *table, lw_array *indices,
                                 lw_array *lengths);

/* Cuts an axis into `count` parts, one for each of `lengths`. With `scale` they are first stretched
 * by size / sum, which must be whole. Traced lengths give parts of symbolic sizes. */
LW_API void lw_split_by_lengths(lw_scope *s, lw_array *x, lw_array *lengths, int axis, bool scale,
                                int count, lw_array **parts);

/* `values` and `present` have a row for each example and a column for each feature, and `ids` names
 * the features. This returns the values that are present, in row-major order, and sets `keys` to
 * their ids and `lengths` to their number in each row. Further axes of `values` are kept. */
LW_API lw_array *lw_ragged_from_dense(lw_scope *s, lw_array *values, lw_array *present,
                                      lw_array *ids, lw_array **lengths, lw_array **keys);

/* Replaces two vectors that have an element for each row of a table. For each index in turn,
 * count = 1 + count 2^(-(step - last) / half_life), and then last = step. The counts become
 * float64, and the steps int64. `half_life` may be infinite. */
LW_API void lw_count_rows(lw_scope *s, lw_array **counts, lw_array **last_steps, lw_array *indices,
                          lw_array *step, double half_life);

#endif
