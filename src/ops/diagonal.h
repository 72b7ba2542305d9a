/* Diagonals of matrices. */
#ifndef LANEWISE_OPS_DIAGONAL_H
#define LANEWISE_OPS_DIAGONAL_H

#include "ops/ops.h"

/* The diagonal at `offset` of the matrices that two different axes span, as a new last axis in
 * place of both. It shares the memory of `x`. */
lw_array *diagonal_of(lw_scope *s, lw_array *x, lw_dim offset, int row_axis, int column_axis);

#endif
