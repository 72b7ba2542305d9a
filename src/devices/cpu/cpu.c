#include "devices/cpu/cpu.h"

#include "devices/concat.h"
#include "devices/cpu/run.h"

port job_port(lw_scope *s, const cpu_job *job, const lw_array *x, int core_rank) {
    layout_axis *axes =
        arena_allocate(s, job->memory, job->batch_rank + core_rank + 2, sizeof *axes);
    if (!axes) return (port){0};
    layout items = broadcast_layout(axes, x, core_rank, job->batch_rank, job->batch_shape);
    int first = x->rank - core_rank;
    layout core = layout_of(axes + items.rank, core_rank, x->shape + first, x->strides + first);
    return port_new(s, job->memory, job->isa->pack, x->data, dtype_size(x->dtype), items, core);
}

cpu_job cpu_job_new(lw_scope *s, const region *r, lw_array *const *inputs, lw_array *const *outputs,
                    arena *memory) {
    int batch_rank = outputs[0]->rank - r->outputs[0]->rank;
    cpu_job job = {isa_current(s), r, inputs, outputs, batch_rank, outputs[0]->shape, 1, memory};
    for (int i = 0; i < batch_rank; i++) job.item_count *= job.batch_shape[i];
    return job;
}

void cpu_run(lw_scope *s, const region *r, lw_array *const *inputs, lw_array *const *outputs) {
    if (!scope_ok(s)) return;
    arena memory;
    cpu_job job = cpu_job_new(s, r, inputs, outputs, &memory);
    if (!scope_ok(s)) return;
    arena_init(&memory);
    switch (r->steps->kind) {
    case STEP_PRODUCT: run_product(s, &job); break;
    case STEP_REDUCE: run_reduce(s, &job); break;
    case STEP_CONCAT: concatenate(s, r, inputs, outputs[0], cpu_copy); break;
    case STEP_IOTA: run_iota(s, &job); break;
    case STEP_GATHER: run_gather(s, &job); break;
    case STEP_SCATTER_SET:
    case STEP_SCATTER_ADD: run_scatter(s, &job); break;
    case STEP_SUM_BAGS: run_sum_bags(s, &job); break;
    case STEP_SCAN:
    case STEP_RECURRENCE: run_scan(s, &job); break;
    case STEP_SORT: run_sort(s, &job); break;
    case STEP_ARGSORT: run_argsort(s, &job); break;
    case STEP_FIND: run_find(s, &job); break;
    case STEP_SEARCH: run_search(s, &job); break;
    default: run_tiles(s, &job); break;
    }
    arena_destroy(&memory);
}
