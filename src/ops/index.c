/* Python's x[...], as a series of views. */
#include "ops/ops.h"

/* Returns how many axes no item names. */
static int count_unnamed_axes(lw_scope *s, const lw_array *x, int count, const lw_index_item *items,
                              bool *has_ellipsis) {
    int named = 0;
    for (int i = 0; i < count; i++) {
        named += items[i].kind == LW_INDEX_POSITION || items[i].kind == LW_INDEX_SLICE;
        if (items[i].kind != LW_INDEX_ELLIPSIS) continue;
        if (*has_ellipsis) scope_fail(s, LW_ERROR_INDEX, "an index can have only one ellipsis");
        *has_ellipsis = true;
    }
    if (named > x->rank)
        scope_fail(s, LW_ERROR_INDEX, "too many indices: %d, for an array of shape %s", named,
                   array_shape_phrase(x).chars);
    return x->rank - named;
}

/* It goes from right to left, so that the axes still to come keep the numbers that the user knows.
 */
lw_array *lw_index(lw_scope *s, lw_array *x, int count, const lw_index_item *items) {
    if (count < 0 || (count > 0 && !items))
        scope_fail(s, LW_ERROR_VALUE, "index: no list of %d items was given", count);
    if (!array_check(s, "index", x)) return poison;
    bool has_ellipsis = false;
    int unnamed = count_unnamed_axes(s, x, count, items, &has_ellipsis);
    int axis = has_ellipsis ? x->rank : x->rank - unnamed;
    for (int i = count - 1; i >= 0 && scope_ok(s); i--) {
        lw_index_item item = items[i];
        switch (item.kind) {
        case LW_INDEX_POSITION: x = lw_select(s, x, --axis, item.start); break;
        case LW_INDEX_SLICE: x = lw_slice(s, x, --axis, item.start, item.stop, item.step); break;
        case LW_INDEX_NEW_AXIS: x = insert_axes(s, x, axis, 1); break;
        case LW_INDEX_ELLIPSIS: axis -= unnamed; break;
        default: scope_fail(s, LW_ERROR_VALUE, "index: %d is not a kind of item", (int)item.kind);
        }
    }
    return array_hold(s, x);
}
