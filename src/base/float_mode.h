/* Results must not depend on the floating-point mode that a caller left behind: some frameworks
 * flush subnormals to zero. Kernels run with subnormals, rounding to nearest and no traps. */
#ifndef LANEWISE_BASE_FLOAT_MODE_H
#define LANEWISE_BASE_FLOAT_MODE_H

#include <stdint.h>

#if defined(__x86_64__)
#    include <xmmintrin.h>

enum { FLOAT_MODE_IEEE = 0x1F80, FLOAT_MODE_STICKY_FLAGS = 0x3F };

static inline uint64_t float_mode_get(void) { return _mm_getcsr() & ~FLOAT_MODE_STICKY_FLAGS; }
static inline void float_mode_set(uint64_t mode) { _mm_setcsr((unsigned)mode); }

#elif defined(__aarch64__)

enum { FLOAT_MODE_IEEE = 0 };

static inline uint64_t float_mode_get(void) {
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}
static inline void float_mode_set(uint64_t mode) { __asm__ volatile("msr fpcr, %0" : : "r"(mode)); }

#else /* standard C can set the rounding direction, and no more */
#    include <fenv.h>

enum { FLOAT_MODE_IEEE = FE_TONEAREST };

static inline uint64_t float_mode_get(void) { return (uint64_t)fegetround(); }
static inline void float_mode_set(uint64_t mode) { fesetround((int)mode); }

#endif

/* Returns the mode to restore. Writing the register is slow, so the usual case only reads it. */
static inline uint64_t float_mode_enter(void) {
    uint64_t saved = float_mode_get();
    if (saved != FLOAT_MODE_IEEE) float_mode_set(FLOAT_MODE_IEEE);
    return saved;
}

static inline void float_mode_leave(uint64_t saved) {
    if (saved != FLOAT_MODE_IEEE) float_mode_set(saved);
}

#endif
