#include "base/parallel.h"

#include <stdalign.h>

#include "base/block.h"
#include "base/checked.h"
#include "base/clock.h"
#include "base/float_mode.h"
#include "base/pool.h"
#include "base/scope.h"
#include "lanewise/runtime.h"

enum {
    LONG_WORK = 20 * MICROSECOND,       /* worth telling the host about */
    WORK_PER_THREAD = 10 * MICROSECOND, /* the least that is worth waking a thread for */
    SHORTEST_RANGE = 4 * MICROSECOND,
    LONGEST_RANGE = 500 * MICROSECOND,
    STACK_SCRATCH = 4096
};

typedef struct {
    const parallel_loop *loop;
    lw_scope *scope;
    char *scratch;
    int64_t scratch_stride, shortest_range, longest_range;
    int threads;
    alignas(64) atomic_llong next; /* the first unit that nobody has claimed */
} shared_loop;

bool worker_should_stop(worker *self) {
    if (self->is_caller) scope_poll(self->scope);
    return atomic_load_explicit(&self->scope->cancelled, memory_order_relaxed);
}

/* Ranges shrink as the work runs out, so that claims are few and the threads end together. */
static void claim_and_run(void *context, int seat) {
    shared_loop *shared = context;
    const parallel_loop *loop = shared->loop;
    worker self = {shared->scratch + seat * shared->scratch_stride, true, seat == 0, shared->scope};
    uint64_t mode = float_mode_enter();
    while (!worker_should_stop(&self)) {
        int64_t left = loop->count - atomic_load_explicit(&shared->next, memory_order_relaxed);
        int64_t size = clamp(left / (2 * (int64_t)shared->threads), shared->shortest_range,
                             shared->longest_range);
        int64_t begin = atomic_fetch_add_explicit(&shared->next, size, memory_order_relaxed);
        if (begin >= loop->count) break;
        loop->run(loop->context, begin, smaller(begin + size, loop->count), &self);
        self.is_fresh = false;
    }
    float_mode_leave(mode);
}

static void run_long(lw_scope *s, const parallel_loop *loop, double nanoseconds) {
    int threads = (int)smaller(lw_get_num_threads(), loop->count);
    if (nanoseconds < (double)threads * WORK_PER_THREAD)
        threads = (int)larger(1, (int64_t)(nanoseconds / WORK_PER_THREAD));
    shared_loop shared = {.loop = loop,
                          .scope = s,
                          .scratch_stride = round_up(loop->scratch_size, BLOCK_ALIGNMENT),
                          .shortest_range = 1 + (int64_t)(SHORTEST_RANGE / loop->unit_nanoseconds),
                          .longest_range = 1 + (int64_t)(LONGEST_RANGE / loop->unit_nanoseconds),
                          .threads = threads};
    block scratch = block_allocate(s, saturating_multiply(shared.scratch_stride, threads));
    if (!scratch.data) return;
    shared.scratch = scratch.data;
    begin_long_work(s);
    pool_run(s, threads - 1, claim_and_run, &shared);
    end_long_work(s);
    block_free(scratch);
}

static void run_short(lw_scope *s, const parallel_loop *loop) {
    alignas(BLOCK_ALIGNMENT) char on_stack[STACK_SCRATCH];
    bool fits = loop->scratch_size <= STACK_SCRATCH;
    block scratch = fits ? (block){.data = on_stack} : block_allocate(s, loop->scratch_size);
    if (!scratch.data) return;
    uint64_t mode = float_mode_enter();
    loop->run(loop->context, 0, loop->count, &(worker){scratch.data, true, true, s});
    float_mode_leave(mode);
    if (!fits) block_free(scratch);
}

void parallel_run(lw_scope *s, const parallel_loop *loop) {
    if (!scope_continues(s) || loop->count == 0) return;
    double nanoseconds = (double)loop->count * loop->unit_nanoseconds;
    if (nanoseconds < LONG_WORK)
        run_short(s, loop);
    else
        run_long(s, loop, nanoseconds);
    scope_continues(s);
}
