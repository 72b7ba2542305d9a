/* What the kernels of functions of matrices share.
 *
 * They compute derivatives too, since f([A, E; 0, A]) has the derivative of f(A) along E as its top
 * right block. That is linear in E only if E has no say in the steps taken, so they look at the
 * leading block of size problem.depth alone to choose those. */
#ifndef LANEWISE_KERNELS_LINALG_MATRIX_ALGEBRA_H
#define LANEWISE_KERNELS_LINALG_MATRIX_ALGEBRA_H

#include "kernels/linalg/elimination.h"
#include "kernels/linalg/transfer.h"

static inline void fill_zeros(matrix a) {
    for (int j = 0; j < a.columns; j++) clear(column(a, j));
}

/* An upper bound on the 1-norm, exact for a real matrix. It needs no square roots, since
 * |x + i y| <= max + (sqrt(2) - 1) min, which is at most 9% too large. */
static inline lane one_norm(matrix a) {
    lane norm = lane_zero();
    for (int j = 0; j < a.columns; j++) {
        lane sum = lane_zero();
        for (int i = 0; i < a.rows; i++) {
            complex_lane z = element_as_complex(entry(a, i, j));
            sum = lane_add(sum, complex_size(z));
            if (ELEMENT_PARTS == 2)
                sum = lane_fma(lane_of(0.4143f), lane_min(lane_abs(z.re), lane_abs(z.im)), sum);
        }
        norm = lane_max(norm, sum);
    }
    return norm;
}

/* Writes a status and a result. Input that was not finite comes first, then `cause` if that is not
 * STATUS_OK, and then overflow, which is NOT_FINITE too. */
static inline void store_function(argument status, element_argument output, matrix x,
                                  lane_mask finite, lane cause, stop_signal *stop) {
    if (should_stop(stop)) return;
    lane_mask solved = lane_is_zero(cause);
    finite = mask_but(finite, mask_but(solved, is_all_finite(x)));
    write_real(status, 0, lane_select(finite, cause, lane_of_int(STATUS_NOT_FINITE)));
    lane_mask sound = mask_and(finite, solved);
    element failed = element_of_complex(complex_of(lane_of(NAN), lane_of(NAN)));
    for (int i = 0; i < x.rows && !should_stop_at(i, stop); i++) {
        for (int j = 0; j < x.columns; j++) {
            element unsigned_zero = element_add(entry(x, i, j), element_zero());
            write_element(output, i * x.columns + j, element_select(sound, unsigned_zero, failed));
        }
    }
}

#endif
