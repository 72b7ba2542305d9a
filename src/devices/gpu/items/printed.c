#include "devices/gpu/items/printed.h"

#include <inttypes.h>

#include "devices/devices.h"
#include "devices/gpu/items/chunks.h"
#include "devices/gpu/items/lane_text.h"
#include "devices/gpu/items/printer.h"

static void print_slots(printer *p) {
    for (const slot *each = p->job->region->slots; each; each = each->next) {
        const char *type = source_dtype_name(each->dtype);
        bool is_global = p->plan->scratch_bytes > 0;
        if (p->plan->placement == IN_THREAD)
            write_text(&p->body, "    %s_t v%d[%" PRId64 "];\n", type, each->number,
                       larger(each->rows, 1));
        else
            write_text(&p->body, "    %s %s_t *v%d = SLOT(%s_t, %" PRId64 ");\n",
                       is_global ? "GLOBAL" : "LOCAL", type, each->number, type, each->offset);
    }
}

static void print_body(printer *p) {
    const region *r = p->job->region;
    print_indices(p);
    print_slots(p);
    for (int i = 0; i < r->input_count; i++) print_port(p, i);
    for (const region_step *step = r->steps; step; step = step->next) print_step(p, step);
    for (int i = r->input_count; i < port_count(r); i++) print_port(p, i);
}

/* An array stays in registers only if every loop over it is unrolled. Compilers see to that in the
 * simpler texts, and forcing it on the longer ones would take them minutes. */
static void include_lane_text(source *src, const item_plan *plan, const region_step *lanes) {
    bool unrolls =
        plan->fits_registers && (lanes->kernel == LANE_EIGH || lanes->kernel == LANE_SVD);
    if (unrolls)
        write_text(&src->text, "#define KEEPS_INDICES_CONSTANT\n#define for UNROLLED for\n");
    instantiate_lane_text(src, lanes, lane_suffix(lanes).chars);
    if (unrolls) write_text(&src->text, "#undef for\n#undef KEEPS_INDICES_CONSTANT\n");
}

static void include_texts(source *src, const printer *p) {
    const region *r = p->job->region;
    bool is_used[DTYPE_COUNT] = {0}, has_instance[LANE_KERNEL_COUNT][DTYPE_COUNT] = {0};
    for (const slot *each = r->slots; each; each = each->next) is_used[each->dtype] = true;
    for (int i = 0; i < DTYPE_COUNT; i++)
        if (is_used[i]) source_use_dtype(src, (lw_dtype)i);
    source_include(src, "kernels/gpu/by_value.h");
    if (p->stage_bytes) source_include(src, "kernels/gpu/staging.h");
    if (!p->plan->has_lanes) return;
    configure_lane_texts(src, p->plan->placement == INTERLEAVED);
    for (const region_step *step = r->steps; step; step = step->next) {
        if (step->kind != STEP_LANES || has_instance[step->kernel][step->element]) continue;
        has_instance[step->kernel][step->element] = true;
        include_lane_text(src, p->plan, step);
    }
}

/* Finds the item, and the memory that SLOT points into. Where there are barriers, a thread past the
 * end must reach them too, and repeats the last item. */
static void print_opening(writer *out, const printer *p) {
    const item_plan *plan = p->plan;
    write_text(out, "    int64_t index = %s_id();\n",
               plan->placement == IN_GROUP ? "group" : "global");
    if (p->stage_bytes) {
        write_text(out,
                   "    SHARED int64_t stage[%" PRId64 "], starts[%d];\n"
                   "    int64_t live_items = count - group_id() * group_size();\n",
                   divide_up(p->stage_bytes * plan->group_size, sizeof(int64_t)), plan->group_size);
    } else if (plan->placement == IN_GROUP && plan->scratch_bytes) {
        write_text(out,
                   "#define SLOT(type, offset) &AT(type, scratch, index * %" PRId64 " + offset)\n",
                   plan->scratch_bytes);
    } else if (plan->placement == IN_GROUP) {
        write_text(out,
                   "    SHARED int64_t memory[%" PRId64 "];\n"
                   "#define SLOT(type, offset) (LOCAL type *)((LOCAL char *)memory + offset)\n",
                   divide_up(p->job->region->item_bytes, sizeof(int64_t)));
    } else {
        write_text(out, "    if (index >= count) return;\n");
    }
    if (plan->placement == INTERLEAVED)
        write_text(
            out,
            "    int64_t lane = index %% SCRATCH_GLOBAL;\n    scratch += (index - lane) * %" PRId64
            ";\n"
            "#define SLOT(type, offset) &AT(type, scratch, offset * (int64_t)SCRATCH_GLOBAL) + "
            "lane\n",
            plan->scratch_bytes);
    write_text(out, "    int64_t position = first + (index < count ? index : count - 1);\n");
}

static gpu_argument upload_words(lw_scope *s, const printer *p) {
    char *address;
    object *table = gpu_allocate(s, p->job->device, (int64_t)p->words.length, &address);
    if (!table || !scope_adopt(s, table)) return (gpu_argument){0};
    gpu_upload(s, p->job->device, table, 0, p->words.chars, (int64_t)p->words.length);
    return (gpu_argument){table};
}

/* Writes the parameters, and returns how many arguments there are for them. */
static int print_head(source *src, const printer *p, gpu_argument *arguments) {
    int buffers = (int)smaller(port_count(p->job->region), MOST_BUFFERS + 1),
        count = CHUNK_ARGUMENTS;
    size_t words = p->words.length / sizeof(int64_t);
    if (CHUNK_ARGUMENTS + (size_t)buffers + words <= MOST_PARAMETERS) {
        write_text(&src->text,
                   "typedef struct { int64_t at[%zu]; } word_list;\n#define WORD(i) words.at[i]\n",
                   words);
        arguments[count++] = (gpu_argument){NULL, p->words.chars, p->words.length};
    } else {
        write_text(&src->text,
                   "typedef GLOBAL const int64_t *word_list;\n#define WORD(i) words[i]\n");
        arguments[count++] = upload_words(src->text.scope, p);
    }
    write_text(&src->text,
               "KERNEL_ENTRY(int64_t first, int64_t count, GLOBAL char *scratch, word_list words");
    for (int i = 0; i < port_count(p->job->region); i++) {
        if (!port_array(p->job, i)->device) continue;
        write_text(&src->text, ", GLOBAL char *b%d", (int)smaller(i, MOST_BUFFERS));
        arguments[count++] = buffer_argument(port_array(p->job, i));
        if (i >= MOST_BUFFERS) break;
    }
    write_text(&src->text, ") {\n");
    return count;
}

static void print_and_launch(lw_scope *s, const item_plan *plan, const gpu_job *job) {
    printer p = {.plan = plan, .job = job, .body = {s}, .words = {s}};
    joint_batch_find(&p.batch, job);
    print_body(&p);
    if (p.words.length == 0) return; /* every output is empty */

    gpu_argument arguments[MOST_PARAMETERS];
    source src = source_begin(s, job->device);
    include_texts(&src, &p);
    int count = print_head(&src, &p, arguments);
    print_opening(&src.text, &p);
    write_chars(&src.text, p.body.chars, p.body.length);
    write_text(&src.text, "}\n");
    launch_in_chunks(s, job,
                     (chunked_launch){source_compile(&src), plan->group_size,
                                      plan->placement == IN_GROUP, plan->scratch_bytes, count,
                                      arguments});
}

/* Replaces the arrays on the device by row-major ones, not yet filled, that share one buffer. */
static void move_in_together(lw_scope *s, const device *d, int count, lw_array **arrays) {
    enum { ALIGNMENT = 16 };
    int64_t total = 0;
    for (int i = 0; i < count; i++)
        if (arrays[i]->device)
            total = saturating_add(total, round_up(array_bytes(arrays[i]), ALIGNMENT));
    char *address;
    object *buffer = gpu_allocate(s, d, total, &address);
    if (!buffer || !scope_adopt(s, buffer)) return;
    for (int i = 0; i < count; i++) {
        if (!arrays[i]->device) continue;
        lw_array *x = arrays[i] = array_new(s, arrays[i]->dtype, arrays[i]->rank, arrays[i]->shape);
        if (!scope_ok(s)) return;
        array_set_row_major(x);
        x->owner = object_retain(buffer);
        x->device = d;
        x->data = address;
        address += round_up(array_bytes(x), ALIGNMENT);
    }
}

/* The arrays for which there are no parameters left are copied through one buffer. */
static void run_crowded(lw_scope *s, const item_plan *plan) {
    const gpu_job *job = plan->job;
    int count = port_count(job->region), inputs = job->region->input_count;
    lw_array **arrays = scope_allocate(s, count, sizeof(lw_array *));
    if (!arrays) return;
    for (int i = 0; i < count; i++) arrays[i] = port_array(job, i);
    move_in_together(s, job->device, count - MOST_BUFFERS, arrays + MOST_BUFFERS);
    for (int i = MOST_BUFFERS; i < inputs && scope_ok(s); i++)
        if (arrays[i]->device) device_copy(s, job->inputs[i], arrays[i]);
    gpu_job together = *job;
    together.inputs = arrays;
    together.outputs = arrays + inputs;
    if (scope_ok(s)) print_and_launch(s, plan, &together);
    for (int i = (int)larger(MOST_BUFFERS, inputs); i < count && scope_ok(s); i++)
        device_copy(s, arrays[i], port_array(job, i));
}

void run_printed(lw_scope *s, const item_plan *plan) {
    if (port_count(plan->job->region) > MOST_BUFFERS + 1)
        run_crowded(s, plan);
    else
        print_and_launch(s, plan, plan->job);
}
