/* Complex Schur forms, and moving their eigenvalues. */
#ifndef LANEWISE_LINALG_TRIANGULAR_FORM_H
#define LANEWISE_LINALG_TRIANGULAR_FORM_H

#include "ops/ops.h"

/* a = z t z^H, with z unitary and t upper triangular. */
typedef struct {
    lw_array *t, *z;
} triangular_form;

/* For a real matrix, real eigenvalues are exactly real. The others come as exact conjugates, side
 * by side, the one with the positive imaginary part first. */
triangular_form triangular_form_of(lw_scope *s, lw_array *a, const lw_linalg_options *options);

lw_array *eigenvalues_of(lw_scope *s, triangular_form form);

/* Of one matrix: the form with the marked eigenvalues first. */
triangular_form bring_to_front(lw_scope *s, triangular_form form, lw_array *marks);

/* x[i + 1] and x[i - 1] along the last axis, which wraps around. */
static inline lw_array *successors(lw_scope *s, lw_array *x) {
    return lw_roll(s, x, 1, (int[]){-1}, (int64_t[]){-1});
}
static inline lw_array *predecessors(lw_scope *s, lw_array *x) {
    return lw_roll(s, x, 1, (int[]){-1}, (int64_t[]){1});
}

#endif
