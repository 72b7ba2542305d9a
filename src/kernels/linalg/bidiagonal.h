/* Tall matrices: reduction to real upper bidiagonal form, and the implicit QR iteration of Golub
 * and Kahan, with the zero-shift sweep of Demmel and Kahan for nearly singular windows. */
#ifndef LANEWISE_KERNELS_LINALG_BIDIAGONAL_H
#define LANEWISE_KERNELS_LINALG_BIDIAGONAL_H

#include "kernels/linalg/lockstep.h"
#include "kernels/linalg/reflector.h"
#include "kernels/linalg/rotation.h"
#include "kernels/linalg/two_by_two.h"

static inline void conjugate_vector(vector x) {
    if (ELEMENT_PARTS == 1) return;
    for (int i = 0; i < x.length; i++) set(x, i, element_conj(get(x, i)));
}

/* a = Q B P^H, where B has diagonal d and superdiagonal e. Leaves the reflectors of Q on and below
 * the diagonal, and those of P in the rows above it. */
static inline void bidiagonalize(matrix a, vector d, vector e, stop_signal *stop) {
    for (int k = 0; k < a.columns && !should_stop(stop); k++) {
        vector left = tail(column(a, k), k);
        set_real(d, k, make_reflector(left));
        if (k + 1 == a.columns) break;
        reflect_from_left(left, corner(a, k, k + 1));

        vector right = tail(row(a, k), k + 1);
        conjugate_vector(right);
        set_real(e, k, make_reflector(right));
        reflect_from_right(corner(a, k + 1, k + 1), right);
    }
}

typedef struct {
    lane value;
    lane_mask is_zero;
} bidiagonal_shift;

/* Zeroes what is negligible, finds the windows, and returns their shifts. A shift cannot get past a
 * hollow, a diagonal entry that is as good as zero beside its neighbour in e. But a sweep without a
 * shift takes a hollow to the bottom, and splits it off. */
static inline bidiagonal_shift scan_bidiagonal(lockstep *s, vector d, vector e) {
    lane top = lane_zero(), side = lane_one(), bottom = lane_zero();
    lane last_hollow = lane_of(-1);
    for (int k = 0; k < s->last; k++) {
        lane above = get_real(d, k), off_diagonal = get_real(e, k), below = get_real(d, k + 1);
        lane_mask coupled = couples(s, off_diagonal, above, below);
        off_diagonal = lane_keep(coupled, off_diagonal);
        set_real(e, k, off_diagonal);
        note_coupling(s, k, coupled, coupled);
        top = lane_select(coupled, above, top);
        side = lane_select(coupled, off_diagonal, side);
        bottom = lane_select(coupled, below, bottom);

        lane_mask hollow = lane_less(lane_min(lane_abs(above), lane_abs(below)),
                                     lane_times(REAL_EPSILON, lane_abs(off_diagonal)));
        last_hollow = lane_select(hollow, lane_of_int(k), last_hollow);
    }
    bidiagonal_shift shift = {bottom_singular_value_2x2(top, side, bottom),
                              lane_at_most(s->found.low, last_hollow)};
    return shift;
}

/* Each step rotates two columns, which makes a bulge below the diagonal, and then two rows, which
 * makes one above the superdiagonal. (x, y) is the part of a row that the next step rotates into x.
 *
 * With no shift, that part is parallel to the row below it, so the rotation also zeroes e[k].
 * Saying so leaves no subtraction in the sweep, and small singular values keep their relative
 * accuracy. The row (x, y) is then carried without its factor `weight`, which may be zero.
 *
 * The vectors are rotated late, while the next rotation waits for its square root. */
static inline void sweep_bidiagonal(const lockstep *s, bidiagonal_shift shift, vector d, vector e,
                                    matrix u, matrix v) {
    rotation left = {lane_one(), lane_zero(), lane_zero()};
    lane above = get_real(d, s->first), x = lane_zero();
    lane weight = lane_one(), share = lane_zero();

    for (int k = s->first; k < s->last; k++) {
        sweep_step at = step_at(s, k);
        lane finished = lane_mul(weight, x), y = lane_mul(share, get_real(e, k));
        lane side = lane_mul(left.cosine, get_real(e, k)), below = get_real(d, k + 1);
        if (mask_any(at.starts)) {
            /* The first column of B^T B - shift^2, over |d| + shift. */
            lane ratio = lane_div(above, lane_add(lane_abs(above), shift.value));
            lane shifted = lane_sub(lane_abs(above), shift.value);
            x = lane_select(at.starts, lane_select(shift.is_zero, above, shifted), x);
            y = lane_select(at.starts, lane_select(shift.is_zero, side, lane_mul(ratio, side)), y);
        }
        lane_mask unshifted = mask_and(at.active, shift.is_zero);

        rotation right = make_rotation(at.active, x, y);
        if (k > s->first) {
            set_real(e, k - 1, lane_select(at.chases, lane_mul(weight, right.radius), finished));
            rotate_columns(u, k - 1, left);
        }
        lane pivot = lane_fma(right.sine, side, lane_mul(right.cosine, above));
        side = lane_fnma(right.sine, above, lane_mul(right.cosine, side));
        side = lane_select(unshifted, lane_zero(), side);
        lane bulge = lane_mul(right.sine, below);
        below = lane_mul(right.cosine, below);

        left = make_rotation(at.active, pivot, bulge);
        rotate_columns(v, k, right);
        set_real(d, k, lane_select(at.active, left.radius, pivot));
        share = lane_select(unshifted, lane_one(), left.sine);
        weight = lane_select(unshifted, left.sine, lane_one());
        x = lane_fma(share, below, lane_mul(left.cosine, side));
        above = lane_fnma(left.sine, side, lane_mul(left.cosine, below));
    }
    rotate_columns(u, s->last - 1, left);
    set_real(d, s->last, above);
    set_real(e, s->last - 1, lane_mul(weight, x));
}

/* Leaves the singular values in d, with any signs, and multiplies u and v by the singular vectors.
 * Returns where it converged. */
static inline lane_mask diagonalize_bidiagonal(lane_problem problem, vector d, vector e, matrix u,
                                               matrix v, stop_signal *stop) {
    lockstep s = start_banded_lockstep(problem, d, e);
    while (true) {
        bidiagonal_shift shift = scan_bidiagonal(&s, d, e);
        if (!next_sweep(&s, stop)) return has_converged(&s);
        sweep_bidiagonal(&s, shift, d, e, u, v);
    }
}

#endif
