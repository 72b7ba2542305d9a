#include "devices/devices.h"

#include <string.h>

#include "array/list.h"
#include "base/warning.h"
#include "devices/cpu/cpu.h"
#include "devices/gpu/run.h"

const device *device_named(lw_scope *s, const char *name) {
    return strcmp(name, "cpu") == 0 ? NULL : gpu_open(s, name);
}

void device_allocate(lw_scope *s, lw_array *x) {
    if (!x->device) {
        array_allocate(s, x);
    } else if (array_check_size(s, x)) {
        array_set_row_major(x);
        x->owner = gpu_allocate(s, x->device, array_bytes(x), &x->data);
    }
}

lw_array *device_duplicate(lw_scope *s, lw_array *x) {
    lw_array *copy = array_like(s, x);
    device_allocate(s, copy);
    if (scope_ok(s) && array_size(x) > 0) device_copy(s, x, copy);
    return copy;
}

void device_wait(lw_scope *s, const device *d) {
    if (d) gpu_wait(s, d);
}

bool is_one_number(const lw_array *x) {
    for (int i = 0; i < x->rank; i++)
        if (x->shape[i] != 1 && x->strides[i] != 0) return false;
    return array_size(x) > 0;
}

static array_list transferred(lw_scope *s, array_list arrays, const device *d, bool keeps_numbers) {
    array_list moved = list_copy(s, arrays);
    for (int i = 0; i < moved.count; i++) {
        lw_array *x = moved.items[i];
        if (x->device || !keeps_numbers || !is_one_number(x))
            moved.items[i] = device_transfer(s, x, d);
    }
    return moved;
}

static bool suits_a_thread(const region_step *lanes) {
    const lane_problem *p = lanes->problem;
    if (lanes->kernel == LANE_ROOTS) return p->n <= GPU_LARGEST_SIDE; /* the degree */
    if (larger(p->m, p->n) <= GPU_LARGEST_SIDE) return true;
    for (int i = 0; i < lanes->input_count + lanes->output_count; i++)
        if (lanes->slots[i]->rows > (int64_t)GPU_LARGEST_SIDE * GPU_LARGEST_SIDE) return false;
    return smaller(p->m, p->n) <= GPU_THIN_SIDE;
}

static bool has_large_matrix(const region *r) {
    for (const region_step *step = r->steps; step; step = step->next)
        if (step->kind == STEP_LANES && !suits_a_thread(step)) return true;
    return false;
}

static void run_by_way_of_the_host(lw_scope *s, const gpu_job *job) {
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&warned))
        issue_warning(LW_WARNING_RUNTIME,
                      "matrices of more than %d rows or columns are copied from %s to the CPU and "
                      "back, since no library on the device takes them (%s)",
                      GPU_LARGEST_SIDE, job->device->name, gpu_why_no_library(s, job).chars);
    const region *r = job->region;
    array_list inputs = transferred(s, list_view(r->input_count, job->inputs), NULL, false);
    array_list outputs = list_new(s, r->output_count);
    for (int i = 0; i < outputs.count; i++) {
        const lw_array *x = job->outputs[i];
        outputs.items[i] = host_array(s, x->dtype, x->rank, x->shape);
    }
    if (scope_ok(s)) cpu_run(s, r, inputs.items, outputs.items);
    for (int i = 0; i < outputs.count && scope_ok(s); i++)
        if (array_size(job->outputs[i]) > 0) device_copy(s, outputs.items[i], job->outputs[i]);
}

static void require_float64(lw_scope *s, const region *r, const device *d) {
    for (const slot *each = r->slots; each && !d->has_float64; each = each->next)
        if (dtype_real_part(each->dtype) == LW_FLOAT64)
            scope_fail(s, LW_ERROR_DEVICE, "%s cannot compute in %s; use float32 or complex64",
                       d->name, lw_dtype_name(each->dtype));
}

static void run_on_gpu(lw_scope *s, const region *r, lw_array *const *inputs,
                       lw_array *const *outputs) {
    const lw_array *first = outputs[0];
    gpu_job job = {first->device, r, inputs, outputs, first->rank - r->outputs[0]->rank,
                   first->shape,  1};
    for (int i = 0; i < job.batch_rank; i++) job.item_count *= job.batch_shape[i];
    bool is_whole = is_whole_array(r->steps->kind), is_large = has_large_matrix(r);
    require_float64(s, r, job.device);
    job.inputs =
        transferred(s, list_view(r->input_count, inputs), job.device, !is_whole && !is_large).items;
    if (!scope_ok(s)) return;
    if (is_whole)
        gpu_run_whole(s, &job);
    else if (!is_large)
        gpu_run_items(s, &job);
    else if (!gpu_run_in_library(s, &job))
        run_by_way_of_the_host(s, &job);
}

void device_run(lw_scope *s, const region *r, lw_array *const *inputs, lw_array *const *outputs) {
    if (!scope_ok(s)) return;
    if (!outputs[0]->device) {
        cpu_run(s, r, inputs, outputs);
        return;
    }
    size_t mark = lw_scope_mark(s);
    run_on_gpu(s, r, inputs, outputs);
    lw_scope_rewind(s, mark, NULL, 0);
}

void device_copy(lw_scope *s, lw_array *source, lw_array *destination) {
    if (source->device) source = device_transfer(s, source, destination->device);
    region copy;
    region_of_conversion(s, &copy, source->dtype, destination->dtype);
    device_run(s, &copy, &source, &destination);
    region_destroy(&copy);
}
