/* The lane kernels of one element type and instruction set, as the CPU device calls them. */
#ifndef LANEWISE_KERNELS_LANE_TABLE_H
#define LANEWISE_KERNELS_LANE_TABLE_H

#include <stdbool.h>
#include <stddef.h>

#include "kernels/lane_problem.h"

/* One group of `width` items. Element e of item i is the real number at index e * pitch + i of its
 * argument. Arguments and scratch are aligned to the width of a vector, and pitch is a multiple of
 * `width`. No argument, and no scratch, has 2^31 elements or more to an item. */
typedef struct {
    void *arguments[LANE_MAX_ARGUMENTS];
    ptrdiff_t pitch;
    void *scratch;
    /* Where this is not NULL, a kernel asks it after every O(n^2) operations or so. After true it
     * makes no further pass over a matrix, and its outputs mean nothing. */
    bool (*should_stop)(void *context);
    void *context;
} lane_group;

typedef struct {
    /* The scratch that one item needs, in real numbers. */
    size_t (*scratch_size)(const lane_problem *problem);
    void (*run)(const lane_problem *problem, const lane_group *group);
} lane_kernel;

typedef struct {
    int width; /* a power of two, at most 64 */
    const lane_kernel *kernels[LANE_KERNEL_COUNT];
} lane_table;

#endif
