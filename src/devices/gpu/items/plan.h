/* Who works on an item, and where its slots are meanwhile. */
#ifndef LANEWISE_DEVICES_GPU_ITEMS_PLAN_H
#define LANEWISE_DEVICES_GPU_ITEMS_PLAN_H

#include "devices/gpu/run.h"

typedef enum {
    IN_THREAD,   /* one thread, in private memory: registers, with luck */
    INTERLEAVED, /* one thread, in global scratch: for lane kernels that are too large for that */
    IN_GROUP     /* one group, in local memory or else in global scratch: for long cores */
} item_placement;

typedef struct {
    const gpu_job *job;
    item_placement placement;
    bool has_lanes;
    bool fits_registers; /* every lane kernel's matrices are small enough */
    int group_size;
    int64_t scratch_bytes; /* of global memory, for each item */
    /* Interleaved floats and doubles cannot share memory, so their kernels' scratch is apart. */
    int64_t float_scratch_offset, double_scratch_offset;
} item_plan;

item_plan plan_items(const gpu_job *job);

#endif
