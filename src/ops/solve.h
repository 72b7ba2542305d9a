/* Square linear systems, by LU factorisation with partial pivoting. */
#ifndef LANEWISE_OPS_SOLVE_H
#define LANEWISE_OPS_SOLVE_H

#include "ops/ops.h"

typedef struct {
    lw_array *status; /* an lw_linalg_status for each system, which nothing has reported */
    lw_array *x;      /* NaN where that is not OK */
} solution;

/* The matrices x for which a x = b. The operands have one dtype, of single or double precision. */
solution solve_system(lw_scope *s, lw_array *a, lw_array *b);

#endif
