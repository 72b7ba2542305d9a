/* The parts that the derivatives of the decompositions share. Vectors are columns, and values lie
 * along the last axis. docs/spectral-derivatives.md has the formulas. */
#ifndef LANEWISE_OPS_PERTURBATION_H
#define LANEWISE_OPS_PERTURBATION_H

#include "ops/ops.h"

/* x^H, and (x + x^H) / 2. */
lw_array *adjoint(lw_scope *s, lw_array *x);
lw_array *hermitian_part(lw_scope *s, lw_array *x);
/* The Hermitian matrix that a kernel makes of x, given an lw_triangle. This is linear. */
lw_array *hermitian_read(lw_scope *s, lw_array *x, int64_t triangle);

/* Values as a matrix of one row, or of one column. */
lw_array *as_row(lw_scope *s, lw_array *values);
lw_array *as_column(lw_scope *s, lw_array *values);

/* The diagonal of x^H y, at the cost of that alone. */
lw_array *column_products(lw_scope *s, lw_array *x, lw_array *y);

/* The epsilon of the numbers in x, which are of single or double precision. */
double spacing_at_one(const lw_array *x);

/* The row of each column's largest entry. None may be negative, and an empty column gives 0. */
lw_array *column_maxima(lw_scope *s, lw_array *x);
/* max |x| of each matrix, as a 1 x 1 matrix. That of an empty one is 0. */
lw_array *largest_modulus(lw_scope *s, lw_array *x);

/* 8 n eps max |values|, as a 1 x 1 matrix: values that are no further apart are tied. */
lw_array *tie_width(lw_scope *s, lw_array *values, lw_array *n);
/* r(x): 1 / x where |x| > width, and 0 elsewhere, with finite derivatives of every order. */
lw_array *reciprocal_beyond(lw_scope *s, lw_array *x, lw_array *width);
/* The matrix of r(values[j] - values[i]). */
lw_array *reciprocal_gaps(lw_scope *s, lw_array *values, lw_array *width);

/* The vectors, each times the number of modulus 1 that gives it the standard phase. */
lw_array *with_standard_phases(lw_scope *s, lw_array *v);
/* For complex vectors that have the standard phase: the row of imaginary numbers z for which
 * dv - v z keeps it. */
lw_array *phase_drift(lw_scope *s, lw_array *v, lw_array *dv);

/* For a unitary similarity a = q t q^H, whose basis moves by dq = q spin. */

/* q^H x q, and x y - y x. */
lw_array *in_basis(lw_scope *s, lw_array *x, lw_array *q);
lw_array *commutator(lw_scope *s, lw_array *x, lw_array *y);
/* x - x^H. */
lw_array *skew_from_lower(lw_scope *s, lw_array *x);
/* 8 n eps max |t|, as a 1 x 1 matrix: an entry of t that is no larger may be a zero in disguise. */
lw_array *rounding_width(lw_scope *s, lw_array *t);
/* Takes q drift from dq, where the drift is a row of imaginary numbers, and makes dt follow. */
void remove_drift(lw_scope *s, lw_array *t, lw_array *q, lw_array *drift, lw_array **dt,
                  lw_array **dq);

#endif
