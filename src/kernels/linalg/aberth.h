/* The Ehrlich-Aberth iteration: Newton's method on all the roots of a polynomial at once, each with
 * the others divided out. A sweep costs O(n^2), and finds a tiny root as accurately as a huge one.
 */
#ifndef LANEWISE_KERNELS_LINALG_ABERTH_H
#define LANEWISE_KERNELS_LINALG_ABERTH_H

#include "kernels/linalg/polynomial.h"

/* The state of an estimate. One that is still moving has a positive state: the number of times
 * that it must yet be seen to be a root, if it is ill-conditioned. */
enum { DOUBTFUL = -1, SETTLED = 0, MOVING = 3 };

#define WORST_SETTLED_CONDITION 16

/* A problem has as many estimates as its degree. The other places hold NaN, and are SETTLED. */
typedef struct {
    complex_vector z;
    vector states;
} estimates;

#ifdef REAL_IS_FLOAT
#    define EXPONENT_BITS 7
#    define SHARED_TERMS 2
#else
#    define EXPONENT_BITS 10
#    define SHARED_TERMS 8
#endif

/* 2^(2^bit) */
static inline real power_for_bit(int bit) {
    real power = 2;
    for (int i = 0; i < bit; i++) power *= power;
    return power;
}

/* log2(x) to within 0.1, for a positive x. */
static inline lane rough_log2(lane x) {
    lane_mask below_one = lane_less(x, lane_one());
    x = lane_select(below_one, lane_reciprocal(lane_max(x, lane_of(REAL_TINY))), x);
    lane exponent = lane_of(-1);
    for (int bit = EXPONENT_BITS - 1; bit >= 0; bit--) {
        lane_mask has_bit = lane_at_most(lane_of(power_for_bit(bit)), x);
        x = lane_select(has_bit, lane_times(1 / power_for_bit(bit), x), x);
        exponent = lane_add(exponent, lane_keep(has_bit, lane_of_int(1 << bit)));
    }
    exponent = lane_add(exponent, x);
    return lane_select(below_one, lane_neg(exponent), exponent);
}

/* 2^x to within 1%. */
static inline lane rough_exp2(lane x) {
    lane rest = lane_abs(x), power = lane_one();
    for (int bit = EXPONENT_BITS - 1; bit >= 0; bit--) {
        lane_mask has_bit = lane_at_most(lane_of_int(1 << bit), rest);
        rest = lane_sub(rest, lane_keep(has_bit, lane_of_int(1 << bit)));
        power = lane_select(has_bit, lane_times(power_for_bit(bit), power), power);
    }
    lane slope = lane_fma(rest, lane_of(0.3435f), lane_of(0.6565f));
    power = lane_mul(power, lane_fma(rest, slope, lane_one()));
    return lane_select(lane_is_negative(x), lane_reciprocal(power), power);
}

/* The logarithms of the moduli of the roots are near the slopes of the Newton polygon, the upper
 * hull of the points (k, log |c[k]|). Its slope from k to k + 1 is the least, over i <= k, of the
 * greatest slope from point i to a point past k. `heights` is room for one number a coefficient. */
static inline void find_polygon(vector slopes, vector c, vector heights, stop_signal *stop) {
    int n = slopes.length;
    for (int k = 0; k <= n; k++) {
        lane size = element_size(get(c, k));
        set_real(heights, k, lane_select(lane_is_zero(size), lane_of(-1e18f), rough_log2(size)));
    }
    for (int k = 0; k < n; k++) set_real(slopes, k, lane_of(REAL_MAX));
    for (int i = 0; i < n && !should_stop_at(i, stop); i++) {
        lane steepest = lane_of(-REAL_MAX);
        for (int j = n; j > i; j--) {
            lane rise = lane_sub(get_real(heights, j), get_real(heights, i));
            steepest = lane_max(steepest, lane_times(1 / (real)(j - i), rise));
            set_real(slopes, j - 1, lane_min(get_real(slopes, j - 1), steepest));
        }
    }
}

/* Puts the estimates in the last places, on the circles of the Newton polygon. Each is the golden
 * angle past the one before, which spreads any run of them evenly, and with no symmetry for a real
 * polynomial to preserve. A root that underflows is zero. Returns where none overflows. */
static inline lane_mask start_estimates(estimates e, polynomial p, vector room, stop_signal *stop) {
    int n = e.states.length;
    find_polygon(e.states, p.falling, room, stop);
    complex_lane golden = complex_of(lane_of(-0.73736888f), lane_of(0.67549029f));
    complex_lane direction = complex_of(lane_of(0.8f), lane_of(0.6f));
    lane_mask in_range = mask_all();
    for (int k = n - 1; k >= 0; k--) {
        lane radius = rough_exp2(get_real(e.states, k));
        lane_mask exists = lane_at_most(lane_of_int(n - k), p.degree);
        lane_mask overflows = mask_and(exists, lane_less(lane_of(REAL_MAX / 4), radius));
        lane_mask is_normal = lane_at_most(lane_of(REAL_TINY), radius);
        in_range = mask_but(in_range, overflows);
        exists = mask_but(exists, overflows);
        radius = lane_select(exists, lane_keep(is_normal, radius), lane_of(NAN));
        set_complex(e.z, k, complex_scale(direction, radius));
        set_real(e.states, k, lane_keep(mask_and(exists, is_normal), lane_of(MOVING)));
        direction = complex_mul(direction, golden);
    }
    return in_range;
}

/* The sum of z / (z - other), without z itself, NaN, and what is too far away to matter. Divisions
 * would take most of a sweep, so as many terms share a denominator as cannot make it underflow. */
static inline complex_lane repulsion(complex_vector others, complex_lane z) {
    lane level = complex_leveller(z);
    complex_lane zero = complex_of(lane_zero(), lane_zero()), sum = zero;
    for (int j = 0; j < others.re.length;) {
        complex_lane numerator = zero;
        lane denominator = lane_one();
        for (int end = j + SHARED_TERMS; j < end && j < others.re.length; j++) {
            complex_lane gap = complex_scale(complex_sub(z, get_complex(others, j)), level);
            lane square = complex_square(gap);
            lane_mask counts =
                mask_and(lane_less(lane_of(REAL_EPSILON * REAL_EPSILON / 16), square),
                         lane_less(square, lane_of(1 / REAL_EPSILON)));
            complex_lane joined =
                complex_add_scaled(gap, denominator, complex_scale(numerator, square));
            numerator = complex_select(counts, joined, numerator);
            denominator = lane_select(counts, lane_mul(denominator, square), denominator);
        }
        sum = complex_add_scaled(numerator, lane_reciprocal(denominator), sum);
    }
    return complex_mul(complex_scale(z, level), complex_conj(sum));
}

/* A well-conditioned estimate takes one step more once it is a root to within rounding, and so
 * ends as accurate as the evaluation allows. In a cluster a step can be all noise, so there the
 * iteration goes on a little longer, and ends at a point that has been seen to be a root. */
static inline void improve_estimate(estimates e, polynomial p, int i, lane_mask moving) {
    complex_lane z = get_complex(e.z, i);
    evaluation at = evaluate(p, z);
    lane state = get_real(e.states, i);
    lane counted =
        lane_select(lane_equal(state, lane_one()), lane_of(DOUBTFUL), lane_sub(state, lane_one()));
    lane steepness = lane_times(WORST_SETTLED_CONDITION, complex_size(at.slope));
    counted = lane_select(lane_less(lane_one(), steepness), lane_of(SETTLED), counted);
    state = lane_select(mask_and(moving, vanishes(p, at)), counted, state);
    set_real(e.states, i, state);

    complex_lane divisor = complex_sub(at.slope, complex_mul(repulsion(e.z, z), at.value));
    complex_lane share = complex_mul(at.value, complex_reciprocal(divisor));
    complex_lane next = complex_sub(z, complex_mul(z, share));
    /* Steps are relative to z, so it must never become zero or infinite. */
    lane_mask usable = mask_and(lane_is_finite(next.re), lane_is_finite(next.im));
    usable = mask_and(usable, lane_is_positive(complex_size(next)));
    next = complex_select(usable, next, complex_mul(z, complex_of(lane_of(0.5f), lane_of(0.25f))));
    set_complex(e.z, i, complex_select(mask_but(moving, lane_is_negative(state)), next, z));
}

/* Sweeps until no estimate is moving. Returns where the sweeps were enough for that. */
static inline lane_mask settle_estimates(estimates e, polynomial p, int sweeps, stop_signal *stop) {
    int n = e.states.length;
    lane_mask unsettled = mask_all();
    for (; sweeps > 0 && mask_any(unsettled); sweeps--) {
        unsettled = mask_none();
        for (int i = 0; i < n && !should_stop_at(i, stop); i++) {
            lane_mask moving = lane_is_positive(get_real(e.states, i));
            if (!mask_any(moving)) continue;
            improve_estimate(e, p, i, moving);
            unsettled = mask_or(unsettled, lane_is_positive(get_real(e.states, i)));
        }
    }
    return mask_not(unsettled);
}

#endif
