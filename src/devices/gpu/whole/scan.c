/* Running totals. A long column is cut into chunks, whose totals are scanned in turn, and then each
 * chunk goes on from those before it. */
#include "devices/devices.h"
#include "devices/gpu/whole/launch.h"
#include "devices/gpu/whole/operands.h"
#include "devices/gpu/whole/steps.h"

enum { CHUNK = 32, LONGEST_UNCUT = 2 * CHUNK };

/* A chunk's product of floats can overflow where no running product does: after a zero, say. */
static bool may_regroup(int64_t op, lw_dtype dtype) {
    return op == SCAN_SUM || (op == SCAN_PRODUCT && dtype_is(dtype, KINDS_EXACT));
}

/* Each level is 1/32 of the last, so the recursion is shallow. */
static void scan_columns(lw_scope *s, scan_plan plan, const lw_array *x, const lw_array *factors,
                         const lw_array *result) {
    gpu_kernel *kernel = ring_kernel(s, result->device, "scan", result->dtype);
    bool is_cut = plan.length > LONGEST_UNCUT && may_regroup(plan.op, result->dtype);
    plan.chunk_length = is_cut ? CHUNK : plan.length;
    plan.chunk_count = divide_up(plan.length, plan.chunk_length);
    plan.x = start_of(x);
    plan.factors = start_of(factors);
    int64_t count = plan.item_count * plan.chunk_count * plan.columns;
    const lw_array *totals = NULL;
    if (is_cut) {
        totals = scratch_array(s, result->device, result->dtype, count);
        if (!scope_ok(s)) return;
        scan_plan adding_up = plan;
        adding_up.gives_totals = true;
        launch_threads(s, kernel, count, ARGUMENTS(adding_up, x, factors, NULL, totals));
        scan_plan shorter = {plan.item_count, plan.chunk_count, plan.columns, .op = plan.op};
        scan_columns(s, shorter, totals, totals, totals);
    }
    plan.result = start_of(result);
    launch_threads(s, kernel, count, ARGUMENTS(plan, x, factors, totals, result));
}

static bool is_laid_out_as(const lw_array *x, const lw_array *model) {
    return x->dtype == model->dtype && array_is_row_major(x) && array_size(x) == array_size(model);
}

static const lw_array *copied_into(lw_scope *s, lw_array *x, lw_array *room) {
    if (scope_ok(s)) device_copy(s, x, room);
    return room;
}

void gpu_scan(lw_scope *s, const gpu_job *job) {
    const region_step *step = job->region->steps;
    const slot *core = job->region->outputs[0];
    lw_array *result = job->outputs[0], *terms = job->inputs[step->input_count - 1];
    scan_plan plan = {job->item_count, core->shape[0], core->rows / core->shape[0],
                      .op = step->op == OP_ADD ? SCAN_SUM : SCAN_PRODUCT};
    const lw_array *x = is_laid_out_as(terms, result) ? terms : copied_into(s, terms, result);
    const lw_array *factors = x;
    if (step->kind == STEP_RECURRENCE) {
        plan.op = SCAN_RECURRENCE;
        factors = job->inputs[0];
        if (!is_laid_out_as(factors, result)) {
            lw_array *room = array_like(s, result);
            if (scope_ok(s)) device_allocate(s, room);
            factors = copied_into(s, job->inputs[0], room);
        }
    }
    if (scope_ok(s)) scan_columns(s, plan, x, factors, result);
}
