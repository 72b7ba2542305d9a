/* Kernels that serve all regions of one step, with the conversions that come before and after it.
 * Each returns false, having done nothing, for a job that it cannot take. */
#ifndef LANEWISE_DEVICES_GPU_ITEMS_LONE_H
#define LANEWISE_DEVICES_GPU_ITEMS_LONE_H

#include "devices/gpu/run.h"

/* For fewer than 2^31 items. */
bool run_lone_map(lw_scope *s, const gpu_job *job);
bool run_lone_lanes(lw_scope *s, const gpu_job *job);

#endif
