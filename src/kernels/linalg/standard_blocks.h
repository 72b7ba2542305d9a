/* The standard form of the 2 x 2 blocks of a real Schur form. */
#ifndef LANEWISE_KERNELS_LINALG_STANDARD_BLOCKS_H
#define LANEWISE_KERNELS_LINALG_STANDARD_BLOCKS_H

#include "kernels/linalg/rotation.h"
#include "kernels/linalg/two_by_two.h"

/* Rotates the block at row k, where there is one. If its eigenvalues are real it becomes
 * triangular. If not, it becomes [m, b; c, m] with b c < 0 and |b| >= |c|.
 *
 * A block is m I + [p, s; s, -p] + [0, d; -d, 0]. A rotation keeps m and d, and turns (p, s) by
 * twice its angle, so the second form is the one where that points along (0, d). */
static inline void standardize_block(matrix t, matrix z, int k) {
    lane a = real_entry(t, k, k), b = real_entry(t, k, k + 1);
    lane c = real_entry(t, k + 1, k), d = real_entry(t, k + 1, k + 1);
    lane_mask here = mask_not(lane_is_zero(c));
    if (!mask_any(here)) return;
    eigenvalue_pair pair = eigenvalues_2x2(a, b, c, d);
    lane_mask is_real = lane_is_zero(pair.imag);

    lane skew = lane_times(0.5f, lane_sub(b, c));
    lane along = lane_times_sign(lane_times(0.5f, lane_add(b, c)), skew);
    lane across = lane_times_sign(lane_times(0.5f, lane_sub(d, a)), skew);
    lane radius = lane_sqrt(lane_fma(along, along, lane_square(across)));
    lane longer = lane_add(radius, lane_abs(along));
    lane_mask backward = lane_is_negative(along);
    rotation g =
        make_rotation(here, lane_select(is_real, pair.lead, lane_select(backward, across, longer)),
                      lane_select(is_real, c, lane_select(backward, longer, across)));
    rotate_columns(transposed(corner(t, 0, k + 2)), k, g);
    rotate_columns(block(t, 0, 0, k, t.columns), k, g);
    rotate_columns(z, k, g);

    lane upper = lane_add(skew, lane_select(is_real, skew, lane_times_sign(radius, skew)));
    lane share = lane_min(lane_square(lane_div(pair.imag, upper)), lane_one());
    lane_mask stays = mask_but(here, is_real);
    set_real_entry(t, k, k, lane_select(here, pair.top, a));
    set_real_entry(t, k, k + 1, lane_select(here, upper, b));
    set_real_entry(t, k + 1, k, lane_keep(stays, lane_mul(lane_neg(share), upper)));
    set_real_entry(t, k + 1, k + 1, lane_select(here, pair.bottom, d));
}

#endif
