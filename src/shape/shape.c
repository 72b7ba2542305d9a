#include "shape/shape.h"

#include <inttypes.h>

#include "base/scope.h"
#include "lanewise/manipulation.h"
#include "shape/expression.h"

lw_dim shape_size(lw_scope *s, int rank, const lw_dim *shape) {
    lw_dim size = 1;
    for (int i = 0; i < rank; i++) size = dim_multiply(s, size, shape[i]);
    return size;
}

bool rank_check(lw_scope *s, const char *operation, int64_t rank) {
    if (rank < 0 || rank > LW_MAX_RANK)
        scope_fail(s, LW_ERROR_VALUE, "%s: an array has 0 to %d axes, not %" PRId64, operation,
                   LW_MAX_RANK, rank);
    return scope_ok(s);
}

bool shape_check(lw_scope *s, const char *operation, int rank, const lw_dim *shape) {
    if (!rank_check(s, operation, rank)) return false;
    if (rank > 0 && !shape) {
        scope_fail(s, LW_ERROR_VALUE, "%s: the shape is NULL, but the rank is %d", operation, rank);
        return false;
    }
    for (int i = 0; i < rank; i++)
        if (shape[i] < 0 && (!expression_of(shape[i]) || dim_bounds(shape[i]).high < 0))
            scope_fail(s, LW_ERROR_VALUE, "%s: shape %s has a negative size", operation,
                       shape_phrase(rank, shape).chars);
    return scope_ok(s);
}

int axis_resolve(lw_scope *s, const char *operation, int axis, int rank) {
    if (axis >= -rank && axis < rank) return axis < 0 ? axis + rank : axis;
    scope_fail(s, LW_ERROR_VALUE, "%s: axis %d is out of range for an array with %d %s", operation,
               axis, rank, rank == 1 ? "axis" : "axes");
    return 0;
}

axis_set axes_resolve(lw_scope *s, const char *operation, int count, const int *axes, int rank) {
    if (count == LW_ALL_AXES) return rank == 0 ? 0 : ~(axis_set)0 >> (64 - rank);
    if (count < 0 || (count > 0 && !axes)) {
        scope_fail(s, LW_ERROR_VALUE, "%s: no list of %d axes was given", operation, count);
        return 0;
    }
    axis_set set = 0;
    for (int i = 0; i < count && scope_ok(s); i++) {
        int axis = axis_resolve(s, operation, axes[i], rank);
        if (axis_set_has(set, axis))
            scope_fail(s, LW_ERROR_VALUE, "%s: axis %d is given twice", operation, axis);
        set |= (axis_set)1 << axis;
    }
    return scope_ok(s) ? set : 0;
}
