#include "base/pool.h"

#include <pthread.h>
#include <signal.h>

#include "base/clock.h"
#include "base/scope.h"

/* Waking a sleeping thread takes tens of microseconds, so both sides spin about that long first. */
enum { SPIN_TIME = 100 * MICROSECOND, WAIT_SLICE = 10 * MILLISECOND, STACK_SIZE = 1 << 20 };

static struct {
    pthread_mutex_t mutex;
    pthread_cond_t offered, finished;
    int threads;
    bool busy; /* from an offer until its last helper has left */
    void (*work)(void *context, int seat);
    void *context;
    atomic_int free_seats, seated;
} pool = {.mutex = PTHREAD_MUTEX_INITIALIZER,
          .offered = PTHREAD_COND_INITIALIZER,
          .finished = PTHREAD_COND_INITIALIZER};

static void relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static void spin_until(bool (*condition)(void)) {
    int64_t deadline = clock_now() + SPIN_TIME;
    while (!condition() && clock_now() < deadline) relax();
}

/* The mutex is held only for moments, so sleeping on it would cost more than it saves. */
static void lock_pool(void) {
    for (int tries = 0; tries < 200; tries++) {
        if (pthread_mutex_trylock(&pool.mutex) == 0) return;
        relax();
    }
    pthread_mutex_lock(&pool.mutex);
}

static void unlock_pool(void) { pthread_mutex_unlock(&pool.mutex); }

static bool seat_is_free(void) { return atomic_load(&pool.free_seats) > 0; }
static bool helpers_have_left(void) { return atomic_load(&pool.seated) == 0; }

static void *serve(void *unused) {
    (void)unused;
    for (;;) {
        spin_until(seat_is_free);
        lock_pool();
        while (!seat_is_free()) pthread_cond_wait(&pool.offered, &pool.mutex);
        int seat = atomic_fetch_sub(&pool.free_seats, 1);
        atomic_fetch_add(&pool.seated, 1);
        unlock_pool();

        pool.work(pool.context, seat);

        lock_pool();
        if (atomic_fetch_sub(&pool.seated, 1) == 1) pthread_cond_signal(&pool.finished);
        unlock_pool();
    }
    return NULL;
}

/* Only the forking thread exists in the child. */
static void reset_in_child(void) {
    pthread_cond_init(&pool.offered, NULL);
    pthread_cond_init(&pool.finished, NULL);
    pool.threads = 0;
    pool.busy = false;
    atomic_store(&pool.free_seats, 0);
    atomic_store(&pool.seated, 0);
    unlock_pool();
}

static void register_fork_handlers(void) { pthread_atfork(lock_pool, unlock_pool, reset_in_child); }

/* Helpers block every signal, so that handlers run on the user's threads. If the system refuses a
 * thread, the work goes on with fewer. */
static void start_threads(int wanted) {
    sigset_t all, saved;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_t thread;
    while (pool.threads < wanted && pthread_create(&thread, &attributes, serve, NULL) == 0)
        pool.threads++;
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
}

static bool offer_seats(int helpers, void (*work)(void *context, int seat), void *context) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_fork_handlers);
    lock_pool();
    bool available = !pool.busy;
    if (available) {
        if (pool.threads < helpers) start_threads(helpers);
        pool.busy = true;
        pool.work = work;
        pool.context = context;
        atomic_store(&pool.free_seats, helpers);
    }
    unlock_pool();
    if (available) pthread_cond_broadcast(&pool.offered);
    return available;
}

static void wait_one_slice(void) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_nsec += WAIT_SLICE;
    deadline.tv_sec += deadline.tv_nsec / SECOND;
    deadline.tv_nsec %= SECOND;
    lock_pool();
    if (!helpers_have_left()) pthread_cond_timedwait(&pool.finished, &pool.mutex, &deadline);
    unlock_pool();
}

static void withdraw_seats(lw_scope *s) {
    lock_pool();
    atomic_store(&pool.free_seats, 0);
    unlock_pool();
    spin_until(helpers_have_left);
    while (!helpers_have_left()) {
        wait_one_slice();
        scope_poll(s);
    }
    lock_pool();
    pool.busy = false;
    unlock_pool();
}

void pool_run(lw_scope *s, int helpers, void (*work)(void *context, int seat), void *context) {
    bool helped = helpers > 0 && offer_seats(helpers, work, context);
    work(context, 0);
    if (helped) withdraw_seats(s);
}
