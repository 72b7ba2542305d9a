#include "base/lapack/threads.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/checked.h"
#include "base/clock.h"
#include "base/lapack/provider.h"
#include "lanewise/runtime.h"

enum {
    MOST_CALLS = 64, /* at once: OpenBLAS has a fixed number of buffers */
    NAP = 200 * MICROSECOND,
    WORTH_ITS_THREADS = 600 * MICROSECOND,
    ITS_THREADS_SCALE_WELL = 20 * MILLISECOND
};

static atomic_int calls, pauses; /* under way */

static struct {
    pthread_mutex_t mutex;
    int loops;     /* under way, from any of the user's threads */
    int own_count; /* the provider's thread count while we have lowered it, and else 0 */
} state = {.mutex = PTHREAD_MUTEX_INITIALIZER};

/* Calls can be as short as a mutex is slow, and waits for them are rare. */
static void nap(void) { nanosleep(&(struct timespec){.tv_nsec = NAP}, NULL); }

const lapack_routines *lapack_enter(lw_dtype dtype) {
    const lapack_library *library = lapack_current();
    int most_calls = library->set_threads ? MOST_CALLS : 1;
    while (atomic_fetch_add(&calls, 1) >= most_calls || atomic_load(&pauses) > 0) {
        lapack_leave();
        nap();
    }
    return &library->routines[dtype - LW_FLOAT32];
}

void lapack_leave(void) { atomic_fetch_sub(&calls, 1); }

/* Forks, and the end of the process */

void lapack_pause(void) {
    atomic_fetch_add(&pauses, 1);
    while (atomic_load(&calls) > 0) nap();
}

static void before_fork(void) {
    lapack_pause();
    pthread_mutex_lock(&state.mutex);
}

static void after_fork_in_parent(void) {
    pthread_mutex_unlock(&state.mutex);
    atomic_fetch_sub(&pauses, 1);
}

static void restore_count(void) {
    if (state.own_count) lapack_current()->set_threads(state.own_count);
    state.own_count = 0;
}

/* The threads whose loops were under way do not exist here. */
static void after_fork_in_child(void) {
    atomic_store(&calls, 0);
    atomic_store(&pauses, 0);
    state.loops = 0;
    restore_count();
    pthread_mutex_unlock(&state.mutex);
}

/* The provider is loaded by now, so ours is the first to run before a fork, and the last after. */
static void register_fork_handlers(void) {
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

/* Loops. Where several overlap, the lowest count holds until the last one ends. */

static void begin_loop(int most_threads) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_fork_handlers);
    const lapack_library *library = lapack_current();
    pthread_mutex_lock(&state.mutex);
    state.loops++;
    if (library->set_threads && library->get_threads() > most_threads) {
        if (!state.own_count) state.own_count = library->get_threads();
        library->set_threads(most_threads);
    }
    pthread_mutex_unlock(&state.mutex);
}

static void end_loop(void) {
    pthread_mutex_lock(&state.mutex);
    if (state.loops > 0 && --state.loops == 0) restore_count();
    pthread_mutex_unlock(&state.mutex);
}

static void run_in_turn(const void *context, int64_t begin, int64_t end, worker *self) {
    (void)begin, (void)end;
    const parallel_loop *loop = context;
    for (int64_t unit = 0; unit < loop->count && !worker_should_stop(self); unit++) {
        loop->run(loop->context, unit, unit + 1, self);
        self->is_fresh = false;
    }
}

static bool suits_its_threads(const parallel_loop *loop, int threads) {
    if (!lapack_current()->set_threads) return true;
    if (loop->count == 1) return loop->unit_nanoseconds >= WORTH_ITS_THREADS;
    return loop->count <= threads / 4 && loop->unit_nanoseconds >= ITS_THREADS_SCALE_WELL;
}

void lapack_parallel_run(lw_scope *s, const parallel_loop *loop) {
    int threads = lw_get_num_threads();
    parallel_loop as_one_unit = {1, (double)loop->count * loop->unit_nanoseconds,
                                 loop->scratch_size, run_in_turn, loop};
    if (lapack_deputy()) {
        parallel_run(s, &as_one_unit);
        return;
    }
    bool takes_turns = suits_its_threads(loop, threads);
    begin_loop(takes_turns ? threads : 1);
    parallel_run(s, takes_turns ? &as_one_unit : loop);
    end_loop();
}
