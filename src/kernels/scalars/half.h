/* The two 16-bit float formats, to and from float, without branches. Rounding is to nearest even.
 */
#ifndef LANEWISE_KERNELS_SCALARS_HALF_H
#define LANEWISE_KERNELS_SCALARS_HALF_H

#include <math.h>
#include <stdint.h>

typedef union {
    float value;
    uint32_t bits;
} float_bits;

static inline uint32_t bits_of_float(float x) {
    float_bits number = {x};
    return number.bits;
}

static inline float float_of_bits(uint32_t bits) {
    float_bits number;
    number.bits = bits;
    return number.value;
}

enum { FLOAT_INFINITY = 0x7F800000, FLOAT_MAGNITUDE = 0x7FFFFFFF };

static inline float float_of_bfloat16(uint16_t x) { return float_of_bits((uint32_t)x << 16); }

static inline uint16_t bfloat16_of_float(float x) {
    uint32_t bits = bits_of_float(x);
    uint32_t rounded = bits + 0x7FFF + (bits >> 16 & 1), quiet_nan = bits | 0x400000;
    return (uint16_t)(((bits & FLOAT_MAGNITUDE) > FLOAT_INFINITY ? quiet_nan : rounded) >> 16);
}

/* The exponent's bias goes from 15 to 127. A subnormal is its integer times 2^-24. */
static inline float float_of_float16(uint16_t x) {
    uint32_t sign = (uint32_t)(x & 0x8000) << 16, magnitude = x & 0x7FFFU;
    uint32_t normal = (magnitude << 13) + (112U << 23), special = magnitude << 13 | FLOAT_INFINITY;
    uint32_t subnormal = bits_of_float((float)(int32_t)magnitude * 0x1p-24F);
    return float_of_bits(sign | (magnitude < 0x400    ? subnormal
                                 : magnitude < 0x7C00 ? normal
                                                      : special));
}

/* Floats near 0.5 are 2^-24 apart, so adding 0.5 rounds to a subnormal and leaves its integer in
 * the low bits. */
static inline uint16_t float16_of_float(float x) {
    uint32_t sign = bits_of_float(x) >> 16 & 0x8000, magnitude = bits_of_float(x) & FLOAT_MAGNITUDE;
    uint32_t normal = (magnitude - (112U << 23) + 0xFFF + (magnitude >> 13 & 1)) >> 13;
    uint32_t subnormal = bits_of_float(float_of_bits(magnitude) + 0.5F) - bits_of_float(0.5F);
    uint32_t special = magnitude > FLOAT_INFINITY ? 0x7E00 : 0x7C00;
    return (uint16_t)(sign | (magnitude < bits_of_float(0x1p-14F)  ? subnormal
                              : magnitude < bits_of_float(0x1p16F) ? normal
                                                                   : special));
}

#ifndef LACKS_FLOAT64
/* Rounds toward zero, then sets the last bit if anything was lost. Rounding that to a shorter
 * format gives what rounding `x` directly would. */
static inline float float_rounded_to_odd(double x) {
    float nearest = (float)x;
    uint32_t overshot = fabs((double)nearest) > fabs(x), inexact = nearest != x;
    return float_of_bits((bits_of_float(nearest) - overshot) | inexact);
}
#endif

#endif
