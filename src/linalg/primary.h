/* The values of the exponential, the logarithm and the square root, and of their derivatives.
 * primary.c makes primitives of them. */
#ifndef LANEWISE_LINALG_PRIMARY_H
#define LANEWISE_LINALG_PRIMARY_H

#include "ops/decomposition.h"

typedef enum { PRIMARY_EXP, PRIMARY_LOG, PRIMARY_SQRT } primary_function;

typedef struct {
    lw_array *status;
    lw_array *x; /* NaN where that is not OK */
} matrix_value;

/* f(a); or unless `direction` is NULL, the derivative of f at `a` along it. */
matrix_value evaluate_primary(lw_scope *s, primary_function f, lw_array *a, lw_array *direction,
                              decomposition_attributes iteration);

/* Whether that may be given traced matrices of size n. Otherwise its steps depend on their values.
 */
bool primary_is_traceable(primary_function f, lw_dim n);

/* The exponential as kernels/linalg/expm.h finds it, but in whole products, for large matrices. */
matrix_value exponential_by_products(lw_scope *s, lw_array *a, int64_t depth);

/* [a, b; 0, a], and the top right block of such a matrix. */
lw_array *block_triangular(lw_scope *s, lw_array *a, lw_array *b);
lw_array *top_right_block(lw_scope *s, lw_array *x, lw_dim n);

#endif
