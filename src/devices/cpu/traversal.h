/* The order in which a region with scalar cores visits its batch. */
#ifndef LANEWISE_DEVICES_CPU_TRAVERSAL_H
#define LANEWISE_DEVICES_CPU_TRAVERSAL_H

#include "devices/cpu/run.h"

/* The same job with its axes permuted, so that its first output is written in order. If an input
 * then lies across the last axis, the axis along which it runs comes second to last. */
cpu_job in_memory_order(lw_scope *s, const cpu_job *job);

/* Whether an input of such a job is best read as a transposed matrix: stepping along the last axis
 * would touch a cache line for each element, and the axis before it runs through those lines. */
bool lies_across(const cpu_job *job, const lw_array *input);

#endif
