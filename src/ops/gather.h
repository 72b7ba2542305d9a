/* Reading and writing a table at computed places.
 *
 * The core of a table is one axis for each array of indices, then the axes of a slice. Indices are
 * int64, and a negative one counts from the end. Any index is safe, since an item that does not
 * take a branch still runs it: out of range, a gather reads zeros and a scatter writes nothing. */
#ifndef LANEWISE_OPS_GATHER_H
#define LANEWISE_OPS_GATHER_H

#include "lanewise/searching.h"
#include "ops/ops.h"

typedef struct {
    int64_t index_count, slice_rank, list_rank;
} table_attributes;

extern const primitive scatter_set_primitive, scatter_add_primitive;

/* One slice for each item. All axes of the indices are batch axes. */
lw_array *gather(lw_scope *s, lw_array *table, int slice_rank, array_list indices);

/* table[indices], along the last axis. The axes before it broadcast. */
static inline lw_array *gather_elements(lw_scope *s, lw_array *table, lw_array *indices) {
    return gather(s, table, 0, (array_list){1, &indices});
}

/* lw_take_along_axis with no checks, for an axis that is counted from the front. */
lw_array *gather_along(lw_scope *s, lw_array *x, lw_array *indices, int axis);

typedef enum { SCATTER_SET, SCATTER_ADD } scatter_mode;

/* Each item's table, with a list of slices written or added in row-major order. The cores of the
 * indices broadcast to the shape `list`, and that of the updates to the list and a slice. */
lw_array *scatter(lw_scope *s, scatter_mode mode, lw_array *table, int slice_rank, dim_list list,
                  array_list indices, lw_array *updates);

/* A user's integers as int64, with an effect that fails unless `length` elements from each lie
 * within `size`. The axis is for the message. */
lw_array *checked_indices(lw_scope *s, const char *operation, lw_array *indices, int axis,
                          lw_dim size, lw_dim length);

/* Whether any of these 64-bit integers on the host is beyond [0, last], once `wrap` is added to the
 * negative ones. */
bool any_index_outside(lw_scope *s, const lw_array *indices, uint64_t wrap, uint64_t last);

/* For a result whose shape depends on `x`: whether its values are known. */
bool require_known(lw_scope *s, const char *operation, const lw_array *x, const char *remedy);

static inline lw_array *flattened(lw_scope *s, lw_array *x) {
    return lw_reshape(s, x, 1, (lw_dim[]){shape_size(s, x->rank, x->shape)});
}

#endif
