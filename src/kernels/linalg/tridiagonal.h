/* Hermitian matrices: reduction to real tridiagonal form, and implicit QR with Wilkinson's
 * shift. */
#ifndef LANEWISE_KERNELS_LINALG_TRIDIAGONAL_H
#define LANEWISE_KERNELS_LINALG_TRIDIAGONAL_H

#include "kernels/linalg/lockstep.h"
#include "kernels/linalg/reflector.h"
#include "kernels/linalg/rotation.h"
#include "kernels/linalg/two_by_two.h"

/* y <- a x, for a Hermitian matrix given by its lower triangle. */
static inline void multiply_hermitian(vector y, matrix a, vector x) {
    for (int j = a.rows - 1; j >= 0; j--) {
        element xj = get(x, j), sum = element_scale(xj, element_real(entry(a, j, j)));
        for (int i = j + 1; i < a.rows; i++) {
            element aij = entry(a, i, j);
            sum = element_fma(element_conj(aij), get(x, i), sum);
            set(y, i, element_fma(aij, xj, get(y, i)));
        }
        set(y, j, sum);
    }
}

/* a <- H^H a H in the lower triangle. That is a - v w^H - w v^H, where w = tau a v - (|tau|^2 v^H a
 * v / 2) v. */
static inline void reflect_hermitian(matrix a, vector v, vector w) {
    if (is_identity_everywhere(v)) return;
    int n = a.rows;
    element tau = get(v, 0);
    set(v, 0, element_one());

    multiply_hermitian(w, a, v);
    element form = get(w, 0);
    for (int i = 1; i < n; i++) form = element_fma(element_conj(get(v, i)), get(w, i), form);
    lane excess = lane_mul(lane_times(0.5f, element_square(tau)), element_real(form));
    for (int i = 0; i < n; i++)
        set(w, i, element_sub_scaled(get(v, i), excess, element_mul(tau, get(w, i))));

    for (int j = 0; j < n; j++) {
        element vj = element_conj(get(v, j)), wj = element_conj(get(w, j));
        for (int i = j; i < n; i++) {
            element updated = element_fnma(get(v, i), wj, entry(a, i, j));
            set_entry(a, i, j, element_fnma(get(w, i), vj, updated));
        }
    }
    set(v, 0, tau);
}

/* a = Q T Q^H, where T has diagonal d and off-diagonal e. Reads the lower triangle, and leaves the
 * reflectors of Q below the diagonal. */
static inline void tridiagonalize(matrix a, vector d, vector e, vector spare, stop_signal *stop) {
    for (int k = 0; k < a.rows && !should_stop(stop); k++) {
        set_real(d, k, element_real(entry(a, k, k)));
        if (k + 1 == a.rows) break;
        vector reflector = tail(column(a, k), k + 1);
        set_real(e, k, make_reflector(reflector));
        reflect_hermitian(corner(a, k + 1, k + 1), reflector, spare);
    }
}

/* Zeroes what is negligible, finds the windows, and returns their shifts. */
static inline lane scan_tridiagonal(lockstep *s, vector d, vector e) {
    lane top = lane_zero(), side = lane_zero(), bottom = lane_zero();
    for (int k = 0; k < s->last; k++) {
        lane above = get_real(d, k), off_diagonal = get_real(e, k), below = get_real(d, k + 1);
        lane_mask coupled = couples(s, off_diagonal, above, below);
        set_real(e, k, lane_keep(coupled, off_diagonal));
        note_coupling(s, k, coupled, coupled);
        top = lane_select(coupled, above, top);
        side = lane_select(coupled, off_diagonal, side);
        bottom = lane_select(coupled, below, bottom);
    }
    return eigenvalues_2x2(top, side, side, bottom).bottom;
}

/* A rotation keeps the trace of its 2 x 2 block, so each step just moves an amount from d[k + 1] to
 * d[k]. That amount and the newest off-diagonal entry are carried to the next step in registers.
 * The vectors are rotated one step late, while the next rotation waits for its square root. */
static inline void sweep_tridiagonal(const lockstep *s, lane shift, vector d, vector e, matrix q) {
    rotation g = {lane_one(), lane_zero(), lane_zero()};
    lane moved = lane_zero(), carried = lane_zero();
    /* The shift of a 2 x 2 window is an eigenvalue, and all that its one step leaves is
     * rounding. */
    lane_mask solved = lane_equal(lane_add(s->now.low, lane_one()), s->now.high);

    for (int k = s->first; k < s->last; k++) {
        sweep_step at = step_at(s, k);
        lane above = lane_sub(get_real(d, k), moved), off_diagonal = get_real(e, k);
        lane bulge = lane_mul(g.sine, off_diagonal), side = lane_mul(g.cosine, off_diagonal);
        rotation previous = g;
        g = make_rotation(at.active, lane_select(at.starts, lane_sub(above, shift), carried),
                          lane_select(at.starts, off_diagonal, bulge));
        if (k > s->first) {
            set_real(e, k - 1, lane_select(at.chases, g.radius, carried));
            rotate_columns(q, k - 1, previous);
        }

        lane gap = lane_sub(get_real(d, k + 1), above);
        lane mixed = lane_fma(g.cosine, lane_add(side, side), lane_mul(g.sine, gap));
        moved = lane_mul(g.sine, mixed);
        carried = lane_fma(g.cosine, mixed, lane_neg(side));
        carried = lane_select(mask_and(solved, at.starts), lane_zero(), carried);
        set_real(d, k, lane_add(above, moved));
    }
    rotate_columns(q, s->last - 1, g);
    set_real(d, s->last, lane_sub(get_real(d, s->last), moved));
    set_real(e, s->last - 1, carried);
}

/* Leaves the eigenvalues in d, and multiplies q by the eigenvectors. Returns where it converged. */
static inline lane_mask diagonalize_tridiagonal(lane_problem problem, vector d, vector e, matrix q,
                                                stop_signal *stop) {
    lockstep s = start_banded_lockstep(problem, d, e);
    while (true) {
        lane shift = scan_tridiagonal(&s, d, e);
        if (!next_sweep(&s, stop)) return has_converged(&s);
        sweep_tridiagonal(&s, shift, d, e, q);
    }
}

#endif
