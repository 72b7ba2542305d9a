/* Products of many factors, which neither overflow nor underflow on the way. */
#ifndef LANEWISE_KERNELS_LINALG_LONG_PRODUCT_H
#define LANEWISE_KERNELS_LINALG_LONG_PRODUCT_H

#include "kernels/lanes/element.h"

#define PRODUCT_STEP 0x1p32f
enum { PRODUCT_STEP_BITS = 32, MOST_PRODUCT_STEPS = 40 /* which span the range of any type */ };

/* mantissa PRODUCT_STEP^steps, where the mantissa is 0 or within a step of 1. */
typedef struct {
    element mantissa;
    lane steps;
} long_product;

/* One step up, down or neither, as a count and as a factor. */
static inline lane step_count(lane_mask up, lane_mask down) {
    return lane_sub(lane_keep(up, lane_one()), lane_keep(down, lane_one()));
}

static inline lane step_factor(lane_mask up, lane_mask down) {
    return lane_select(up, lane_of(PRODUCT_STEP),
                       lane_select(down, lane_of(1 / PRODUCT_STEP), lane_one()));
}

static inline long_product long_product_of(element x, lane steps) {
    for (int i = 0; i < MOST_PRODUCT_STEPS; i++) {
        lane size = element_size(x);
        lane_mask large = lane_less(lane_of(PRODUCT_STEP), size);
        lane_mask small =
            mask_and(lane_is_positive(size), lane_less(size, lane_of(1 / PRODUCT_STEP)));
        if (!mask_any(mask_or(large, small))) break;
        x = element_scale(x, step_factor(small, large));
        steps = lane_add(steps, step_count(large, small));
    }
    long_product result = {x, steps};
    return result;
}

static inline long_product long_product_times(long_product p, element factor) {
    long_product f = long_product_of(factor, p.steps);
    return long_product_of(element_mul(p.mantissa, f.mantissa), f.steps);
}

/* x <- p x, for entries that are at most a few steps from 1. */
static inline void multiply_by_product(vector x, long_product p) {
    multiply(x, p.mantissa);
    for (int i = 0; i < MOST_PRODUCT_STEPS; i++) {
        lane_mask up = lane_less(lane_of_int(i), p.steps);
        lane_mask down = lane_less(p.steps, lane_of_int(-i));
        if (!mask_any(mask_or(up, down))) break;
        scale(x, step_factor(up, down));
    }
}

/* log |p|. Powers of two bring the modulus to x between 3/4 and 3/2. Then log x = 2 atanh(f) for
 * f = (x - 1) / (x + 1), which is at most 1/5, and twelve terms of that series are enough. */
static inline lane long_product_logarithm(long_product p) {
    lane x = lane_sqrt(element_square(p.mantissa));
    lane_mask is_zero = lane_is_zero(x);
    lane exponent = lane_fma(p.steps, lane_of_int(PRODUCT_STEP_BITS), lane_of_int(-40));
    x = lane_times(0x1p40f, x);
    real power = PRODUCT_STEP * PRODUCT_STEP;
    for (int bits = 2 * PRODUCT_STEP_BITS; bits > 0;
         bits /= 2, power = REAL_FUNCTION(sqrt)(power)) {
        lane_mask above = lane_at_most(lane_of(power * 0.75f), x);
        x = lane_select(above, lane_times(1 / power, x), x);
        exponent = lane_add(exponent, lane_keep(above, lane_of_int(bits)));
    }
    lane f = lane_div(lane_sub(x, lane_one()), lane_add(x, lane_one())), series = lane_zero();
    for (int odd = 23; odd > 0; odd -= 2)
        series = lane_fma(series, lane_square(f), lane_of(2 / (real)odd));
    lane logarithm = lane_fma(exponent, lane_of((real)0.6931471805599453), lane_mul(f, series));
    return lane_select(is_zero, lane_of(-INFINITY), logarithm);
}

#endif
