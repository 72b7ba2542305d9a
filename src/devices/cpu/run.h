/* One run of a region on the CPU, and the ways to carry it out. */
#ifndef LANEWISE_DEVICES_CPU_RUN_H
#define LANEWISE_DEVICES_CPU_RUN_H

#include "devices/cpu/isa.h"
#include "devices/cpu/port.h"
#include "region/region.h"

typedef struct {
    const instruction_set *isa;
    const region *region;
    lw_array *const *inputs;
    lw_array *const *outputs;
    int batch_rank;
    const int64_t *batch_shape;
    int64_t item_count;
    arena *memory;         /* for the plan */
    int64_t company_bytes; /* written by all the regions that share its dispatch */
} cpu_job;

cpu_job cpu_job_new(lw_scope *s, const region *r, lw_array *const *inputs, lw_array *const *outputs,
                    arena *memory);

/* Packs a tile of the batch, runs every step on it in cache, and unpacks it. */
void run_tiles(lw_scope *s, const cpu_job *job);

/* One for each whole-array step. */
void run_product(lw_scope *s, const cpu_job *job);
void run_reduce(lw_scope *s, const cpu_job *job);
void run_iota(lw_scope *s, const cpu_job *job);
void run_gather(lw_scope *s, const cpu_job *job);
void run_scatter(lw_scope *s, const cpu_job *job);
void run_sum_bags(lw_scope *s, const cpu_job *job);
void run_scan(lw_scope *s, const cpu_job *job);
void run_sort(lw_scope *s, const cpu_job *job);
void run_argsort(lw_scope *s, const cpu_job *job);
void run_find(lw_scope *s, const cpu_job *job);
void run_search(lw_scope *s, const cpu_job *job);

/* `x` itself if it is row-major, and else a copy that is. */
const lw_array *cpu_row_major(lw_scope *s, lw_array *x);

/* An array of the job, seen as its batch of items. */
port job_port(lw_scope *s, const cpu_job *job, const lw_array *x, int core_rank);

#endif
