#include "tasks/monitor.h"

#include <pthread.h>

#include "base/checked.h"
#include "base/clock.h"
#include "tasks/task.h"

/* A signal handler can set a flag but cannot wake a thread, so sleepers look up this often. */
enum { LONGEST_SLEEP = 25 * MILLISECOND };

typedef struct sleeper {
    const request *request;
    int64_t thread;
    pthread_cond_t woken;
    struct sleeper *next;
} sleeper;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static sleeper *sleepers;

static void lock(void) { pthread_mutex_lock(&mutex); }
void monitor_leave(void) { pthread_mutex_unlock(&mutex); }

static void reset_in_child(void) {
    sleepers = NULL;
    forget_other_threads();
    monitor_leave();
}

static void register_fork_handlers(void) { pthread_atfork(lock, monitor_leave, reset_in_child); }

void monitor_enter(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_fork_handlers);
    lock();
}

int64_t thread_number(void) {
    static int64_t last;
    static _Thread_local int64_t own;
    if (!own) own = ++last;
    return own;
}

void monitor_wake(const void *subject) {
    for (sleeper *each = sleepers; each; each = each->next)
        if (each->request->subject == subject) pthread_cond_signal(&each->woken);
}

static void close_subject(const request *r) {
    if (!r->is_closed) return;
    *r->is_closed = true;
    monitor_wake(r->subject);
}

void monitor_interrupt(int64_t thread, bool closes_queue) {
    for (sleeper *each = sleepers; each; each = each->next) {
        if (each->thread != thread) continue;
        if (closes_queue) close_subject(each->request);
        pthread_cond_signal(&each->woken);
    }
}

/* The lock is given up meanwhile. */
static void sleep_on(const request *r, int64_t nanoseconds) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    nanoseconds += until.tv_nsec;
    until = (struct timespec){until.tv_sec + nanoseconds / SECOND, nanoseconds % SECOND};

    sleeper self = {r, thread_number(), PTHREAD_COND_INITIALIZER, sleepers};
    sleepers = &self;
    pthread_cond_timedwait(&self.woken, &mutex, &until);
    sleeper **link = &sleepers;
    while (*link != &self) link = &(*link)->next;
    *link = self.next;
    pthread_cond_destroy(&self.woken);
}

/* A thread that was awake when its group stopped closes the queue itself, on coming to it. */
static lw_outcome look(lw_scope *s, const request *r) {
    if (thread_is_cancelled()) {
        if (current_task->group->is_stopped) close_subject(r);
        lw_scope_cancel(s);
    }
    if (!scope_continues(s)) return LW_FAILED;
    lw_outcome outcome = r->attempt(r->context);
    if (outcome != LW_TIMED_OUT || !r->is_closed || !owns_stopped_group()) return outcome;
    close_subject(r);
    return r->attempt(r->context);
}

/* The host may run a signal handler when it is polled, and that may use a queue or fork. So it is
 * polled with no lock held, and with the thread not among the sleepers. */
static lw_outcome keep_looking(lw_scope *s, const request *r, int64_t deadline) {
    for (;;) {
        scope_poll(s);
        monitor_enter();
        lw_outcome outcome = look(s, r);
        int64_t left = deadline - clock_now();
        if (outcome == LW_TIMED_OUT && left > 0) {
            sleep_on(r, smaller(left, LONGEST_SLEEP));
            outcome = look(s, r);
        }
        monitor_leave();
        if (outcome != LW_TIMED_OUT || left <= 0) return outcome;
    }
}

lw_outcome monitor_wait(lw_scope *s, const char *operation, const request *r, double timeout) {
    if (!(timeout >= 0))
        scope_fail(s, LW_ERROR_VALUE, "%s: the timeout must be at least 0 seconds, not %g",
                   operation, timeout);
    if (!scope_ok(s)) return LW_FAILED;
    monitor_enter();
    lw_outcome outcome = look(s, r);
    monitor_leave();
    if (outcome != LW_TIMED_OUT || timeout == 0) return outcome;

    double nanoseconds = timeout * SECOND;
    int64_t deadline = nanoseconds < 0x1p62 ? clock_now() + (int64_t)nanoseconds : INT64_MAX;
    begin_long_work(s);
    outcome = keep_looking(s, r, deadline);
    end_long_work(s);
    return outcome;
}
