/* Factorisations, linear systems, least squares and norms. linalg.h has the rules that they follow.
 * Of the options they use the status, and lw_cholesky the triangle; those that are built on the SVD
 * pass the rest on to it.
 *
 * A right-hand side with one axis is a vector, and any other is a batch of matrices. A column that
 * is not finite spoils only itself. LW_LINALG_SINGULAR means a pivot that is exactly zero. */
#ifndef LANEWISE_LINEAR_SYSTEMS_H
#define LANEWISE_LINEAR_SYSTEMS_H

#include "linalg.h"

/* Which system is solved: a x = b, a^T x = b or a^H x = b. */
typedef enum { LW_UNTRANSPOSED, LW_TRANSPOSED, LW_ADJOINT } lw_transposition;

/* x for which a x = b. A matrix that many right-hand sides share is factored once. */
LW_API lw_array *lw_solve(lw_scope *s, lw_array *a, lw_array *b, const lw_linalg_options *options);
LW_API lw_array *lw_inv(lw_scope *s, lw_array *a, const lw_linalg_options *options);
/* Reads only LW_LOWER_TRIANGLE or LW_UPPER_TRIANGLE of `a`, and with `unit_diagonal` takes its
 * diagonal to be ones. */
LW_API lw_array *lw_solve_triangular(lw_scope *s, lw_array *a, lw_triangle triangle,
                                     bool unit_diagonal, lw_transposition transposition,
                                     lw_array *b, const lw_linalg_options *options);

/* L for which a = L L^H, or with `upper`, L^H. */
LW_API lw_array *lw_cholesky(lw_scope *s, lw_array *a, bool upper,
                             const lw_linalg_options *options);
/* Solves a x = b, given either of those factors. Its other triangle is not read. */
LW_API lw_array *lw_cho_solve(lw_scope *s, lw_array *factor, bool upper, lw_array *b,
                              const lw_linalg_options *options);

typedef struct {
    lw_array *lu;     /* U, and below the diagonal L, whose own diagonal is ones */
    lw_array *pivots; /* int32, from 0: step k exchanged rows k and pivots[k] */
} lw_lu_factors;

typedef struct {
    lw_array *p, *l, *u;
} lw_lu_result;

/* Elimination with partial pivoting, at any shape and rank. a = p l u, with a real p. */
LW_API lw_lu_result lw_lu(lw_scope *s, lw_array *a, const lw_linalg_options *options);
LW_API lw_lu_factors lw_lu_factor(lw_scope *s, lw_array *a, const lw_linalg_options *options);
/* Solves that system, given what lw_lu_factor made of a square matrix. */
LW_API lw_array *lw_lu_solve(lw_scope *s, lw_lu_factors factors, lw_transposition transposition,
                             lw_array *b, const lw_linalg_options *options);

typedef struct {
    lw_array *sign;      /* of modulus 1, or 0 for a singular matrix */
    lw_array *logabsdet; /* real */
} lw_slogdet_result;

LW_API lw_array *lw_det(lw_scope *s, lw_array *a, const lw_linalg_options *options);
LW_API lw_slogdet_result lw_slogdet(lw_scope *s, lw_array *a, const lw_linalg_options *options);

typedef enum {
    LW_QR_REDUCED,  /* q has no more columns than `a` */
    LW_QR_COMPLETE, /* q is square */
    LW_QR_R_ONLY    /* the r of LW_QR_REDUCED, and q is NULL */
} lw_qr_mode;

typedef struct {
    lw_array *q, *r;
} lw_qr_result;

/* a = q r, at any shape and rank. The diagonal of r is real, with the signs that LAPACK gives. */
LW_API lw_qr_result lw_qr(lw_scope *s, lw_array *a, lw_qr_mode mode,
                          const lw_linalg_options *options);

/* In the next three, a singular value of at most `rtol` times the largest counts as zero. It
 * broadcasts with the batch, and NULL stands for epsilon times the longer side. */

typedef struct {
    lw_array *x;         /* the shortest of those that minimise |b - a x| */
    lw_array *residuals; /* |b - a x|^2 for each column, at any shape and rank */
    lw_array *rank, *s;
} lw_lstsq_result;

LW_API lw_lstsq_result lw_lstsq(lw_scope *s, lw_array *a, lw_array *b, lw_array *rtol,
                                const lw_linalg_options *options);
LW_API lw_array *lw_pinv(lw_scope *s, lw_array *a, lw_array *rtol,
                         const lw_linalg_options *options);
/* int64, and 0 for a matrix that failed. */
LW_API lw_array *lw_matrix_rank(lw_scope *s, lw_array *a, lw_array *rtol,
                                const lw_linalg_options *options);

/* A negative power is one of the inverse. For any other, integers stay integers. */
LW_API lw_array *lw_matrix_power(lw_scope *s, lw_array *a, int64_t power,
                                 const lw_linalg_options *options);

/* (sum |x|^order)^(1 / order) over the axes, as for lw_sum. An order of INFINITY or -INFINITY gives
 * the largest or the smallest modulus, and 0 counts the elements that are not zero. Norms overflow
 * only if their value does, and are real, with the precision of `x`. */
LW_API lw_array *lw_vector_norm(lw_scope *s, lw_array *x, double order, int axis_count,
                                const int *axes, bool keepdims);

typedef enum {
    LW_NORM_FROBENIUS,
    LW_NORM_NUCLEAR,
    LW_NORM_LARGEST_SINGULAR_VALUE,
    LW_NORM_SMALLEST_SINGULAR_VALUE,
    LW_NORM_LARGEST_COLUMN_SUM, /* of moduli */
    LW_NORM_SMALLEST_COLUMN_SUM,
    LW_NORM_LARGEST_ROW_SUM,
    LW_NORM_SMALLEST_ROW_SUM
} lw_matrix_norm_kind;

/* Only a norm that needs singular values can fail. */
LW_API lw_array *lw_matrix_norm(lw_scope *s, lw_array *a, lw_matrix_norm_kind kind, bool keepdims,
                                const lw_linalg_options *options);

/* The cross products of vectors of three elements, along an axis of each. The others broadcast. */
LW_API lw_array *lw_cross(lw_scope *s, lw_array *x, lw_array *y, int axis);
/* The diagonal of each matrix that lies `offset` places above the main one. */
LW_API lw_array *lw_diagonal(lw_scope *s, lw_array *a, int64_t offset);

#endif
