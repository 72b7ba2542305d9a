/* Which build of a lane kernel serves a step, and what it will cost. */
#ifndef LANEWISE_DEVICES_CPU_LANE_CHOICE_H
#define LANEWISE_DEVICES_CPU_LANE_CHOICE_H

#include "devices/cpu/run.h"

/* Up to this size, the batch has no say in any choice that could change a result's bits. */
enum { LARGEST_INDEPENDENT_SIDE = 16 };

typedef struct {
    const lane_kernel *kernel;
    int width;
    double item_nanoseconds;
    bool is_slow;      /* one group could take long enough to delay a cancellation */
    bool calls_lapack; /* then it must run within lapack_parallel_run */
} lane_choice;

/* Whether a region's lane kernels should be the wide ones. They all are or none is, since a kernel
 * of width 1 would have to work through the padding of each group. */
bool suits_groups(lw_scope *s, const cpu_job *job);

lane_choice choose_lanes(lw_scope *s, const cpu_job *job, const region_step *lanes, bool in_groups);

#endif
