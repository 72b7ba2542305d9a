/* Products of every element of one array with every element of another. */
#include "lanewise/extras.h"
#include "ops/ops.h"

lw_array *lw_outer(lw_scope *s, lw_array *x, lw_array *y) {
    if (!arrays_check(s, "outer", 2, (lw_array *[]){x, y})) return poison;
    lw_array *column = lw_reshape(s, x, 2, (lw_dim[]){shape_size(s, x->rank, x->shape), 1});
    return lw_multiply(s, column, lw_reshape(s, y, 1, &(lw_dim){shape_size(s, y->rank, y->shape)}));
}

/* Shapes are aligned at the right, as in broadcasting. */
static lw_dim size_from_right(const lw_array *x, int rank, int axis) {
    return axis < rank - x->rank ? 1 : x->shape[axis - (rank - x->rank)];
}

/* Each axis of the result is one of x and one of y, merged. Those of size 1 are left out of the
 * product, so that it has no more axes than it needs. */
lw_array *lw_kron(lw_scope *s, lw_array *x, lw_array *y) {
    lw_array *factors[] = {x, y};
    if (!arrays_check(s, "kron", 2, factors)) return poison;
    if (x->rank == 0 || y->rank == 0) return lw_multiply(s, x, y);
    int rank = x->rank > y->rank ? x->rank : y->rank, spread_rank = 0;
    lw_dim shape[LW_MAX_RANK], spread[2][2 * LW_MAX_RANK];
    for (int axis = 0; axis < rank; axis++) {
        shape[axis] = 1;
        for (int i = 0; i < 2; i++) {
            lw_dim size = size_from_right(factors[i], rank, axis);
            if (size == 1) continue;
            shape[axis] = dim_multiply(s, shape[axis], size);
            spread[i][spread_rank] = size;
            spread[!i][spread_rank++] = 1;
        }
    }
    for (int i = 0; i < 2; i++) factors[i] = lw_reshape(s, factors[i], spread_rank, spread[i]);
    return lw_reshape(s, lw_multiply(s, factors[0], factors[1]), rank, shape);
}
