/* The principal square root of an upper triangular matrix, and the branch cut that it shares with
 * the logarithm. */
#ifndef LANEWISE_KERNELS_LINALG_TRIANGULAR_ROOT_H
#define LANEWISE_KERNELS_LINALG_TRIANGULAR_ROOT_H

#include "kernels/linalg/matrix_algebra.h"

/* With a real part that is not negative. On the negative real axis it is a positive multiple of i.
 */
static inline element principal_root(element a) {
    complex_lane z = element_as_complex(a);
    lane larger =
        lane_sqrt(lane_fma(lane_of(0.5f), lane_abs(z.re), lane_times(0.5f, element_abs(a))));
    lane smaller = lane_keep(lane_is_positive(larger), lane_div(z.im, lane_times(2, larger)));
    complex_lane on_left = complex_of(lane_abs(smaller), lane_times_sign(larger, z.im));
    return element_of_complex(
        complex_select(lane_is_negative(z.re), on_left, complex_of(larger, smaller)));
}

/* What rounding in the Schur decomposition can have made of zero: 8 n eps times the largest entry
 * of the leading block. */
static inline lane schur_noise(matrix t, int n) {
    lane largest = lane_zero();
    for (int j = 0; j < n; j++)
        for (int i = 0; i <= j; i++) largest = lane_max(largest, element_size(entry(t, i, j)));
    return lane_times(8 * REAL_EPSILON * (real)n, largest);
}

/* Moves each eigenvalue that is on the negative real axis, but for rounding, to its upper side, so
 * that equal ones have equal roots. Returns where there is one. */
static inline lane_mask settle_branch_cut(matrix t, lane noise) {
    lane_mask any_on_cut = mask_none();
    for (int i = 0; i < t.rows; i++) {
        complex_lane w = element_as_complex(entry(t, i, i));
        lane width = lane_min(noise, lane_times(-0x1p-10f, w.re));
        lane_mask on_cut = mask_and(lane_is_negative(w.re), lane_at_most(lane_abs(w.im), width));
        w.im = lane_select(on_cut, lane_abs(w.im), w.im);
        set_entry(t, i, i, element_of_complex(w));
        any_on_cut = mask_or(any_on_cut, on_cut);
    }
    return any_on_cut;
}

/* The status of a problem for what it has on its diagonal. A real matrix, which is variant 1, has
 * no real principal value if it has a negative eigenvalue. */
static inline lane spectrum_status(lane_problem problem, lane_mask on_cut, lane_mask singular) {
    bool must_be_real = ELEMENT_PARTS == 1 ? true : problem.variant == 1;
    lane_mask not_real = must_be_real ? on_cut : mask_none();
    return status_where(singular, STATUS_SINGULAR,
                        status_where(not_real, STATUS_NOT_POSITIVE_DEFINITE, lane_zero()));
}

/* t <- sqrt(t) where `active`, by Bjorck and Hammarling's recurrence
 *
 *     (r[i][i] + r[j][j]) r[i][j] = t[i][j] - sum of r[i][k] r[k][j], for i < k < j.
 *
 * Nothing divides by a difference of eigenvalues, so defective matrices need no care. Two zero
 * eigenvalues give 0 / 0 in theory and noise over noise in practice. Within the diagonal blocks of
 * size `depth`, that quotient is taken as 0. Returns where no root exists, since a divisor is zero
 * and its dividend is not. */
static inline lane_mask take_square_root(matrix t, lane_mask active, int depth, lane noise,
                                         stop_signal *stop) {
    lane_mask impossible = mask_none();
    lane root_noise = lane_sqrt(noise);
    for (int j = 0; j < t.rows && !should_stop(stop); j++) {
        vector x = column(t, j);
        set(x, j, element_select(active, principal_root(get(x, j)), get(x, j)));
        for (int i = j - 1; i >= 0; i--) {
            element divisor = element_add(entry(t, i, i), get(x, j));
            lane top = element_size(get(x, i)), bottom = element_size(divisor);
            lane_mask is_noise = lane_at_most(top, i < depth && j >= depth ? lane_zero() : noise);
            is_noise = mask_and(is_noise, lane_at_most(lane_mul(root_noise, bottom), top));
            impossible = mask_or(impossible, mask_but(lane_is_zero(bottom), is_noise));
            element r = element_select(mask_but(active, is_noise),
                                       element_quotient(get(x, i), divisor), element_zero());
            set(x, i, element_select(active, r, get(x, i)));
            for (int k = 0; k < i; k++) set(x, k, element_fnma(entry(t, k, i), r, get(x, k)));
        }
    }
    return mask_and(active, impossible);
}

#endif
