/* The prelude for C11. The prelude of every other dialect defines the same names. */
#ifndef LANEWISE_KERNELS_LANES_DIALECT_C_H
#define LANEWISE_KERNELS_LANES_DIALECT_C_H

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ARGUMENT_SPACE
#define SCRATCH_SPACE

/* The distance, in real numbers, from one lane of scratch to the next. */
#define SCRATCH_PITCH LANE_WIDTH

#define RARELY(condition) __builtin_expect(condition, 0)

/* Clang does not define FP_FAST_FMA, and width 1 must round as the vectors beside it do. */
#if defined(__FMA__) || defined(__aarch64__) || defined(FP_FAST_FMA)
#    define SCALAR_FMA_IS_FAST
#endif

#ifdef REAL_IS_FLOAT
#    define REAL_FUNCTION(name) name##f
typedef uint32_t real_bits;
#else
#    define REAL_FUNCTION(name) name
typedef uint64_t real_bits;
#endif

/* The caller's way to cut a long kernel short. */
typedef struct {
    bool (*poll)(void *context); /* may be NULL */
    void *context;
    bool raised;
} stop_signal;

/* Stays true once it has been, so that each later stage of a kernel returns at its first step. */
static inline bool should_stop(stop_signal *stop) {
    if (RARELY(stop->poll != NULL) && !stop->raised) stop->raised = stop->poll(stop->context);
    return stop->raised;
}

#endif
