/* Taking parts of arrays, with Python's rules: a negative position counts from the end, and the
 * ends of a slice are clamped. */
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
    LW_INDEX_ELLIPSIS
} lw_index_kind;

typedef struct {
    lw_index_kind kind;
    lw_dim start, stop;
    int64_t step;
} lw_index_item;

/* x[items[0], items[1], ...]. */
LW_API lw_array *lw_index(lw_scope *s, lw_array *x, int count, const lw_index_item *items);

#endif
