/* How f(W + M) changes with M, for a real diagonal matrix W (Daleckii and Krein):
 *
 *     f(W + M)[i][j] = f(W)[i][j] + f[i, j] M[i][j] + sum over k of f[i, k, j] M[i][k] M[k][j] +
 * ...
 *
 * The brackets are divided differences of f at those entries of W. */
#ifndef LANEWISE_LINALG_DIVIDED_DIFFERENCES_H
#define LANEWISE_LINALG_DIVIDED_DIFFERENCES_H

#include "graph/function.h"

/* `f` is a routine that acts on each element of a batch of matrices. The entries of W are `points`,
 * along the last axis. Each matrix here has an entry for each i and j. */
typedef struct {
    routine f;
    lw_array *points;
    lw_array *gaps;  /* point j less point i */
    lw_array *tied;  /* whether that is within rounding of zero */
    lw_array *noise; /* what rounding can add to the difference of f at the two */
    lw_array *first; /* f[i, j] */
} differences;

differences first_differences(lw_scope *s, routine f, lw_array *points);

/* The change in the term of second order, when M moves by dM. Where f has no finite second
 * derivative it is NaN, unless M is zero. */
lw_array *second_order_change(lw_scope *s, differences d, lw_array *m, lw_array *dm);

#endif
