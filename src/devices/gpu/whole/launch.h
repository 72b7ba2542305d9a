/* Compiling and launching the whole-array kernels. `name` stands for kernels/gpu/whole_NAME.h.
 * After an error, kernels are NULL and launches do nothing. */
#ifndef LANEWISE_DEVICES_GPU_WHOLE_LAUNCH_H
#define LANEWISE_DEVICES_GPU_WHOLE_LAUNCH_H

#include "array/array.h"
#include "base/checked.h"
#include "devices/gpu/gpu.h"

gpu_kernel *untyped_kernel(lw_scope *s, const device *d, const char *name);
/* It computes in `dtype`, on elements that it converts from `from`. */
gpu_kernel *converting_kernel(lw_scope *s, const device *d, const char *name, lw_dtype from,
                              lw_dtype dtype);
/* It only adds and multiplies, so integers of one size share it. */
gpu_kernel *ring_kernel(lw_scope *s, const device *d, const char *name, lw_dtype dtype);

/* An array that the kernel will not touch may be NULL, but not the last. */
typedef struct {
    const void *plan;
    size_t plan_size;
    int array_count;
    const lw_array *const *arrays;
} whole_arguments;

#define ARGUMENTS(plan, ...)                                                                       \
    ((whole_arguments){&(plan), sizeof(plan), COUNT_OF(((const void *[]){__VA_ARGS__})),           \
                       (const lw_array *[]){__VA_ARGS__}})

void launch_groups(lw_scope *s, gpu_kernel *kernel, int64_t group_count, int group_size,
                   whole_arguments given);
/* The last group may have threads to spare. */
void launch_threads(lw_scope *s, gpu_kernel *kernel, int64_t thread_count, whole_arguments given);

#endif
