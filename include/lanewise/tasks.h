/* Queues, and groups of tasks that stop together. Queues, tasks and groups are handles that belong
 * to a scope, and that lw_retain keeps longer. After an error a new one is NULL, which is safe to
 * pass on. Any thread may use a handle, with a scope of its own. Only lw_scope_cancel is safe in a
 * signal handler. */
#ifndef LANEWISE_TASKS_H
#define LANEWISE_TASKS_H

#include "control.h"

/* How a call that may wait has ended. Unless it is done, it has changed nothing. */
typedef enum {
    LW_DONE,
    LW_CLOSED,    /* the queue is closed, and for a reader also empty */
    LW_TIMED_OUT, /* neither this nor the last is an error of the scope */
    LW_FAILED     /* the scope has an error, which may be that it was cancelled */
} lw_outcome;

/* Timeouts are in seconds. With 0 a call does not wait. */
#define LW_FOREVER 1e300

/* Queues. A record is a list of arrays, and records come out in the order in which they went in. */

typedef struct lw_queue lw_queue;

/* It holds up to `capacity` records, which must be at least 1. */
LW_API lw_queue *lw_queue_new(lw_scope *s, int64_t capacity);
/* Writers get LW_CLOSED from now on, and readers do once it is empty. */
LW_API void lw_queue_close(lw_queue *q);

/* Waits for room. Borrowed memory is copied, so the caller may use it again at once. */
LW_API lw_outcome lw_queue_put(lw_scope *s, lw_queue *q, int count, lw_array *const *record,
                               double timeout);
/* Waits for a record. One that does not have `count` arrays is an error, and stays in the queue.
 * Unless the call is done, every array is a placeholder. */
LW_API lw_outcome lw_queue_get(lw_scope *s, lw_queue *q, int count, lw_array **record,
                               double timeout);
/* The same for `*record_count` records, one after another in `records`, which may be more than the
 * capacity. It sets `*record_count` to how many it took: all, or what a closed queue had left. */
LW_API lw_outcome lw_queue_get_many(lw_scope *s, lw_queue *q, int64_t *record_count, int count,
                                    lw_array **records, double timeout);

/* A put and a get that can be traced: effects, which keep their order. Each returns a bool scalar
 * that is false in place of LW_CLOSED, and lw_dequeue then gives zeros. Its results are on the
 * host, and have no derivative. Under lw_vmap either is an error. */
LW_API lw_array *lw_enqueue(lw_scope *s, lw_queue *q, int count, lw_array *const *record);
LW_API lw_array *lw_dequeue(lw_scope *s, lw_queue *q, int count, const lw_spec *specs,
                            lw_array **record);

/* Tasks */

typedef struct lw_task_group lw_task_group;
typedef struct lw_task lw_task;

/* The first error of one of its tasks cancels a group. So does cancelling the task that made it. */
LW_API lw_task_group *lw_task_group_new(lw_scope *s);
/* Cancels its tasks, and closes the queues that they wait on. Until lw_task_group_wait, it also
 * closes any that the thread which made the group waits on. */
LW_API void lw_task_group_cancel(lw_task_group *group);
/* Returns when every task has ended, and gives the scope the first one's error. If the scope has
 * failed or is cancelled, the group is cancelled first. Call it before freeing what the tasks use;
 * a group that is dropped without it is cancelled and waited for. */
LW_API void lw_task_group_wait(lw_scope *s, lw_task_group *group);

/* Calls `run` on a new thread, with a new scope. The task's error is the one that this scope has
 * when `run` returns. Ending with LW_ERROR_CANCELLED after a cancel is no error of the group. */
LW_API lw_task *lw_task_spawn(lw_scope *s, lw_task_group *group,
                              void (*run)(lw_scope *s, void *user), void *user);
/* Cancels the task's scope, and the groups that it made. */
LW_API void lw_task_cancel(lw_task *task);
LW_API bool lw_task_is_done(lw_task *task);
/* Waits for its end, and gives the scope its error. */
LW_API lw_outcome lw_task_wait(lw_scope *s, lw_task *task, double timeout);

#endif
