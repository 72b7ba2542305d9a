/* Krylov decompositions of one operator A, in operations that can be traced. */
#ifndef LANEWISE_LINALG_ARNOLDI_H
#define LANEWISE_LINALG_ARNOLDI_H

#include "graph/function.h"

/* A basis[j] is the sum of h[i][j] basis[i], for j < length. Rows 0 to `length` of the basis are
 * orthonormal, and the rest of both arrays is zero. The shapes are those of the longest one, m, so
 * that it can be the state of a loop. */
typedef struct {
    lw_array *basis;  /* [m + 1][n] */
    lw_array *h;      /* [m + 1][m] */
    lw_array *length; /* an int64 scalar */
} krylov;

/* Of length 0, from the direction of `start` plus a random vector of length `noise`. Without that,
 * a symmetry that the start shared with the operator would hide eigenvalues. */
krylov krylov_begin(lw_scope *s, lw_array *start, double noise, lw_dim m);

/* Arnoldi's method, up to length m. Random vectors come from `seed`, an integer scalar. */
krylov krylov_extend(lw_scope *s, krylov k, routine matvec, lw_array *seed);

/* From length m, keeps the span of the first `length` columns of q. That must be invariant under
 * the square part of h. They are orthonormal, and the other columns are zero. */
krylov krylov_restrict(lw_scope *s, krylov k, lw_array *q, lw_array *length);

#endif
