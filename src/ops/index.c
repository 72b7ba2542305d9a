/* Python's x[...]: a series of views, and then one gather for all the items that are arrays. */
#include "ops/index.h"

static bool is_mask(lw_index_item item) {
    return item.kind == LW_INDEX_ARRAY && item.array->dtype == LW_BOOL;
}

static int axes_named_by(lw_index_item item) {
    if (is_mask(item)) return item.array->rank;
    return item.kind != LW_INDEX_NEW_AXIS && item.kind != LW_INDEX_ELLIPSIS;
}

/* Returns how many axes no item names. */
static int survey(lw_scope *s, const lw_array *x, int count, const lw_index_item *items,
                  bool *has_ellipsis, bool *is_adjacent) {
    int named = 0, groups = 0;
    bool in_group = false;
    for (int i = 0; i < count; i++) {
        if (items[i].kind == LW_INDEX_ARRAY && !array_check(s, "index", items[i].array)) return 0;
        named += axes_named_by(items[i]);
        bool picks = items[i].kind == LW_INDEX_ARRAY || items[i].kind == LW_INDEX_POSITION;
        groups += picks && !in_group;
        in_group = picks;
        if (items[i].kind != LW_INDEX_ELLIPSIS) continue;
        if (*has_ellipsis) scope_fail(s, LW_ERROR_INDEX, "an index can have only one ellipsis");
        *has_ellipsis = true;
    }
    if (named > x->rank)
        scope_fail(s, LW_ERROR_INDEX, "too many indices: %d, for an array of shape %s", named,
                   array_shape_phrase(x).chars);
    *is_adjacent = groups <= 1;
    return x->rank - named;
}

static void add_view(lw_scope *s, parsed_index *index, lw_index_item item, int axis) {
    lw_array *x = index->view;
    index->views[index->view_count++] = (index_view){item, x, axis};
    switch (item.kind) {
    case LW_INDEX_POSITION: index->view = lw_select(s, x, axis, item.start); break;
    case LW_INDEX_SLICE:
        index->view = lw_slice(s, x, axis, item.start, item.stop, item.step);
        break;
    case LW_INDEX_NEW_AXIS: index->view = insert_axes(s, x, axis, 1); break;
    default: scope_fail(s, LW_ERROR_VALUE, "index: %d is not a kind of item", (int)item.kind);
    }
}

static void add_array(lw_scope *s, parsed_index *index, lw_index_item item, int axis) {
    lw_array *array = item.array;
    if (is_mask(item) && array->rank == 0) { /* it masks a new axis */
        add_view(s, index, (lw_index_item){LW_INDEX_NEW_AXIS}, axis);
        array = insert_axes(s, array, 0, 1);
    }
    const lw_array *x = index->view;
    /* As the standard asks, an empty axis of a mask matches any size. */
    for (int i = 0; is_mask(item) && i < array->rank && scope_ok(s); i++)
        if (array->shape[i] != 0 &&
            !require_of_index(s, "a mask", array->shape[i], DIM_EQUAL, x->shape[axis + i]))
            scope_fail(s, LW_ERROR_INDEX, "a mask of shape %s does not match axis %d, of size %s",
                       array_shape_phrase(array).chars, axis + i,
                       dim_phrase(x->shape[axis + i]).chars);
    index->arrays[index->array_count++] = (index_array){array, axis, x->rank - axis};
}

/* It goes from right to left, so that the axes still to come keep the numbers that the user knows.
 */
bool index_parse(lw_scope *s, lw_array *x, int count, const lw_index_item *items,
                 parsed_index *index) {
    if (count < 0 || (count > 0 && !items))
        scope_fail(s, LW_ERROR_VALUE, "index: no list of %d items was given", count);
    if (count > MOST_INDEX_ITEMS) scope_fail(s, LW_ERROR_INDEX, "too many indices: %d", count);
    if (!array_check(s, "index", x)) return false;
    index->view = x;
    index->view_count = index->array_count = 0;
    bool has_ellipsis = false;
    int unnamed = survey(s, x, count, items, &has_ellipsis, &index->is_adjacent);
    int axis = has_ellipsis ? x->rank : x->rank - unnamed;
    for (int i = count - 1; i >= 0 && scope_ok(s); i--) {
        axis -= axes_named_by(items[i]);
        if (items[i].kind == LW_INDEX_ELLIPSIS)
            axis -= unnamed;
        else if (items[i].kind == LW_INDEX_ARRAY)
            add_array(s, index, items[i], axis);
        else
            add_view(s, index, items[i], axis);
    }
    return scope_ok(s);
}

static void look_up_array(lw_scope *s, const lw_array *view, index_array item, lookup *found) {
    int axis = view->rank - item.axis_from_end, count = 1;
    lw_array **indices = found->indices + found->count;
    if (item.array->dtype != LW_BOOL) {
        *indices = checked_indices(s, "", item.array, item.axis_of_source, view->shape[axis], 1);
    } else if (require_known(s, "indexing with a mask", item.array,
                             "Use lw.where(mask, x, other), or x.at[mask].set(number)")) {
        count = item.array->rank;
        lw_nonzero(s, item.array, indices);
    }
    if (!scope_ok(s)) return;
    phrase before = {0};
    if (found->count > 0) before = shape_phrase(found->list_rank, found->list);
    if (!broadcast_into(s, "index", &found->list_rank, found->list, indices[0]->rank,
                        indices[0]->shape))
        scope_fail(s, LW_ERROR_INDEX, "arrays of indices with shapes %s and %s do not broadcast",
                   before.chars, array_shape_phrase(indices[0]).chars);
    for (int i = 0; i < count; i++) found->view_axes[found->count++] = axis + i;
}

bool index_look_up(lw_scope *s, const parsed_index *index, lookup *found) {
    found->count = found->list_rank = 0;
    for (int i = index->array_count - 1; i >= 0 && scope_ok(s); i--)
        look_up_array(s, index->view, index->arrays[i], found);
    if (!scope_ok(s)) return false;
    found->batch_rank = index->is_adjacent ? found->view_axes[0] : 0;
    found->slice_rank = index->view->rank - found->batch_rank - found->count;
    for (int i = 0; i < found->count; i++) found->table_axes[i] = found->batch_rank + i;
    found->table = lw_moveaxis(s, index->view, found->count, found->view_axes, found->table_axes);
    return rank_check(s, "index", found->batch_rank + found->list_rank + found->slice_rank);
}

lw_array *lw_index(lw_scope *s, lw_array *x, int count, const lw_index_item *items) {
    parsed_index index;
    lookup found;
    if (!index_parse(s, x, count, items, &index)) return poison;
    if (index.array_count == 0) return array_hold(s, index.view);
    if (!index_look_up(s, &index, &found)) return poison;
    lw_array *table = found.table;
    if (found.batch_rank > 0) table = insert_axes(s, table, found.batch_rank, found.list_rank);
    return gather(s, table, found.slice_rank, (array_list){found.count, found.indices});
}
