/* The values of the exponential, the logarithm and the square root, and of their derivatives. The
 * work depends on the values, so the arrays here are concrete. primary.c makes primitives of it. */
#ifndef LANEWISE_LINALG_PRIMARY_H
#define LANEWISE_LINALG_PRIMARY_H

#include "ops/decomposition.h"

typedef enum { PRIMARY_EXP, PRIMARY_LOG, PRIMARY_SQRT } primary_function;

/* Up to this size the exponential is always the lane kernel's. */
enum { SMALL_EXPONENTIAL = 16 };

typedef struct {
    lw_array *status;
    lw_array *x; /* NaN where that is not OK */
} matrix_value;

/* f(a); or unless `direction` is NULL, the derivative of f at `a` along it. */
matrix_value evaluate_primary(lw_scope *s, primary_function f, lw_array *a, lw_array *direction,
                              decomposition_attributes iteration);

/* The exponential as kernels/linalg/expm.h finds it, but in whole products, for large matrices. */
matrix_value exponential_by_products(lw_scope *s, lw_array *a, int64_t depth);

/* [a, b; 0, a], and the top right block of such a matrix. These two can be traced. */
lw_array *block_triangular(lw_scope *s, lw_array *a, lw_array *b);
lw_array *top_right_block(lw_scope *s, lw_array *x, lw_dim n);

#endif
