/* What reading x[...] and writing it share, and the changes in place that Python's objects make. */
#ifndef LANEWISE_OPS_INDEX_H
#define LANEWISE_OPS_INDEX_H

#include "ops/gather.h"

/* Each axis can be dropped by one item, and as many added by others. */
enum { MOST_INDEX_ITEMS = 2 * LW_MAX_RANK + 1 };

/* One of the views that positions, slices and new axes take in turn. */
typedef struct {
    lw_index_item item;
    lw_array *source;
    int axis;
} index_view;

/* An item that is an array. */
typedef struct {
    lw_array *array;
    int axis_of_source, axis_from_end; /* its first axis, in the indexed array and in the view */
} index_array;

typedef struct {
    lw_array *view; /* the last of the views, to which the arrays apply */
    int view_count, array_count;
    index_view views[MOST_INDEX_ITEMS]; /* both lists run from right to left */
    index_array arrays[MOST_INDEX_ITEMS];
    /* Whether no other item comes between those that are arrays or positions. The arrays' axes then
     * take their place in the result, and else they lead it. */
    bool is_adjacent;
} parsed_index;

bool index_parse(lw_scope *s, lw_array *x, int count, const lw_index_item *items,
                 parsed_index *index);

/* The arrays of an index, as checked operands for a gather or a scatter. */
typedef struct {
    lw_array *table; /* the view, with the indexed axes together after `batch_rank` others */
    int batch_rank, slice_rank, list_rank, count;
    lw_dim list[LW_MAX_RANK];
    lw_array *indices[LW_MAX_RANK];
    int view_axes[LW_MAX_RANK], table_axes[LW_MAX_RANK];
} lookup;

bool index_look_up(lw_scope *s, const parsed_index *index, lookup *found);

/* Changes in place. Each returns the new contents of an object that holds `x`. With `may_overwrite`
 * that can be `x` itself, changed; only cancellation can leave it half done. */

/* x[items] = value */
lw_array *assign_index(lw_scope *s, lw_array *x, bool may_overwrite, int count,
                       const lw_index_item *items, lw_array *value);

typedef lw_array *(*binary_function)(lw_scope *s, lw_array *x, lw_array *y);

/* x += y and its kin, where `f` is the operator and `symbol` is for messages. */
lw_array *assign_operation(lw_scope *s, const char *symbol, binary_function f, lw_array *x,
                           bool may_overwrite, lw_array *y);

#endif
