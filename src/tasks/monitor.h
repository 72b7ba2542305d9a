/* One lock guards every queue, task and group, and is only ever held to move a few pointers. So
 * stopping a tree of tasks and closing their queues is one step to all other threads, there is no
 * order of locks to get wrong, and a fork has one lock to wait for. */
#ifndef LANEWISE_TASKS_MONITOR_H
#define LANEWISE_TASKS_MONITOR_H

#include "base/scope.h"
#include "lanewise/tasks.h"

void monitor_enter(void);
void monitor_leave(void);

/* What a thread waits for. */
typedef struct {
    const void *subject; /* the queue, task or group whose changes matter */
    /* Runs under the lock, and perhaps without the host's. LW_TIMED_OUT means "not yet". */
    lw_outcome (*attempt)(void *context);
    void *context;
    bool *is_closed; /* the subject's, if it is a queue */
} request;

/* Makes attempts until one has an outcome. Once the scope or the thread's task is cancelled it
 * makes no more, so a wait that fails has had no effect. */
lw_outcome monitor_wait(lw_scope *s, const char *operation, const request *r, double timeout);

/* The rest are for the holder of the lock. */

/* A number that no other thread has had. It is never 0. */
int64_t thread_number(void);
/* Tells those who wait on `subject` that it has changed. */
void monitor_wake(const void *subject);
/* Wakes a thread if it waits, and perhaps closes the queue that it waits on. */
void monitor_interrupt(int64_t thread, bool closes_queue);

#endif
