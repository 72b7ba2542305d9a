/* Strided views of a slot's rows, and the steps that stand in for whole-array ones within a tile. A
 * transpose, a slice or a broadcast is only a view, until some step needs its rows in order. */
#ifndef LANEWISE_REGION_SLOT_VIEW_H
#define LANEWISE_REGION_SLOT_VIEW_H

#include "region/region.h"

/* Its shape and strides live as long as the region. No axis is empty. */
typedef struct {
    slot *source;
    int64_t first_row;
    int rank;
    const int64_t *shape, *strides; /* in rows */
} slot_view;

/* Rows in order. */
slot_view view_of_slot(lw_scope *s, region *r, slot *source);
slot_view view_broadcast(lw_scope *s, region *r, slot_view v, int rank, const int64_t *shape);
bool view_is_in_order(slot_view v);

/* The rows of a view in order: a part of its source if they lie so, and else a copy. */
slot *region_read(lw_scope *s, region *r, slot_view v);
/* Always a copy. */
slot *region_copy(lw_scope *s, region *r, slot_view v);

/* Folds the last axes of a view, as many as `output` lacks, just as STEP_REDUCE would. */
void region_fold(lw_scope *s, region *r, scalar_op op, slot_view v, slot *output);
/* The parts broadcast to the output on its other axes. */
void region_join(lw_scope *s, region *r, int axis, int count, const slot_view *parts, slot *output);
/* Of two matrices, after any axes of size 1. */
void region_product(lw_scope *s, region *r, slot *const *factors, slot *output);

#endif
