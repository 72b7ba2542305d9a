/* Square linear systems, as rules and composites use them. The operands have one dtype, of single
 * or double precision, and right-hand sides are matrices. */
#ifndef LANEWISE_OPS_SOLVE_H
#define LANEWISE_OPS_SOLVE_H

#include "ops/ops.h"

typedef struct {
    lw_array *status; /* an lw_linalg_status for each system, which nothing has reported */
    lw_array *x;      /* NaN where that is not OK */
} solution;

/* The matrices x for which a x = b. */
solution solve_system(lw_scope *s, lw_array *a, lw_array *b);

/* The part of a matrix that a triangular solve reads. */
typedef struct {
    int64_t triangle;      /* LW_LOWER_TRIANGLE or LW_UPPER_TRIANGLE */
    int64_t unit_diagonal; /* whether ones stand in for the diagonal */
} triangular_form;

static const triangular_form lower_form = {LW_LOWER_TRIANGLE, false},
                             upper_form = {LW_UPPER_TRIANGLE, false},
                             unit_lower_form = {LW_LOWER_TRIANGLE, true};

static inline triangular_form transposed_form(triangular_form form) {
    form.triangle = form.triangle == LW_LOWER_TRIANGLE ? LW_UPPER_TRIANGLE : LW_LOWER_TRIANGLE;
    return form;
}

/* t^-1 b and b t^-1, where t is that part of `a`. */
solution solve_triangle(lw_scope *s, lw_array *a, triangular_form form, lw_array *b);
lw_array *divide_by_triangle(lw_scope *s, lw_array *b, lw_array *a, triangular_form form);
/* U^-1 L^-1 b for the two triangles of `a`, whose diagonal belongs to U if `unit_lower`, and else
 * to L. */
solution solve_triangles(lw_scope *s, lw_array *a, bool unit_lower, lw_array *b);

/* For rules: `a`, but ones on the diagonal and zeros elsewhere in the items that are not sound. */
lw_array *or_identity(lw_scope *s, lw_array *sound, lw_array *a);
/* Whether each matrix has no zero and no NaN on its diagonal. */
lw_array *has_regular_diagonal(lw_scope *s, lw_array *a);

static inline lw_array *first_rows(lw_scope *s, lw_array *a, lw_dim count) {
    return slice_axis(s, a, a->rank - 2, 0, count, 1);
}

static inline lw_array *first_columns(lw_scope *s, lw_array *a, lw_dim count) {
    return slice_axis(s, a, a->rank - 1, 0, count, 1);
}

#endif
