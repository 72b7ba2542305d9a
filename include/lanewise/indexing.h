/* Taking parts of arrays, with Python's rules: a negative position counts from the end, and the
 * ends of a slice are clamped. Any other index out of range is LW_ERROR_INDEX, also when traced. */
#ifndef LANEWISE_INDEXING_H
#define LANEWISE_INDEXING_H

#include "array.h"

/* An end of a slice that is left open, as in x[:3]. */
#define LW_OPEN_END INT64_MIN

/* x[..., start:stop:step, ...] along one axis. */
LW_API lw_array *lw_slice(lw_scope *s, lw_array *x, int axis, lw_dim start, lw_dim stop,
                          int64_t step);
/* x[..., position, ...]: the axis is dropped. */
LW_API lw_array *lw_select(lw_scope *s, lw_array *x, int axis, lw_dim position);

typedef enum {
    LW_INDEX_POSITION, /* uses start */
    LW_INDEX_SLICE,    /* uses start, stop and step */
    LW_INDEX_NEW_AXIS,
    LW_INDEX_ELLIPSIS,
    LW_INDEX_ARRAY /* uses array: integers for one axis, or a bool mask for as many as it has */
} lw_index_kind;

typedef struct {
    lw_index_kind kind;
    lw_dim start, stop;
    int64_t step; /* never 0 */
    lw_array *array;
} lw_index_item;

/* x[items[0], items[1], ...], by NumPy's rules. A mask must have known values. */
LW_API lw_array *lw_index(lw_scope *s, lw_array *x, int count, const lw_index_item *items);
/* A copy of x in which that part is replaced by `value`, broadcast and converted to fit. Where an
 * index repeats, the last wins. A lone mask may be traced if `value` is the same for each place. */
LW_API lw_array *lw_index_set(lw_scope *s, lw_array *x, int count, const lw_index_item *items,
                              lw_array *value);
/* The same, adding. Where an index repeats, every value is added, in row-major order. */
LW_API lw_array *lw_index_add(lw_scope *s, lw_array *x, int count, const lw_index_item *items,
                              lw_array *value);

/* x[..., indices, ...]: the axis is replaced by those of the integers. */
LW_API lw_array *lw_take(lw_scope *s, lw_array *x, lw_array *indices, int axis);
/* One element for each index. The two have the same rank, and broadcast on the other axes. */
LW_API lw_array *lw_take_along_axis(lw_scope *s, lw_array *x, lw_array *indices, int axis);
/* The block of shape `sizes` at `starts`, which are integer scalars and may be traced. There is one
 * of each for every axis. */
LW_API lw_array *lw_dynamic_slice(lw_scope *s, lw_array *x, int count, lw_array *const *starts,
                                  const lw_dim *sizes);
/* Each element along the axis, as many times as `repeats` says: one known count, or one for each.
 */
LW_API lw_array *lw_repeat(lw_scope *s, lw_array *x, lw_array *repeats, int axis);

#endif
