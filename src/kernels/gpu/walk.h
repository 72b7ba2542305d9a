/* Strided axes as a kernel is given them, by value. The host and the device both read this file. */
#ifndef LANEWISE_KERNELS_GPU_WALK_H
#define LANEWISE_KERNELS_GPU_WALK_H

#include <stdint.h>

enum { WALK_AXES = 4 };

/* In bytes, and innermost first. The size of the outermost axis is not needed, and is left 0. */
typedef struct {
    int64_t start, sizes[WALK_AXES - 1], strides[WALK_AXES];
} walk;

#endif
