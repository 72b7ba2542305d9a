/* Polynomials that each have their own degree: evaluating them at any scale, and dividing a root
 * out. */
#ifndef LANEWISE_KERNELS_LINALG_POLYNOMIAL_H
#define LANEWISE_KERNELS_LINALG_POLYNOMIAL_H

#include "kernels/lanes/element.h"

/* Both lists of coefficients are padded with zeros in front, which Horner's rule passes over. */
typedef struct {
    vector falling; /* highest power first; the constant term is not zero */
    vector rising;  /* lowest power first */
    lane degree;
} polynomial;

/* Moves the entries `count` places toward the end, one bit of that number at a time. */
static inline void shift_entries(vector x, lane count) {
    int step = 1;
    while (2 * step < x.length) step *= 2;
    for (; step > 0; step /= 2) {
        lane_mask moves = lane_at_most(lane_of_int(step), count);
        if (!mask_any(moves)) continue;
        count = lane_sub(count, lane_keep(moves, lane_of_int(step)));
        for (int k = x.length - 1; k >= 0; k--) {
            element arriving = k >= step ? get(x, k - step) : element_zero();
            set(x, k, element_select(moves, arriving, get(x, k)));
        }
    }
}

static inline void fill_rising(polynomial p) {
    int last = p.falling.length - 1;
    for (int k = 0; k <= last; k++) set(p.rising, k, get(p.falling, last - k));
    shift_entries(p.rising, lane_sub(lane_of_int(last), p.degree));
}

/* Both are relative to the sum of the sizes of the terms of p(z). So |value| is the backward error
 * of z as a root, coefficient by coefficient, and 1 / |slope| is its condition number. */
typedef struct {
    complex_lane value; /* p(z) */
    complex_lane slope; /* z p'(z) */
} evaluation;

/* Outside the unit circle p(z) is z^degree r(1 / z), where r has the coefficients reversed, so no
 * power overflows. The results then lack the phase of z^degree, which their ratio does not see. */
static inline evaluation evaluate(polynomial p, complex_lane z) {
    lane level = complex_leveller(z);
    complex_lane levelled = complex_scale(z, level);
    lane square = complex_square(levelled), modulus = lane_sqrt(square);
    lane_mask inside = lane_at_most(modulus, level);
    lane factor =
        lane_div(lane_select(inside, lane_one(), level), lane_select(inside, level, square));
    complex_lane x = complex_select(inside, z, complex_scale(complex_conj(levelled), factor));
    lane radius = lane_mul(modulus, factor), terms = lane_zero();

    complex_lane value = complex_of(lane_zero(), lane_zero()), slope = value;
    for (int k = 0; k < p.falling.length; k++) {
        element c = element_select(inside, get(p.falling, k), get(p.rising, k));
        slope = complex_fma(slope, x, value);
        value = complex_fma(value, x, element_as_complex(c));
        terms = lane_fma(terms, radius, element_size(c));
    }
    lane weight = lane_reciprocal(terms);
    value = complex_scale(value, weight);
    slope = complex_scale(complex_mul(slope, x), weight);
    evaluation result = {
        value, complex_select(inside, slope, complex_sub(complex_scale(value, p.degree), slope))};
    return result;
}

/* Whether the value is no more than rounding can make of zero. */
static inline lane_mask vanishes(polynomial p, evaluation at) {
    lane noise = lane_times(2 * REAL_EPSILON, lane_add(p.degree, lane_one()));
    return lane_at_most(complex_square(at.value), lane_square(noise));
}

enum { DIVISION_ROOM = 3 };

/* c <- c / (x - z) where `divides`. The quotient q has q[k] = c[k] + z q[k - 1], which can be run
 * from either end, and each q[k] comes from the end with the smaller error bound. That leaves the
 * remainder on the largest term of c(z), so any root may go first (Peters and Wilkinson). */
static inline void divide_by_root(complex_vector c, complex_lane z, lane_mask divides,
                                  matrix room) {
    int last = c.re.length - 1;
    complex_vector from_end = complex_vector_of(row(room, 0), row(room, 1));
    vector bounds = row(room, 2);
    complex_lane zero = complex_of(lane_zero(), lane_zero()), q = zero;
    complex_lane inverse = complex_quotient(complex_of(lane_one(), lane_zero()), z);
    lane radius = complex_abs(z), shrink = lane_reciprocal(radius), bound = lane_zero();
    for (int k = last; k > 0; k--) {
        q = complex_mul(complex_sub(q, get_complex(c, k)), inverse);
        bound = lane_mul(lane_add(bound, complex_size(get_complex(c, k))), shrink);
        set_complex(from_end, k, q);
        set_real(bounds, k, bound);
    }

    q = zero;
    bound = lane_zero();
    for (int k = 0; k <= last; k++) {
        complex_lane old = get_complex(c, k), better = q;
        if (k > 0)
            better =
                complex_select(lane_less(get_real(bounds, k), bound), get_complex(from_end, k), q);
        set_complex(c, k, complex_select(divides, better, old));
        q = complex_fma(q, z, old);
        bound = lane_fma(bound, radius, complex_size(old));
    }
}

#endif
