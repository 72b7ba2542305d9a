/* Running sums, products and recurrences. Threads share out items and strips of columns, and each
 * column is done in order. */
#include <string.h>

#include "base/checked.h"
#include "base/parallel.h"
#include "devices/cpu/cpu.h"
#include "devices/cpu/run.h"

enum { WIDEST_STRIP = 1024, ELEMENTS_BETWEEN_POLLS = 1 << 18 };

typedef struct {
    void (*loop)(const scan_run *run);
    char *result;
    const char *x, *factors; /* row-major, in the result's shape */
    int64_t size, length, columns, strip_count;
} scanning;

static void scan_strip(const scanning *job, int64_t item, int64_t column, worker *self) {
    int64_t width = smaller(WIDEST_STRIP, job->columns - column), pitch = job->columns * job->size;
    int64_t offset = item * job->length * pitch + column * job->size;
    if (job->x != job->result)
        memcpy(job->result + offset, job->x + offset, (size_t)(width * job->size));
    int64_t most_rows =
        job->length * width > ELEMENTS_BETWEEN_POLLS ? ELEMENTS_BETWEEN_POLLS / width : job->length;
    for (int64_t row = 1; row < job->length; row += most_rows) {
        if (row > 1 && worker_should_stop(self)) return;
        int64_t at = offset + row * pitch;
        job->loop(&(scan_run){job->result + at, job->x + at, job->factors + at,
                              smaller(most_rows, job->length - row), width, job->columns});
    }
}

static void scan_range(const void *context, int64_t begin, int64_t end, worker *self) {
    const scanning *job = context;
    int64_t item = begin / job->strip_count, strip = begin % job->strip_count;
    for (int64_t unit = begin; unit < end; unit++) {
        scan_strip(job, item, strip * WIDEST_STRIP, self);
        if (++strip == job->strip_count) strip = 0, item++;
    }
}

/* The elements of `x` laid out as `model`: its own if they are, or else copied to `room`, which
 * is made if it is NULL. */
static const char *laid_out_as(lw_scope *s, lw_array *x, const lw_array *model, lw_array *room) {
    if (x->dtype == model->dtype && array_is_row_major(x) && array_size(x) == array_size(model))
        return x->data;
    if (!room) {
        room = array_new(s, model->dtype, model->rank, model->shape);
        array_allocate(s, room);
    }
    cpu_copy(s, x, room);
    return room->data;
}

void run_scan(lw_scope *s, const cpu_job *job) {
    lw_array *result = job->outputs[0];
    const slot *core = job->region->outputs[0];
    const loop_table *loops = job->isa->loops[result->dtype];
    bool has_factors = job->region->steps->kind == STEP_RECURRENCE;
    scanning work = {.loop = has_factors                        ? loops->recurrence
                             : job->region->steps->op == OP_ADD ? loops->running_sum
                                                                : loops->running_product,
                     .result = result->data,
                     .x = laid_out_as(s, job->inputs[has_factors], result, result),
                     .size = dtype_size(result->dtype),
                     .length = core->shape[0],
                     .columns = core->rows / core->shape[0]};
    work.factors = has_factors ? laid_out_as(s, job->inputs[0], result, NULL) : work.x;
    work.strip_count = divide_up(work.columns, WIDEST_STRIP);
    parallel_run(s, &(parallel_loop){.count = job->item_count * work.strip_count,
                                     .unit_nanoseconds =
                                         5 + 0.5 * (double)core->rows / (double)work.strip_count,
                                     .run = scan_range,
                                     .context = &work});
}
