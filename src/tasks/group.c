/* Groups of tasks, and how a cancel spreads through them. */
#include "base/memory.h"
#include "tasks/task.h"

static lw_task_group *open_groups;

/* Stopping */

void task_stop(lw_task *task) {
    atomic_store(&task->is_cancelled, true);
    lw_scope_cancel(&task->scope);
    monitor_interrupt(task->thread, task->group->is_stopped);
    for (lw_task_group *each = open_groups; each; each = each->next)
        if (each->parent == task) group_stop(each);
}

void group_stop(lw_task_group *group) {
    if (group->is_stopped || group->has_ended) return;
    group->is_stopped = true;
    for (lw_task *each = group->running; each; each = each->next) task_stop(each);
    monitor_interrupt(group->owner, true);
}

void lw_task_group_cancel(lw_task_group *group) {
    if (!group) return;
    monitor_enter();
    group_stop(group);
    monitor_leave();
}

bool group_is_stopped(const lw_task_group *group) {
    monitor_enter();
    bool is_stopped = group->is_stopped;
    monitor_leave();
    return is_stopped;
}

bool owns_stopped_group(void) {
    for (const lw_task_group *each = open_groups; each; each = each->next)
        if (each->is_stopped && each->owner == thread_number()) return true;
    return false;
}

/* What their scopes hold may be in mid-change, and is left alone. */
void forget_other_threads(void) {
    for (lw_task_group *group = open_groups; group; group = group->next)
        for (lw_task *task = group->running, *next; task; task = next) {
            next = task->next;
            if (task->thread == thread_number()) continue;
            scope_fail(&task->scope, LW_ERROR_CANCELLED,
                       "the task belongs to the process that this one was forked from");
            task_finish(task);
        }
}

/* Ending */

static lw_outcome end_if_empty(void *self) {
    lw_task_group *group = self;
    if (group->running) return LW_TIMED_OUT;
    if (group->has_ended) return LW_DONE;
    group->has_ended = true;
    lw_task_group **link = &open_groups;
    while (*link != group) link = &(*link)->next;
    *link = group->next;
    return LW_DONE;
}

static bool is_inside(const lw_task_group *group) {
    monitor_enter();
    const lw_task *task = current_task;
    while (task && task->group && task->group != group) task = task->group->parent;
    bool found = task && task->group;
    monitor_leave();
    return found;
}

/* A cancelled task must still wait for the tasks that it made, so here it is not one. */
void group_end(lw_scope *s, lw_task_group *group) {
    if (is_inside(group)) scope_fail(s, LW_ERROR_VALUE, "a task cannot wait for its own group");
    lw_task *self = current_task;
    current_task = NULL;
    monitor_wait(s, "wait", &(request){group, end_if_empty, group}, LW_FOREVER);
    current_task = self;
}

static void cancel_and_end(lw_task_group *group) {
    lw_scope patient;
    scope_init(&patient, NULL);
    lw_task_group_cancel(group);
    group_end(&patient, group);
}

void lw_task_group_wait(lw_scope *s, lw_task_group *group) {
    if (!group) {
        scope_fail(s, LW_ERROR_VALUE, "lw_task_group_wait: the group is NULL");
        return;
    }
    group_end(s, group);
    if (is_inside(group)) return;
    if (!scope_continues(s)) cancel_and_end(group);
    const lw_task *failed = group->first_failed;
    if (!failed) return;
    /* This may have come from waiting for a task that the error cancelled. */
    if (lw_scope_status(s) == LW_ERROR_CANCELLED) s->status = LW_OK;
    lw_scope_fail(s, failed->scope.status, failed->scope.message);
}

/* Making */

static void destroy(object *self) {
    lw_task_group *group = (lw_task_group *)self;
    cancel_and_end(group);
    if (!group->has_ended) return; /* one of its own tasks let go last, and still needs it */
    lw_release(group->parent);
    lw_release(group->first_failed);
    memory_free(group);
}

lw_task_group *lw_task_group_new(lw_scope *s) {
    lw_task_group *group = memory_allocate(s, sizeof *group);
    if (!group) return NULL;
    *group = (lw_task_group){.parent = current_task};
    object_init(&group->header, destroy);
    lw_retain(group->parent);
    monitor_enter();
    group->owner = thread_number();
    group->is_stopped = thread_is_cancelled();
    group->next = open_groups;
    open_groups = group;
    monitor_leave();
    return scope_adopt(s, &group->header) ? group : NULL;
}
