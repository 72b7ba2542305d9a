/* Several regions in one parallel loop. */
#ifndef LANEWISE_DEVICES_CPU_TOGETHER_H
#define LANEWISE_DEVICES_CPU_TOGETHER_H

#include "region/region.h"

/* The arguments of cpu_run, for a region that has no whole-array step. */
typedef struct cpu_task {
    const region *region;
    lw_array *const *inputs, *const *outputs;
    struct cpu_task *next;
} cpu_task;

/* None may write what another reads or writes. */
void cpu_run_together(lw_scope *s, const cpu_task *tasks);

#endif
