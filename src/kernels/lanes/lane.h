/* The lane vocabulary. A `lane` holds one real number of each of LANE_WIDTH problems, and a
 * `lane_mask` one truth value of each. Only mask_any looks across problems.
 *
 * Nothing here can tell -0 from +0, short of dividing by it, and that is deliberate. A problem that
 * has to sit out a step is given the identity transformation, which is cheaper than a select on
 * every entry and changes nothing but the signs of zeros. Results lose those signs on their way
 * out, so that they do not depend on how many steps the neighbours took. */
#ifndef LANEWISE_KERNELS_LANES_LANE_H
#define LANEWISE_KERNELS_LANES_LANE_H

#if defined(ISA_SCALAR) || defined(__OPENCL_C_VERSION__)
#    include "kernels/lanes/isa_scalar.h"
#else
#    include "kernels/lanes/pair.h"
#endif

static inline lane lane_zero(void) { return lane_of(0); }
static inline lane lane_one(void) { return lane_of(1); }

/* Indices and counts that differ from problem to problem are kept as whole real numbers. */
static inline lane lane_of_int(int i) { return lane_of((real)i); }

static inline lane lane_square(lane a) { return lane_mul(a, a); }
static inline lane lane_times(real factor, lane a) { return lane_mul(lane_of(factor), a); }
static inline lane lane_reciprocal(lane a) { return lane_div(lane_one(), a); }

static inline lane lane_clamp(lane a, real low, real high) {
    return lane_min(lane_max(a, lane_of(low)), lane_of(high));
}

static inline lane_mask mask_none(void) { return lane_less(lane_zero(), lane_zero()); }
static inline lane_mask mask_all(void) { return mask_not(mask_none()); }
static inline lane_mask mask_but(lane_mask a, lane_mask b) { return mask_and(a, mask_not(b)); }

static inline lane_mask lane_is_zero(lane a) { return lane_equal(a, lane_zero()); }
static inline lane_mask lane_is_negative(lane a) { return lane_less(a, lane_zero()); }
static inline lane_mask lane_is_positive(lane a) { return lane_less(lane_zero(), a); }
static inline lane_mask lane_is_finite(lane a) {
    return lane_at_most(lane_abs(a), lane_of(REAL_MAX));
}

/* `a` where the mask is set, and else 0. */
static inline lane lane_keep(lane_mask m, lane a) { return lane_select(m, a, lane_zero()); }

/* Which of two NaNs an instruction passes on depends on how the compiler ordered its operands, and
 * that may differ between the halves of a lane. This makes them all the same. */
static inline lane lane_unify_nan(lane a) { return lane_select(lane_equal(a, a), a, lane_of(NAN)); }

/* -a where b < 0, and else a. */
static inline lane lane_times_sign(lane a, lane b) {
    return lane_select(lane_is_negative(b), lane_neg(a), a);
}

#endif
