/* The steps that compare elements. Each has one kernel for all dtypes. */
#include "devices/gpu/whole/launch.h"
#include "devices/gpu/whole/operands.h"
#include "devices/gpu/whole/steps.h"

enum { CANDIDATES_PER_THREAD = 32 };

static key_format format_of(lw_dtype dtype, bool is_reversed) {
    static const int64_t infinities[DTYPE_COUNT] = {[LW_FLOAT16] = 0x7C00,
                                                    [LW_BFLOAT16] = 0x7F80,
                                                    [LW_FLOAT32] = 0x7F800000,
                                                    [LW_FLOAT64] = INT64_C(0x7FF) << 52};
    int kind = dtype_is(dtype, KIND_FLOAT)    ? KEY_OF_FLOAT
               : dtype_is(dtype, KIND_SIGNED) ? KEY_OF_SIGNED
               : dtype == LW_BOOL             ? KEY_OF_BOOL
                                              : KEY_OF_UNSIGNED;
    return (key_format){dtype_size(dtype), kind, infinities[dtype], is_reversed};
}

/* Passes go back and forth between two arrays of entries, each of which is two int64. */
static void sort_lists(lw_scope *s, const lw_array *x, sort_plan plan, const lw_array *result) {
    gpu_kernel *kernel = untyped_kernel(s, x->device, "sort");
    int64_t count = array_size(result);
    const lw_array *runs = NULL, *spare = NULL;
    for (int64_t next_run = SORT_FIRST_RUN; !plan.is_last && scope_ok(s); next_run *= 2) {
        plan.is_last = next_run >= plan.x.length;
        const lw_array *merged = plan.is_last ? result : spare;
        if (!merged) merged = scratch_array(s, x->device, LW_INT64, saturating_multiply(count, 2));
        plan.result = start_of(merged);
        launch_threads(s, kernel, count, ARGUMENTS(plan, x, runs, merged));
        spare = runs;
        runs = merged;
        plan.run = next_run;
    }
}

void argsort_lists(lw_scope *s, const lw_array *x, list_set lists, lw_array *result) {
    sort_lists(s, x, (sort_plan){lists, format_of(x->dtype, false)}, result);
}

void gpu_sort(lw_scope *s, const gpu_job *job) {
    const region_step *step = job->region->steps;
    const lw_array *x = walkable(s, job, job->inputs[0], 1, 0);
    if (!scope_ok(s)) return;
    sort_plan plan = {lists_of(job, x), format_of(x->dtype, step->op == OP_MAXIMUM),
                      .gives_values = step->kind == STEP_SORT};
    sort_lists(s, x, plan, job->outputs[0]);
}

void gpu_find(lw_scope *s, const gpu_job *job) {
    const lw_array *x = walkable(s, job, job->inputs[0], 1, 0), *candidates = NULL;
    gpu_kernel *kernel = untyped_kernel(s, job->device, "find");
    if (!scope_ok(s)) return;
    find_plan plan = {lists_of(job, x), format_of(x->dtype, job->region->steps->op == OP_MINIMUM)};
    do {
        plan.winner_count =
            divide_up(candidates ? plan.candidate_count : plan.x.length, CANDIDATES_PER_THREAD);
        int64_t count = job->item_count * plan.winner_count;
        const lw_array *winners = plan.winner_count == 1
                                      ? job->outputs[0]
                                      : scratch_array(s, job->device, LW_INT64, count);
        plan.result = start_of(winners);
        launch_threads(s, kernel, count, ARGUMENTS(plan, x, candidates, winners));
        candidates = winners;
        plan.candidate_count = plan.winner_count;
    } while (plan.winner_count > 1);
}

void gpu_search(lw_scope *s, const gpu_job *job) {
    const lw_array *sorted = walkable(s, job, job->inputs[0], 1, 0);
    const lw_array *values = walkable(s, job, job->inputs[1], 0, 0), *result = job->outputs[0];
    if (!scope_ok(s)) return;
    search_plan plan = {lists_of(job, sorted), batch_walk(job, values, 0),
                        format_of(sorted->dtype, false), job->region->steps->op == OP_LESS_EQUAL,
                        start_of(result)};
    launch_threads(s, untyped_kernel(s, job->device, "search"), job->item_count,
                   ARGUMENTS(plan, sorted, values, result));
}
