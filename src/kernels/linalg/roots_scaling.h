/* Scaling the variable of a polynomial whose coefficients span more than the range of the type.
 * Only the two at the ends must survive: whatever underflows between them is too small to count. */
#ifndef LANEWISE_KERNELS_LINALG_ROOTS_SCALING_H
#define LANEWISE_KERNELS_LINALG_ROOTS_SCALING_H

#include "kernels/linalg/aberth.h"
#include "kernels/linalg/scaling.h"

/* The size of the largest coefficient. This leaves most of the range to the small ones, and room
 * above for a sum of n^2 terms. */
#define COEFFICIENT_SIZE (REAL_LARGE / 1024)

/* Where bringing the largest coefficient to that size would make an end underflow. */
static inline lane_mask loses_an_end(polynomial p) {
    int last = p.falling.length - 1;
    lane largest = lane_zero();
    for (int k = 0; k <= last; k++) largest = lane_max(largest, element_size(get(p.falling, k)));
    lane end = lane_min(element_size(get(p.falling, last)), element_size(get(p.rising, last)));
    lane_mask exists = lane_is_positive(p.degree);
    return mask_and(exists, lane_less(lane_times(1 / REAL_TINY, end),
                                      lane_times(1 / COEFFICIENT_SIZE, largest)));
}

/* log2 |c| to within 0.2, also for a subnormal number. */
static inline lane height_of(element c) {
    lane size = element_size(c);
    return lane_select(lane_is_zero(size), lane_of(-1e18f),
                       lane_times(2, rough_log2(lane_sqrt(size))));
}

static inline lane nearest_integer(lane x) {
    lane shift = lane_of(1.5f / REAL_EPSILON);
    return lane_sub(lane_add(x, shift), shift);
}

/* How many bits a step the list must be tilted, for its last entry to be within `span` bits of the
 * others. */
static inline lane least_tilt(vector c, lane span) {
    int last = c.length - 1;
    lane ceiling = lane_add(height_of(get(c, last)), span), tilt = lane_zero();
    for (int k = 0; k < last; k++)
        tilt = lane_max(tilt,
                        lane_times(1 / (real)(last - k), lane_sub(height_of(get(c, k)), ceiling)));
    return lane_keep(lane_is_positive(tilt), nearest_integer(lane_add(tilt, lane_of(0.5f))));
}

/* c 2^exponent for a whole exponent, in steps that are each at most `longest`. */
static inline element times_power_of_two(element c, lane exponent, lane longest) {
    for (int i = 0; i < 3; i++) {
        lane step = lane_max(lane_min(exponent, longest), lane_neg(longest));
        c = element_scale(c, rough_exp2(step));
        exponent = lane_sub(exponent, step);
    }
    return c;
}

/* Makes p.falling a multiple of p(unit x), for the power of two nearest to 1 that saves both ends.
 * It is not `finite` where none does, or where the smallest root would underflow for it. */
static inline scaling scale_variable(polynomial p) {
    scaling result = {mask_all(), lane_one()};
    fill_rising(p);
    lane_mask needed = loses_an_end(p);
    if (!mask_any(needed)) return result;

    int n = p.falling.length - 1;
    lane above = rough_log2(lane_of(COEFFICIENT_SIZE)), below = rough_log2(lane_of(1 / REAL_TINY));
    lane span = lane_sub(lane_add(above, below), lane_one());
    lane tilt = lane_sub(least_tilt(p.rising, span), least_tilt(p.falling, span));
    lane top = lane_of(-REAL_MAX);
    for (int k = 0; k <= n; k++)
        top = lane_max(top, lane_fma(tilt, lane_of_int(n - k), height_of(get(p.falling, k))));
    lane lift = nearest_integer(lane_sub(above, top));
    for (int k = 0; k <= n; k++) {
        lane exponent = lane_keep(needed, lane_fma(tilt, lane_of_int(n - k), lift));
        set(p.falling, k, times_power_of_two(get(p.falling, k), exponent, below));
    }

    fill_rising(p);
    result.unit = rough_exp2(lane_keep(needed, tilt));
    lane smallest_root =
        lane_div(element_size(get(p.falling, n)), element_size(get(p.falling, n - 1)));
    lane_mask loses_a_root = mask_and(lane_less(lane_one(), result.unit),
                                      lane_less(smallest_root, lane_of(2 * REAL_TINY)));
    result.finite = mask_not(mask_or(loses_an_end(p), loses_a_root));
    return result;
}

#endif
