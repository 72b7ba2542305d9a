/* Integer arithmetic for sizes. */
#ifndef LANEWISE_BASE_CHECKED_H
#define LANEWISE_BASE_CHECKED_H

#include <stdbool.h>
#include <stdint.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* These return false on overflow. */
static inline bool checked_add(int64_t a, int64_t b, int64_t *sum) {
    return !__builtin_add_overflow(a, b, sum);
}
static inline bool checked_multiply(int64_t a, int64_t b, int64_t *product) {
    return !__builtin_mul_overflow(a, b, product);
}

/* These stop at the nearest limit, so that an absurd size stays absurd and its allocation fails. */
static inline int64_t saturating_add(int64_t a, int64_t b) {
    int64_t sum;
    if (checked_add(a, b, &sum)) return sum;
    return a < 0 ? INT64_MIN : INT64_MAX;
}
static inline int64_t saturating_multiply(int64_t a, int64_t b) {
    int64_t product;
    if (checked_multiply(a, b, &product)) return product;
    return (a < 0) != (b < 0) ? INT64_MIN : INT64_MAX;
}

static inline int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t clamp(int64_t x, int64_t low, int64_t high) {
    return larger(low, smaller(x, high));
}

/* For a >= 0 and b > 0. */
static inline int64_t divide_up(int64_t a, int64_t b) { return a / b + (a % b != 0); }
static inline int64_t round_up(int64_t a, int64_t b) {
    return saturating_multiply(divide_up(a, b), b);
}

/* Rounds toward minus infinity, for b > 0. */
static inline int64_t divide_down(int64_t a, int64_t b) { return a / b - (a % b < 0); }

#endif
