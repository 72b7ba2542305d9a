#include "devices/cpu/extremes.h"

#include <stdatomic.h>

#include "base/checked.h"
#include "base/parallel.h"

enum { WORTH_A_CALL = 4096, PIECE = 1 << 16 };

typedef struct {
    const loop_table *loops;
    const port *source;
    bool largest;
    int64_t piece_count; /* in each item */
    char *results;
    atomic_bool *order_matters;
} narrowing;

static void narrow_range(const void *context, int64_t begin, int64_t end, worker *self) {
    (void)self;
    const narrowing *job = context;
    const port *p = job->source;
    for (int64_t unit = begin; unit < end && !*job->order_matters; unit++) {
        int64_t item_offset, first = unit % job->piece_count * PIECE;
        layout_offsets(&p->items, unit / job->piece_count, 1, &item_offset);
        if (!job->loops->extreme(job->results + unit * p->size,
                                 p->data + item_offset + first * p->size,
                                 smaller(PIECE, p->rows - first), job->largest))
            *job->order_matters = true;
    }
}

void narrow_to_extremes(lw_scope *s, const cpu_job *job, port *source) {
    const loop_table *loops = job->isa->loops[job->outputs[0]->dtype];
    scalar_op op = job->region->steps->op;
    int size = source->size;
    if (!loops->extreme || (op != OP_MAXIMUM && op != OP_MINIMUM) || source->rows < WORTH_A_CALL ||
        source->core.rank != 1 || source->core.axes[0].stride != size)
        return;
    int64_t piece_count = divide_up(source->rows, PIECE), count = job->item_count * piece_count;
    atomic_bool order_matters = false;
    narrowing pieces = {loops,
                        source,
                        op == OP_MAXIMUM,
                        piece_count,
                        scope_allocate(s, count, (size_t)size),
                        &order_matters};
    double nanoseconds = 20 + 0.015 * (double)(smaller(source->rows, PIECE) * size);
    parallel_run(s, &(parallel_loop){count, nanoseconds, 0, narrow_range, &pieces});
    if (order_matters) return;

    layout_axis *axes = arena_allocate(s, job->memory, 2, sizeof *axes);
    if (!axes) return;
    layout items = layout_of(axes, 1, &job->item_count, &(int64_t){piece_count * size});
    layout core = layout_of(axes + 1, 1, &piece_count, &(int64_t){size});
    *source = port_new(s, job->memory, source->pack, pieces.results, size, items, core);
}
