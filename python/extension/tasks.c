/* Tasks and their groups. Each is a capsule, and a task's thread is Python's own. */
#include "tasks.h"

#include "tasks/task.h"

static const char group_name[] = "lanewise.TaskGroup", task_name[] = "lanewise.Task";

double to_timeout(lw_scope *s, PyObject *x) { return x == Py_None ? LW_FOREVER : to_real(s, x); }

void require_done(lw_outcome outcome, const char *operation, const char *awaited) {
    if (outcome == LW_TIMED_OUT)
        PyErr_Format(PyExc_TimeoutError, "%s: timed out waiting for %s", operation, awaited);
    if (outcome != LW_CLOSED) return;
    PyObject *type = package_attribute("lanewise._errors", "QueueClosed");
    if (type) PyErr_Format(type, "%s: the queue is closed", operation);
    Py_XDECREF(type);
}

/* Groups */

static PyObject *bind_task_group(lw_scope *s, PyObject *const *args) {
    (void)args;
    return wrap_handle(s, lw_task_group_new(s), group_name);
}

static PyObject *bind_cancel_group(lw_scope *s, PyObject *const *args) {
    lw_task_group_cancel(to_handle(s, args[0], group_name));
    return NULL;
}

static PyObject *bind_group_is_stopped(lw_scope *s, PyObject *const *args) {
    const lw_task_group *group = to_handle(s, args[0], group_name);
    return PyBool_FromLong(group && group_is_stopped(group));
}

/* Only Ctrl-C cuts the wait short. */
static PyObject *bind_end_group(lw_scope *s, PyObject *const *args) {
    lw_scope_clear_error(s);
    lw_task_group *group = to_handle(s, args[0], group_name);
    if (group) group_end(s, group);
    return NULL;
}

/* Tasks */

static PyObject *bind_task(lw_scope *s, PyObject *const *args) {
    (void)args;
    return wrap_handle(s, task_new(s), task_name);
}

static PyObject *bind_join_group(lw_scope *s, PyObject *const *args) {
    lw_task_group *group = to_handle(s, args[0], group_name);
    task_join(s, group, to_handle(s, args[1], task_name));
    return NULL;
}

static PyObject *bind_withdraw_task(lw_scope *s, PyObject *const *args) {
    lw_task *task = to_handle(s, args[0], task_name);
    if (task) task_withdraw(task);
    return NULL;
}

/* (task, a function that returns whether the group may go on). Python keeps the exception itself.
 */
static PyObject *bind_run_task(lw_scope *s, PyObject *const *args) {
    lw_task *task = to_handle(s, args[0], task_name);
    if (!task || !task_begin(task)) return NULL;
    PyObject *went_well = PyObject_CallNoArgs(args[1]);
    if (went_well != Py_True) scope_fail(&task->scope, LW_ERROR_VALUE, "the task has failed");
    task_end(task);
    return went_well;
}

static PyObject *bind_cancel_task(lw_scope *s, PyObject *const *args) {
    lw_task_cancel(to_handle(s, args[0], task_name));
    return NULL;
}

static PyObject *bind_task_is_done(lw_scope *s, PyObject *const *args) {
    return PyBool_FromLong(lw_task_is_done(to_handle(s, args[0], task_name)));
}

static PyObject *bind_await_task(lw_scope *s, PyObject *const *args) {
    lw_task *task = to_handle(s, args[0], task_name);
    require_done(task_await(s, task, to_timeout(s, args[1])), "result", "the task");
    return NULL;
}

/* Whether this thread runs a task that has been cancelled. */
static PyObject *bind_is_cancelled(lw_scope *s, PyObject *const *args) {
    (void)s, (void)args;
    return PyBool_FromLong(thread_is_cancelled());
}

OBJECT_BINDING(task_group, 0)
OBJECT_BINDING(cancel_group, 1)
OBJECT_BINDING(group_is_stopped, 1)
OBJECT_BINDING(end_group, 1)
OBJECT_BINDING(task, 0)
OBJECT_BINDING(join_group, 2)
OBJECT_BINDING(withdraw_task, 1)
OBJECT_BINDING(run_task, 2)
OBJECT_BINDING(cancel_task, 1)
OBJECT_BINDING(task_is_done, 1)
OBJECT_BINDING(await_task, 2)
OBJECT_BINDING(is_cancelled, 0)

PyMethodDef task_functions[] = {METHOD(task_group, NULL),
                                METHOD(cancel_group, NULL),
                                METHOD(group_is_stopped, NULL),
                                METHOD(end_group, NULL),
                                METHOD(task, NULL),
                                METHOD(join_group, NULL),
                                METHOD(withdraw_task, NULL),
                                METHOD(run_task, NULL),
                                METHOD(cancel_task, NULL),
                                METHOD(task_is_done, NULL),
                                METHOD(await_task, NULL),
                                METHOD(is_cancelled, NULL),
                                {0}};
