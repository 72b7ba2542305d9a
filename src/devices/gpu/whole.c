/* PLACEHOLDER */
#include "devices/gpu/run.h"
void gpu_run_whole(lw_scope *s, const gpu_job *job) { scope_fail(s, LW_ERROR_DEVICE, "%s", job->device->name); }
bool gpu_run_in_library(lw_scope *s, const gpu_job *job) { return !s && !job; }
