/* The inside of tasks and groups. They form a tree: a group has tasks, and a task has the groups
 * that its thread made. A cancel goes down that tree, and an error goes up one level at a time. */
#ifndef LANEWISE_TASKS_TASK_H
#define LANEWISE_TASKS_TASK_H

#include "tasks/monitor.h"

/* What is not atomic here is guarded by the monitor. */

struct lw_task {
    object header;
    atomic_bool is_cancelled;
    bool is_done;
    int64_t thread;       /* 0 until it begins */
    lw_task_group *group; /* which holds it, from its joining until it is done */
    lw_task *next;
    void (*run)(lw_scope *s, void *user);
    void *user;
    lw_scope scope; /* its thread's; once the task is done, only its error is left */
};

struct lw_task_group {
    object header;
    lw_task *running;
    lw_task *parent, *first_failed; /* it holds both; either may be NULL */
    int64_t owner;                  /* the thread that made it */
    bool is_stopped, has_ended;
    lw_task_group *next; /* among those that have not ended */
};

/* The task that this thread runs, or NULL. */
extern _Thread_local lw_task *current_task;

static inline bool task_is_cancelled(const lw_task *task) {
    return atomic_load_explicit(&task->is_cancelled, memory_order_relaxed);
}

static inline bool thread_is_cancelled(void) {
    const lw_task *task = current_task;
    return task && task_is_cancelled(task);
}

/* The steps of lw_task_spawn, for a front end that brings its own threads. */

/* It belongs to the scope, or is NULL. */
lw_task *task_new(lw_scope *s);
/* From here the group waits for it. */
bool task_join(lw_scope *s, lw_task_group *group, lw_task *task);
/* Undoes that, unless it has begun. */
void task_withdraw(lw_task *task);
/* These two are called on its thread. The first returns false if it was withdrawn. The second takes
 * the task's error from its scope. */
bool task_begin(lw_task *task);
void task_end(lw_task *task);

/* lw_task_wait, without passing on the error. */
lw_outcome task_await(lw_scope *s, lw_task *task, double timeout);

/* Waits until it has no tasks, and ends it. Only cancelling the scope itself cuts that short. */
void group_end(lw_scope *s, lw_task_group *group);
bool group_is_stopped(const lw_task_group *group);

/* The rest are for the holder of the monitor's lock. */

void group_stop(lw_task_group *group);
void task_stop(lw_task *task);
/* Takes a task out of its group, and drops the group's reference. */
void task_finish(lw_task *task);
/* Whether this thread made a group that has been stopped, and has not ended. */
bool owns_stopped_group(void);
/* In the child of a fork, ends the tasks whose threads are gone. */
void forget_other_threads(void);

#endif
