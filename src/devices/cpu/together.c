/* The loops lie end to end along a line of estimated time, and threads claim stretches of that. */
#include "devices/cpu/together.h"

#include "base/clock.h"
#include "base/lapack/threads.h"
#include "devices/cpu/tile_plan.h"

enum { TICK = MICROSECOND };

typedef struct {
    const cpu_task *task;
    tile_plan plan;
    parallel_loop loop;
    int64_t start, end; /* in ticks */
} stretch;

typedef struct {
    int64_t count;
    stretch *stretches;
} timeline;

/* It never falls as the tick rises, so each unit belongs to exactly one range of ticks. */
static int64_t unit_at(const stretch *own, int64_t tick) {
    if (tick <= own->start) return 0;
    if (tick >= own->end) return own->loop.count;
    double fraction = (double)(tick - own->start) / (double)(own->end - own->start);
    return smaller((int64_t)(fraction * (double)own->loop.count), own->loop.count);
}

static void run_ticks(const void *context, int64_t begin, int64_t end, worker *self) {
    const timeline *line = context;
    int64_t low = 0;
    for (int64_t high = line->count; low < high;) {
        int64_t middle = (low + high) / 2;
        if (line->stretches[middle].end <= begin)
            low = middle + 1;
        else
            high = middle;
    }
    for (int64_t i = low; i < line->count && line->stretches[i].start < end; i++) {
        const stretch *own = &line->stretches[i];
        int64_t first = unit_at(own, begin), last = unit_at(own, end);
        self->is_fresh = true; /* the scratch was another region's */
        if (first < last) own->loop.run(own->loop.context, first, last, self);
    }
}

static const lw_array *array_at(const cpu_task *task, int position) {
    int output = position - task->region->input_count;
    return output < 0 ? task->inputs[position] : task->outputs[output];
}

/* Whether a plan suits another task too, once its ports point at that one's arrays. */
static bool suits_too(const stretch *model, const cpu_task *task) {
    const region *r = task->region;
    if (model->task->region != r || model->plan.crossings) return false;
    for (int i = 0; i < r->input_count + r->output_count; i++) {
        const lw_array *x = array_at(model->task, i), *y = array_at(task, i);
        if (model->plan.ports[i].data != x->data ||
            (x != y && !(shape_equal(x->rank, x->shape, y->rank, y->shape) &&
                         shape_equal(x->rank, x->strides, y->rank, y->strides))))
            return false;
    }
    return true;
}

/* A layer's weights and biases take turns, so a few of the latest plans are tried. */
static bool reuse_plan(lw_scope *s, timeline *line, arena *memory) {
    enum { LATEST = 8 };
    stretch *own = &line->stretches[line->count];
    for (int64_t i = line->count - 1; i >= larger(line->count - LATEST, 0); i--) {
        if (!suits_too(&line->stretches[i], own->task)) continue;
        int count = own->task->region->input_count + own->task->region->output_count;
        own->plan = line->stretches[i].plan;
        port *ports = own->plan.ports =
            arena_copy(s, memory, own->plan.ports, count, sizeof *ports);
        for (int j = 0; ports && j < count; j++) ports[j].data = array_at(own->task, j)->data;
        return true;
    }
    return false;
}

static int64_t bytes_of_outputs(const cpu_task *task) {
    int64_t bytes = 0;
    for (int i = 0; i < task->region->output_count; i++)
        bytes += array_size(task->outputs[i]) * dtype_size(task->outputs[i]->dtype);
    return bytes;
}

void cpu_run_together(lw_scope *s, const cpu_task *tasks) {
    int64_t count = 0, bytes = 0;
    for (const cpu_task *task = tasks; task; task = task->next, count++)
        bytes += bytes_of_outputs(task);
    arena memory;
    arena_init(&memory);
    timeline line = {0, arena_allocate(s, &memory, count, sizeof(stretch))};
    parallel_loop whole = {.unit_nanoseconds = TICK, .run = run_ticks, .context = &line};
    for (const cpu_task *task = tasks; task && scope_ok(s); task = task->next) {
        cpu_job job = cpu_job_new(s, task->region, task->inputs, task->outputs, &memory);
        job.company_bytes = bytes;
        stretch *own = &line.stretches[line.count];
        own->task = task;
        if (scope_ok(s) && !reuse_plan(s, &line, &memory)) tile_plan_make(s, &job, &own->plan);
        if (!scope_ok(s)) break;
        own->loop = loop_over_tiles(&own->plan);
        if (own->plan.calls_lapack) {
            lapack_parallel_run(s, &own->loop);
            continue;
        }
        own->start = whole.count;
        whole.count += 1 + (int64_t)((double)own->loop.count * own->loop.unit_nanoseconds / TICK);
        own->end = whole.count;
        whole.scratch_size = larger(whole.scratch_size, own->loop.scratch_size);
        line.count++;
    }
    parallel_run(s, &whole);
    arena_destroy(&memory);
}
