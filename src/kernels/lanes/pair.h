/* A lane as two native vectors. A small decomposition is one long chain of square roots and
 * divisions, and a second, independent chain runs in its shadow. isa_scalar.h says what each
 * primitive means. */
#ifndef LANEWISE_KERNELS_LANES_PAIR_H
#define LANEWISE_KERNELS_LANES_PAIR_H

#if defined(ISA_SSE2)
#    include "kernels/lanes/isa_sse2.h"
#elif defined(ISA_AVX2)
#    include "kernels/lanes/isa_avx2.h"
#elif defined(ISA_AVX512)
#    include "kernels/lanes/isa_avx512.h"
#elif defined(ISA_NEON)
#    include "kernels/lanes/isa_neon.h"
#else
#    error "Define one of ISA_SCALAR, ISA_SSE2, ISA_AVX2, ISA_AVX512 and ISA_NEON."
#endif

#define LANE_WIDTH (2 * NATIVE_WIDTH)

typedef struct {
    native lo, hi;
} lane;

typedef struct {
    native_mask lo, hi;
} lane_mask;

typedef native __attribute__((may_alias)) native_in_memory;

static inline lane lane_of(real x) { return (lane){native_of(x), native_of(x)}; }

static inline lane lane_load(const real *from) {
    const native_in_memory *halves = (const native_in_memory *)from;
    return (lane){halves[0], halves[1]};
}

static inline void lane_store(real *to, lane a) {
    native_in_memory *halves = (native_in_memory *)to;
    halves[0] = a.lo;
    halves[1] = a.hi;
}

static inline lane lane_add(lane a, lane b) { return (lane){a.lo + b.lo, a.hi + b.hi}; }
static inline lane lane_sub(lane a, lane b) { return (lane){a.lo - b.lo, a.hi - b.hi}; }
static inline lane lane_mul(lane a, lane b) { return (lane){a.lo * b.lo, a.hi * b.hi}; }
static inline lane lane_div(lane a, lane b) { return (lane){a.lo / b.lo, a.hi / b.hi}; }
static inline lane lane_neg(lane a) { return (lane){-a.lo, -a.hi}; }
static inline lane lane_abs(lane a) { return (lane){native_abs(a.lo), native_abs(a.hi)}; }
static inline lane lane_sqrt(lane a) { return (lane){native_sqrt(a.lo), native_sqrt(a.hi)}; }
static inline lane lane_binade(lane a) { return (lane){native_binade(a.lo), native_binade(a.hi)}; }

static inline lane lane_fma(lane a, lane b, lane c) {
    return (lane){native_fma(a.lo, b.lo, c.lo), native_fma(a.hi, b.hi, c.hi)};
}

static inline lane lane_fnma(lane a, lane b, lane c) {
    return (lane){native_fnma(a.lo, b.lo, c.lo), native_fnma(a.hi, b.hi, c.hi)};
}

static inline lane lane_min(lane a, lane b) {
    return (lane){native_min(a.lo, b.lo), native_min(a.hi, b.hi)};
}

static inline lane lane_max(lane a, lane b) {
    return (lane){native_max(a.lo, b.lo), native_max(a.hi, b.hi)};
}

static inline lane_mask lane_less(lane a, lane b) {
    return (lane_mask){native_less(a.lo, b.lo), native_less(a.hi, b.hi)};
}

static inline lane_mask lane_at_most(lane a, lane b) {
    return (lane_mask){native_at_most(a.lo, b.lo), native_at_most(a.hi, b.hi)};
}

static inline lane_mask lane_equal(lane a, lane b) {
    return (lane_mask){native_equal(a.lo, b.lo), native_equal(a.hi, b.hi)};
}

static inline lane lane_select(lane_mask m, lane yes, lane no) {
    return (lane){native_select(m.lo, yes.lo, no.lo), native_select(m.hi, yes.hi, no.hi)};
}

static inline lane_mask mask_and(lane_mask a, lane_mask b) {
    return (lane_mask){native_and(a.lo, b.lo), native_and(a.hi, b.hi)};
}

static inline lane_mask mask_or(lane_mask a, lane_mask b) {
    return (lane_mask){native_or(a.lo, b.lo), native_or(a.hi, b.hi)};
}

static inline lane_mask mask_not(lane_mask a) {
    return (lane_mask){native_not(a.lo), native_not(a.hi)};
}

static inline bool mask_any(lane_mask a) { return native_any(native_or(a.lo, a.hi)); }

#endif
