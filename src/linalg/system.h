/* Checking the operands of the public solvers, and bringing them to one form. */
#ifndef LANEWISE_LINALG_SYSTEM_H
#define LANEWISE_LINALG_SYSTEM_H

#include "lanewise/linear_systems.h"
#include "ops/ops.h"

/* Whether `a` has the two axes of a matrix, and whether those are equal too. */
bool matrix_check(lw_scope *s, const char *operation, const lw_array *a);
bool square_check(lw_scope *s, const char *operation, const lw_array *a);

/* `x` in the dtype that linear algebra on it works in. */
lw_array *in_working_dtype(lw_scope *s, const char *operation, lw_array *x);

typedef struct {
    lw_array *a, *b; /* in one working dtype, and both matrices */
    bool is_vector;  /* whether b was given as one */
} linear_system;

linear_system system_of(lw_scope *s, const char *operation, lw_array *a, lw_array *b);
/* Gives a solution the form that the right-hand side had. */
lw_array *system_result(lw_scope *s, linear_system system, lw_array *x);

#endif
