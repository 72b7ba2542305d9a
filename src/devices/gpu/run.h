/* Running a region on a GPU: it is printed as kernels, which are compiled and queued. */
#ifndef LANEWISE_DEVICES_GPU_RUN_H
#define LANEWISE_DEVICES_GPU_RUN_H

#include "devices/gpu/gpu.h"
#include "region/region.h"

/* The arrays match the region's slots, as for cpu_run, and the outputs are on the device. */
typedef struct {
    const device *device;
    const region *region;
    lw_array *const *inputs, *const *outputs;
    int batch_rank;
    const int64_t *batch_shape;
    int64_t item_count;
} gpu_job;

/* A region without whole-array steps, as one kernel. Inputs and outputs may have any strides. An
 * input may also be on the host if all its elements are one, and is then passed by value. */
void gpu_run_items(lw_scope *s, const gpu_job *job);

/* A region that is one whole-array step. Its inputs are all on the device, with any strides, and
 * its outputs are row-major. */
void gpu_run_whole(lw_scope *s, const gpu_job *job);

/* Offers a region with a lane kernel too large for a thread to the vendor's libraries. Returns
 * false, having done nothing, if none takes it. */
bool gpu_run_in_library(lw_scope *s, const gpu_job *job);
phrase gpu_why_no_library(lw_scope *s, const gpu_job *job);

/* Beyond this many rows or columns, a matrix is given to one thread only if it is thin, and neither
 * it nor a result has more entries than the largest square. */
enum { GPU_LARGEST_SIDE = 64, GPU_THIN_SIDE = 16 };

#endif
