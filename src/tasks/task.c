/* The life of one task. */
#include "tasks/task.h"

#include <pthread.h>
#include <string.h>

#include "base/memory.h"

_Thread_local lw_task *current_task;

static void destroy(object *self) { memory_free(self); }

lw_task *task_new(lw_scope *s) {
    lw_task *task = memory_allocate(s, sizeof *task);
    if (!task) return NULL;
    *task = (lw_task){0};
    object_init(&task->header, destroy);
    scope_init(&task->scope, NULL);
    return scope_adopt(s, &task->header) ? task : NULL;
}

bool task_join(lw_scope *s, lw_task_group *group, lw_task *task) {
    if (!group) scope_fail(s, LW_ERROR_VALUE, "spawn: the group is NULL");
    if (!group || !scope_ok(s)) return false;
    monitor_enter();
    if (group->has_ended) {
        scope_fail(s, LW_ERROR_VALUE, "spawn: the group has ended; make a new one");
    } else {
        lw_retain(task);
        task->group = group;
        task->next = group->running;
        group->running = task;
        if (group->is_stopped) task_stop(task);
    }
    monitor_leave();
    return scope_ok(s);
}

void task_finish(lw_task *task) {
    lw_task_group *group = task->group;
    lw_task **link = &group->running;
    while (*link != task) link = &(*link)->next;
    *link = task->next;
    task->group = NULL;
    task->is_done = true;
    monitor_wake(task);
    if (!group->running) monitor_wake(group);
    lw_release(task);
}

void task_withdraw(lw_task *task) {
    monitor_enter();
    if (task->group && !task->thread) task_finish(task);
    monitor_leave();
}

bool task_begin(lw_task *task) {
    monitor_enter();
    bool begins = task->group && !task->thread;
    if (begins) task->thread = thread_number();
    monitor_leave();
    if (begins) current_task = task;
    return begins;
}

void task_end(lw_task *task) {
    scope_destroy(&task->scope);
    current_task = NULL;
    monitor_enter();
    lw_task_group *group = task->group;
    bool has_obeyed = task->scope.status == LW_ERROR_CANCELLED && task_is_cancelled(task);
    if (!scope_ok(&task->scope) && !has_obeyed && !group->first_failed) {
        lw_retain(group->first_failed = task);
        group_stop(group);
    }
    task_finish(task);
    monitor_leave();
}

/* The group's reference is the thread's too. Nothing is left to do after it is dropped, so the
 * thread need not be joined. */
static void *run_task(void *self) {
    lw_task *task = self;
    task_begin(task);
    task->run(&task->scope, task->user);
    task_end(task);
    return NULL;
}

lw_task *lw_task_spawn(lw_scope *s, lw_task_group *group, void (*run)(lw_scope *s, void *user),
                       void *user) {
    if (!run) scope_fail(s, LW_ERROR_VALUE, "spawn: the function is NULL");
    lw_task *task = task_new(s);
    if (!task || !task_join(s, group, task)) return NULL;
    task->run = run;
    task->user = user;
    pthread_t thread;
    int fault = pthread_create(&thread, NULL, run_task, task);
    if (!fault) {
        pthread_detach(thread);
        return task;
    }
    task_withdraw(task);
    scope_fail(s, LW_ERROR_MEMORY, "spawn: the system gives no more threads: %s", strerror(fault));
    return NULL;
}

void lw_task_cancel(lw_task *task) {
    if (!task) return;
    monitor_enter();
    if (task->group) task_stop(task);
    monitor_leave();
}

static lw_outcome see_whether_done(void *task) {
    return ((const lw_task *)task)->is_done ? LW_DONE : LW_TIMED_OUT;
}

bool lw_task_is_done(lw_task *task) {
    monitor_enter();
    bool is_done = !task || task->is_done;
    monitor_leave();
    return is_done;
}

lw_outcome task_await(lw_scope *s, lw_task *task, double timeout) {
    if (!task || task == current_task) {
        scope_fail(s, LW_ERROR_VALUE, "result: %s",
                   task ? "a task cannot wait for itself" : "the task is NULL");
        return LW_FAILED;
    }
    return monitor_wait(s, "result", &(request){task, see_whether_done, task}, timeout);
}

lw_outcome lw_task_wait(lw_scope *s, lw_task *task, double timeout) {
    lw_outcome outcome = task_await(s, task, timeout);
    if (outcome != LW_DONE || scope_ok(&task->scope)) return outcome;
    lw_scope_fail(s, task->scope.status, task->scope.message);
    return LW_FAILED;
}
