/* The single-shift QR iteration, for complex Hessenberg matrices. */
#ifndef LANEWISE_KERNELS_LINALG_SINGLE_SHIFT_H
#define LANEWISE_KERNELS_LINALG_SINGLE_SHIFT_H

#include "kernels/linalg/deflation.h"

/* [cosine, sine; -conj(sine), cosine], which takes the vector it was made for to (radius, 0). */
typedef struct {
    lane cosine;
    complex_lane sine, radius;
} complex_rotation;

/* The rotation for an x and a y of any sizes, as long as y is not zero. */
static inline complex_rotation make_rotation_carefully(complex_lane x, complex_lane y) {
    complex_lane phase = complex_select(lane_is_zero(complex_size(x)), element_one(),
                                        complex_scale(x, complex_leveller(x)));
    phase = element_div(phase, lane_sqrt(complex_square(phase)));
    lane level = lane_min(complex_leveller(x), complex_leveller(y));
    x = complex_scale(x, level);
    y = complex_scale(y, level);
    lane length = lane_sqrt(lane_add(complex_square(x), complex_square(y)));
    complex_rotation g = {lane_div(lane_fma(x.im, phase.im, lane_mul(x.re, phase.re)), length),
                          complex_mul(phase, element_div(complex_conj(y), length)),
                          complex_scale(phase, lane_div(length, level))};
    return g;
}

/* With r the length of (x, y), the cosine is |x|^2 / |x| r and the sine is x conj(y) / |x| r, which
 * takes one square root. It is the identity where y is zero, and where `active` is false. */
static inline complex_rotation make_complex_rotation(lane_mask active, complex_lane x,
                                                     complex_lane y) {
    lane_mask turns = mask_and(active, lane_is_positive(complex_size(y)));
    complex_lane first = complex_select(turns, x, element_one());
    y = complex_select(turns, y, element_zero());
    lane square = complex_square(first), squares = element_add_square(y, square);
    lane product = lane_mul(square, squares), divisor = lane_sqrt(product);
    complex_lane direction = complex_scale(first, lane_reciprocal(divisor));
    complex_rotation g = {lane_div(square, divisor), complex_mul(direction, complex_conj(y)),
                          complex_scale(direction, squares)};

    lane_mask in_range = mask_and(lane_at_most(lane_of(REAL_SMALL), lane_min(square, product)),
                                  lane_is_finite(product));
    if (RARELY(mask_any(mask_not(in_range)))) {
        complex_rotation careful = make_rotation_carefully(first, y);
        g.cosine = lane_select(in_range, g.cosine, careful.cosine);
        g.sine = complex_select(in_range, g.sine, careful.sine);
        g.radius = complex_select(in_range, g.radius, careful.radius);
    }
    g.radius = complex_select(turns, g.radius, x);
    return g;
}

/* The first two rows of a, as (x, y), become (c x + s y, c y - conj(s) x). */
static inline void rotate_two_rows(matrix a, lane c, complex_lane s) {
    for (int j = 0; j < a.columns; j++) {
        element x = entry(a, 0, j), y = entry(a, 1, j);
        set_entry(a, 0, j, element_fma(s, y, element_scale(x, c)));
        set_entry(a, 1, j, element_fnma(element_conj(s), x, element_scale(y, c)));
    }
}

/* a <- a G^H, in columns k and k + 1. */
static inline void rotate_two_columns(matrix a, int k, complex_rotation g) {
    rotate_two_rows(transposed(corner(a, 0, k)), g.cosine, complex_conj(g.sine));
}

/* The square root of z that makes no obtuse angle with `direction`. */
static inline complex_lane root_along(complex_lane z, complex_lane direction) {
    lane major = lane_sqrt(lane_times(0.5f, lane_add(complex_abs(z), lane_abs(z.re))));
    lane minor = lane_div(z.im, lane_max(lane_times(2, major), lane_of(REAL_ROOT_TINY)));
    complex_lane root =
        complex_select(lane_is_negative(z.re), complex_of(minor, major), complex_of(major, minor));
    lane overlap = lane_fma(root.im, direction.im, lane_mul(root.re, direction.re));
    return complex_scale(root, lane_times_sign(lane_one(), overlap));
}

/* Wilkinson's shift: the eigenvalue of the last block that is nearer to d. With p = (a - d) / 2, it
 * is d - b c / z, where z is the larger root of z^2 - 2 p z = b c. */
static inline complex_lane nearer_eigenvalue(window_end end) {
    complex_lane p = complex_scale(complex_sub(end.a, end.d), lane_of(0.5f));
    complex_lane bc = complex_mul(end.b, end.c);
    complex_lane z = complex_add(p, root_along(complex_fma(p, p, bc), p));
    lane inverse = lane_reciprocal(lane_max(complex_square(z), lane_of(REAL_TINY)));
    return element_fnma(bc, complex_scale(complex_conj(z), inverse), end.d);
}

/* The rotation of step k. It brings in the shift, or else clears the bulge in column k - 1. */
static inline complex_rotation next_rotation(const lockstep *s, int k, complex_lane shift,
                                             matrix h) {
    sweep_step at = step_at(s, k);
    vector bulge = tail(column(h, k > 0 ? k - 1 : 0), k);
    element x = element_select(at.starts, element_sub(entry(h, k, k), shift), get(bulge, 0));
    element y = element_select(at.starts, entry(h, k + 1, k), get(bulge, 1));
    complex_rotation g = make_complex_rotation(at.active, x, y);
    set(bulge, 0, element_select(at.chases, g.radius, get(bulge, 0)));
    set(bulge, 1, element_select(at.chases, element_zero(), get(bulge, 1)));
    return g;
}

/* z is rotated one step late, while the next rotation waits for its square root. */
static inline void sweep_single_shift(const lockstep *s, complex_lane shift, matrix h, matrix z) {
    /* Eigenvalues alone depend on nothing outside the windows. */
    int top = z.rows ? 0 : s->first, right = z.rows ? h.columns - 1 : s->last;
    complex_rotation g = {lane_one(), element_zero(), element_zero()};
    for (int k = s->first; k < s->last; k++) {
        complex_rotation previous = g;
        g = next_rotation(s, k, shift, h);
        if (k > s->first) rotate_two_columns(z, k - 1, previous);
        int bottom = k + 2 < s->last ? k + 2 : s->last;
        rotate_two_rows(block(h, k, k, 2, right - k + 1), g.cosine, g.sine);
        rotate_two_columns(block(h, top, 0, bottom - top + 1, h.columns), k, g);
    }
    rotate_two_columns(z, s->last - 1, g);
}

/* Makes h triangular by a unitary similarity, which also multiplies z. If z has no rows, only the
 * diagonal is right. Returns where it converged. */
static inline lane_mask iterate_single_shift(lane_problem problem, matrix h, matrix z,
                                             stop_signal *stop) {
    lockstep s = start_lockstep(problem, h.rows, largest_entry(parts_of(h)));
    while (true) {
        window_end end = scan_hessenberg(&s, h, 1);
        if (!next_sweep(&s, stop)) return has_converged(&s);
        complex_lane shift =
            push_aside(is_due(&s, EXCEPTIONAL_PERIOD), nearer_eigenvalue(end), end);
        sweep_single_shift(&s, shift, h, z);
    }
}

#endif
