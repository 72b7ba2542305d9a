/* PLACEHOLDER */
#include "devices/gpu/run.h"
void gpu_run_items(lw_scope *s, const gpu_job *job) { scope_fail(s, LW_ERROR_DEVICE, "%s", job->device->name); }
