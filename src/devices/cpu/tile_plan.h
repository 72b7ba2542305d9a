/* A region made ready for one run: its kernels chosen, and its tile sized and laid out. */
#ifndef LANEWISE_DEVICES_CPU_TILE_PLAN_H
#define LANEWISE_DEVICES_CPU_TILE_PLAN_H

#include "devices/cpu/run.h"

typedef struct {
    const region_step *step;
    map_loop loop;           /* for a map or a conversion */
    vector_function vectors; /* preferred to the loop, where there is one */
    const lane_table *lanes; /* for a lane kernel */
} planned_step;

typedef struct {
    const cpu_job *job;
    int step_count;
    planned_step *steps;
    port *ports;        /* the inputs, then the outputs */
    int64_t group_size; /* a tile's pitch is a multiple of this */
    int64_t tile_size;  /* in items */
    /* A thread's scratch is a tile_state, then each slot's rows, then the lane kernels' share. */
    int64_t *slot_offsets;
    int64_t kernel_offset, scratch_size;
    double item_nanoseconds;
    bool has_slow_kernel; /* one group could take long enough to delay a cancellation */
} tile_plan;

/* What a thread remembers between tiles. */
typedef struct {
    int64_t pitch;
    char *rows[]; /* where each slot is, which for a plain run of memory is the array itself */
} tile_state;

bool tile_plan_make(lw_scope *s, const cpu_job *job, tile_plan *plan);

#endif
