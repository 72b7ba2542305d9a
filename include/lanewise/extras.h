/* Functions beyond the Array API standard, with NumPy's meanings. */
#ifndef LANEWISE_EXTRAS_H
#define LANEWISE_EXTRAS_H

#include "array.h"

/* A sum of products in Einstein's notation, such as "ij,jk->ik". Without "->", the result has the
 * axes of "..." and then the letters that appear once, in ASCII order. */
LW_API lw_array *lw_einsum(lw_scope *s, const char *subscripts, int count,
                           lw_array *const *operands);
/* The matrix of products of each element of x with each of y. Both are flattened. */
LW_API lw_array *lw_outer(lw_scope *s, lw_array *x, lw_array *y);
/* The Kronecker product: a copy of y for each element of x, scaled by it. */
LW_API lw_array *lw_kron(lw_scope *s, lw_array *x, lw_array *y);

/* Of a matrix, the diagonal that lies `offset` places above the main one. Of a vector, the square
 * matrix that has it there. */
LW_API lw_array *lw_diag(lw_scope *s, lw_array *x, lw_dim offset);
/* The sums of those diagonals, in the matrices that two axes span. */
LW_API lw_array *lw_trace(lw_scope *s, lw_array *x, lw_dim offset, int row_axis, int column_axis);

/* What surrounds a b c. */
typedef enum {
    LW_PAD_CONSTANT,  /* v v | a b c | v v */
    LW_PAD_EDGE,      /* a a | a b c | c c */
    LW_PAD_REFLECT,   /* c b | a b c | b a */
    LW_PAD_SYMMETRIC, /* b a | a b c | c b */
    LW_PAD_WRAP       /* b c | a b c | a b */
} lw_pad_mode;

/* Extends each axis i by before[i] and after[i] elements. `axis_count` must be the rank. `values`
 * is for LW_PAD_CONSTANT: NULL for zeros, or anything that broadcasts to a pair for each axis. */
LW_API lw_array *lw_pad(lw_scope *s, lw_array *x, int axis_count, const lw_dim *before,
                        const lw_dim *after, lw_pad_mode mode, lw_array *values);
/* Cuts an axis into `count` parts, at count - 1 `positions`, or evenly if that is NULL. */
LW_API void lw_split(lw_scope *s, lw_array *x, int axis, int count, const lw_dim *positions,
                     lw_array **parts);

/* The argument of each number, in radians from -pi to pi. */
LW_API lw_array *lw_angle(lw_scope *s, lw_array *x);
/* Replaces NaN and the infinities, in each part of a complex number. NULL stands for 0, and for the
 * largest and the lowest finite number of the dtype. */
LW_API lw_array *lw_nan_to_num(lw_scope *s, lw_array *x, lw_array *nan, lw_array *positive_infinity,
                               lw_array *negative_infinity);
/* One bool: whether x = y or |x - y| <= atol + rtol |y| < infinity, everywhere. */
LW_API lw_array *lw_allclose(lw_scope *s, lw_array *x, lw_array *y, double rtol, double atol,
                             bool equal_nan);

/* Polynomials have their coefficients on the last axis, highest power first. */
/* The one with leading coefficient 1 whose roots are on the last axis. */
LW_API lw_array *lw_poly(lw_scope *s, lw_array *roots);
/* Its value at x, which broadcasts with the coefficients' other axes. */
LW_API lw_array *lw_polyval(lw_scope *s, lw_array *coefficients, lw_array *x);

#endif
