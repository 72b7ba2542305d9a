/* One eigenvalue of a few rows of a real Hessenberg matrix, by Newton's method. It is slow, but it
 * does not share the blind spots of the QR iteration. */
#ifndef LANEWISE_KERNELS_LINALG_HYMAN_H
#define LANEWISE_KERNELS_LINALG_HYMAN_H

#include "kernels/lanes/complex_lane.h"
#include "kernels/linalg/lockstep.h"

/* Far from a cluster of eigenvalues, a step gains one binary digit at most. */
enum { NEWTON_STEPS = 64 };

/* The lanes of scratch that each row of the matrix needs. */
enum { HYMAN_PARTS = 4 };

/* The sum of h[i][j] x[j] over j >= i, less z x[i]. */
static inline complex_lane shifted_row_sum(matrix h, int i, complex_lane z, complex_vector x) {
    complex_lane sum = complex_mul(complex_of(lane_neg(z.re), lane_neg(z.im)), get_complex(x, i));
    for (int j = i; j < h.columns; j++)
        sum = complex_add_scaled(get_complex(x, j), real_entry(h, i, j), sum);
    return sum;
}

/* f(z) / f'(z), where f is the characteristic polynomial of the window. By Hyman's method: with
 * x[high] = 1, the rows of (H - z) x = 0 give x from the bottom up, and what the top row leaves
 * over is a multiple of f(z). */
static inline complex_lane newton_step(matrix h, window rows, complex_lane z, matrix room) {
    complex_vector x = complex_vector_of(row(room, 0), row(room, 1));
    complex_vector dx = complex_vector_of(row(room, 2), row(room, 3));
    complex_lane zero = complex_of(lane_zero(), lane_zero());
    complex_lane value = zero, slope = zero, next = zero, next_slope = zero;

    for (int i = h.rows - 1; i >= 0; i--) {
        lane here = lane_of_int(i);
        lane_mask is_bottom = lane_equal(here, rows.high), is_top = lane_equal(here, rows.low);
        lane_mask inside = mask_and(lane_at_most(rows.low, here), lane_at_most(here, rows.high));
        set_complex(x, i, complex_select(is_bottom, complex_of(lane_one(), lane_zero()), next));
        set_complex(dx, i, next_slope);
        if (!mask_any(inside)) continue;

        complex_lane sum = shifted_row_sum(h, i, z, x);
        complex_lane sum_slope = complex_sub(shifted_row_sum(h, i, z, dx), get_complex(x, i));
        value = complex_select(is_top, sum, value);
        slope = complex_select(is_top, sum_slope, slope);
        if (i == 0) break;
        lane factor = lane_div(lane_of(-1), real_entry(h, i, i - 1));
        next = complex_select(mask_but(inside, is_top), complex_scale(sum, factor), zero);
        next_slope =
            complex_select(mask_but(inside, is_top), complex_scale(sum_slope, factor), zero);
    }
    lane inverse = lane_reciprocal(complex_size(slope));
    return complex_mul(complex_scale(value, inverse),
                       complex_reciprocal(complex_scale(slope, inverse)));
}

/* Moves z toward an eigenvalue of the window. It stays put if a step would be as long as `reach`,
 * or is not a number. `room` has HYMAN_PARTS rows, and as many columns as h. */
static inline complex_lane refine_eigenvalue(matrix h, window rows, complex_lane z, lane reach,
                                             matrix room) {
    for (int k = 0; k < NEWTON_STEPS; k++) {
        complex_lane step = newton_step(h, rows, z, room);
        lane_mask is_sane = lane_less(lane_add(lane_abs(step.re), lane_abs(step.im)), reach);
        z = complex_select(is_sane, complex_sub(z, step), z);
    }
    return z;
}

#endif
