/* The steps that region_lanes puts around a kernel only split, join and convert numbers, which the
 * kernel of a lone step does as it copies them: each part of a complex array is a strided real one.
 */
#include <assert.h>
#include <string.h>

#include "devices/gpu/items/chunks.h"
#include "devices/gpu/items/lane_text.h"
#include "devices/gpu/items/lone.h"
#include "devices/gpu/items/ports.h"
#include "kernels/gpu/lone_arguments.h"

enum { GROUP_SIZE = 32, OWN_ARGUMENTS = CHUNK_ARGUMENTS + 3 };

static_assert(sizeof(int64_t[CHUNK_ARGUMENTS]) + sizeof(lane_problem) + sizeof(lane_launch) +
                      LANE_MAX_ARGUMENTS * (sizeof(lane_port) + sizeof(int64_t)) <=
                  1024,
              "OpenCL promises no more room for parameters");

/* The array behind an argument of the kernel, and which part of each element that is. */
typedef struct {
    int port, part;
} origin;

static bool is_all_of(const slot *a, const slot *b) {
    return a->number == b->number && a->rows == b->rows;
}

static origin origin_through(const region *r, const region_step *step, const slot *value,
                             bool is_input) {
    const slot *first = step->slots[0], *last = step_result(step);
    bool converts = step->kind == STEP_CONVERT && (is_input ? first : last)->dtype == LW_INT32;
    bool splits = step->kind == STEP_MAP && (step->op == OP_REAL || step->op == OP_IMAG);
    bool joins = step->kind == STEP_MAP && step->op == OP_MAKE_COMPLEX;
    if (is_input && (converts || splits) && is_all_of(last, value))
        return (origin){port_of_slot(r, first), splits && step->op == OP_IMAG};
    for (int i = 0; !is_input && (converts || joins) && i < step->input_count; i++)
        if (is_all_of(step->slots[i], value)) return (origin){port_of_slot(r, last), i};
    return (origin){-1};
}

static origin origin_of(const region *r, const slot *value, bool is_input) {
    origin found = {port_of_slot(r, value)};
    for (const region_step *step = r->steps; step && found.port < 0; step = step->next)
        found = origin_through(r, step, value, is_input);
    return (found.port < r->input_count) == is_input ? found : (origin){-1};
}

/* The lane step, if the outputs are its results and nothing else, and it reads only inputs. */
static const region_step *recognize(const region *r, origin *origins) {
    const region_step *lanes = r->steps;
    while (lanes->kind != STEP_LANES) lanes = lanes->next;
    int parts = 0;
    for (int i = 0; i < r->output_count; i++)
        parts += dtype_is(r->outputs[i]->dtype, KIND_COMPLEX) ? 2 : 1;
    if (parts != lanes->output_count) return NULL;
    for (int i = 0; i < lanes->input_count + lanes->output_count; i++) {
        origins[i] = origin_of(r, lanes->slots[i], i < lanes->input_count);
        if (origins[i].port < 0 || lanes->slots[i]->rows > INT32_MAX) return NULL;
    }
    return lanes;
}

static bool describe(const gpu_job *job, const joint_batch *batch, origin from, lane_port *port) {
    const lw_array *x = port_array(job, from.port);
    int size = dtype_size(dtype_real_part(x->dtype)), skipped = from.part * size;
    *port = (lane_port){.rows = (int)port_slot(job->region, from.port)->rows,
                        .inner_size = 1,
                        .is_integer = x->dtype == LW_INT32,
                        .is_by_value = !x->device};
    if (!x->device) {
        int64_t words[2];
        port_value(job, from.port, words);
        memcpy(&port->start, (const char *)words + skipped, (size_t)size);
        return true;
    }
    layout_axis axes[LW_MAX_RANK + 1];
    layout core = port_core(job, from.port, axes);
    if (core.rank > COUNT_OF(port->core_strides)) return false;
    port->start = array_start(x) + skipped;
    port->inner_size = (int)axes[0].size;
    for (int i = 0; i < core.rank; i++) port->core_strides[i] = axes[i].stride;
    for (int i = 0; i < batch->rank; i++)
        port->batch_strides[i] = port_stride(job, from.port, batch, i);
    return true;
}

static gpu_kernel *compile(lw_scope *s, const device *d, const region_step *lanes) {
    source src = source_begin(s, d);
    source_use_dtype(&src, LW_INT32);
    configure_lane_texts(&src, true);
    instantiate_lane_text(&src, lanes, "text");
    source_define(&src, "REAL", "%s", source_dtype_name(dtype_real_part(lanes->element)));
    source_define(&src, "KERNEL", "%s_text", lane_text_name(lanes->kernel));
    write_text(&src.text, "#define BUFFERS(X)");
    for (int i = 0; i < LANE_MAX_ARGUMENTS; i++) write_text(&src.text, " X(%d)", i);
    write_text(&src.text, "\n");
    source_include(&src, "kernels/gpu/lone_lanes.h");
    return source_compile(&src);
}

bool run_lone_lanes(lw_scope *s, const gpu_job *job) {
    origin origins[LANE_MAX_ARGUMENTS];
    const region_step *lanes = recognize(job->region, origins);
    joint_batch batch;
    joint_batch_find(&batch, job);
    if (!lanes || batch.rank > WALK_AXES) return false;

    lane_launch launch = {.item_size = lane_scratch_size(lanes),
                          .input_count = lanes->input_count,
                          .port_count = lanes->input_count + lanes->output_count};
    for (int i = 0; i < batch.rank - 1; i++) launch.batch_sizes[i] = batch.sizes[i];
    lane_port ports[LANE_MAX_ARGUMENTS] = {0};
    gpu_argument arguments[OWN_ARGUMENTS + LANE_MAX_ARGUMENTS] = {
        [CHUNK_ARGUMENTS] = VALUE_ARGUMENT(*lanes->problem),
        VALUE_ARGUMENT(launch),
        VALUE_ARGUMENT(ports)};
    for (int i = 0; i < LANE_MAX_ARGUMENTS; i++) {
        bool is_used = i < launch.port_count;
        if (is_used && !describe(job, &batch, origins[i], &ports[i])) return false;
        launch.item_size += ports[i].rows;
        bool has_buffer = is_used && !ports[i].is_by_value;
        arguments[OWN_ARGUMENTS + i] =
            buffer_argument(has_buffer ? port_array(job, origins[i].port) : job->outputs[0]);
    }
    launch_in_chunks(
        s, job,
        (chunked_launch){.kernel = compile(s, job->device, lanes),
                         .group_size = GROUP_SIZE,
                         .item_bytes = launch.item_size * dtype_size(lanes->slots[0]->dtype),
                         .argument_count = COUNT_OF(arguments),
                         .arguments = arguments});
    return true;
}
