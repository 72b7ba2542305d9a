/* Scopes for calls from Python: errors, warnings, the GIL, Ctrl-C and cancelled tasks. */
#include "binding.h"

#include <pthread.h>

#include "tasks/task.h"

static PyObject *cancelled_error, *device_error, *warn_function;
static unsigned long main_thread;

PyObject *package_attribute(const char *module, const char *name) {
    PyObject *imported = PyImport_ImportModule(module);
    PyObject *attribute = imported ? PyObject_GetAttrString(imported, name) : NULL;
    Py_XDECREF(imported);
    return attribute;
}

/* The GIL is given up only around long kernels, so small calls do not pay for it, and callbacks and
 * foreign deleters always have it. */
static void release_gil(lw_scope *s) { s->host_state = PyEval_SaveThread(); }

static void take_gil(lw_scope *s) {
    PyEval_RestoreThread(s->host_state);
    s->host_state = NULL;
}

/* In a long series of short kernels, this is also where other threads get their turn. During a long
 * kernel only the main thread, which alone runs signal handlers, tries for the GIL: at exit that
 * would end any other thread with its helpers still at work. */
static bool is_interrupted(lw_scope *s) {
    if (thread_is_cancelled()) return true;
    bool was_released = s->host_state != NULL;
    if (was_released && PyThread_get_thread_ident() != main_thread) return false;
    if (!was_released) release_gil(s);
    take_gil(s);
    bool raised = PyErr_Occurred() || PyErr_CheckSignals() < 0;
    if (was_released) release_gil(s);
    return raised;
}

static const scope_host python_host = {release_gil, take_gil, is_interrupted};

/* If the filters turn it into an exception, that is raised when the call ends. */
static void forward_warning(lw_warning kind, const char *message, void *unused) {
    (void)unused;
    if (PyErr_Occurred()) return;
    PyObject *is_linalg = kind == LW_WARNING_LINALG ? Py_True : Py_False;
    Py_XDECREF(PyObject_CallFunction(warn_function, "yO", message, is_linalg));
}

static void become_main_thread(void) { main_thread = PyThread_get_thread_ident(); }

static bool find_main_thread(void) {
    PyObject *finder = package_attribute("threading", "main_thread");
    PyObject *thread = finder ? PyObject_CallNoArgs(finder) : NULL;
    PyObject *ident = thread ? PyObject_GetAttrString(thread, "ident") : NULL;
    if (ident) main_thread = PyLong_AsUnsignedLong(ident);
    Py_XDECREF(finder);
    Py_XDECREF(thread);
    Py_XDECREF(ident);
    pthread_atfork(NULL, NULL, become_main_thread);
    return !PyErr_Occurred();
}

bool scopes_init(void) {
    cancelled_error = package_attribute("lanewise._errors", "Cancelled");
    device_error = cancelled_error ? package_attribute("lanewise._errors", "DeviceError") : NULL;
    warn_function = device_error ? package_attribute("lanewise._errors", "warn") : NULL;
    lw_set_warning_handler(forward_warning, NULL);
    return warn_function && find_main_thread();
}

void open_scope(lw_scope *s) {
    scope_init(s, &python_host);
    if (thread_is_cancelled()) lw_scope_cancel(s);
}

bool python_ok(lw_scope *s) {
    if (PyErr_Occurred()) scope_fail(s, LW_ERROR_CANCELLED, "a Python exception was raised");
    return scope_ok(s);
}

void append_new(lw_scope *s, PyObject *list, PyObject *item) {
    if (python_ok(s) && item) PyList_Append(list, item);
    Py_XDECREF(item);
    python_ok(s);
}

static PyObject *exception_for(lw_status status) {
    switch (status) {
    case LW_ERROR_TYPE: return PyExc_TypeError;
    case LW_ERROR_INDEX: return PyExc_IndexError;
    case LW_ERROR_MEMORY: return PyExc_MemoryError;
    case LW_ERROR_CANCELLED: return cancelled_error;
    case LW_ERROR_FILE: return PyExc_OSError;
    case LW_ERROR_DEVICE: return device_error;
    default: return PyExc_ValueError;
    }
}

PyObject *close_with_object(lw_scope *s, PyObject *result) {
    if (python_ok(s)) {
        scope_destroy(s);
        return result ? result : Py_NewRef(Py_None);
    }
    /* A Python exception came first, and goes on unchanged. Deleters must not run under it. */
    if (!PyErr_Occurred()) PyErr_Format(exception_for(s->status), "%s", s->message);
    PyObject *type, *exception, *traceback;
    PyErr_Fetch(&type, &exception, &traceback);
    Py_XDECREF(result);
    scope_destroy(s);
    PyErr_Restore(type, exception, traceback);
    return NULL;
}

PyObject *close_with_array(lw_scope *s, lw_array *result) {
    return close_with_object(s, wrap_array(s, result));
}

int close_with_status(lw_scope *s) {
    PyObject *none = close_with_object(s, NULL);
    Py_XDECREF(none);
    return none ? 0 : -1;
}

PyObject *wrong_count(const char *name, int wanted, Py_ssize_t given) {
    return PyErr_Format(PyExc_TypeError, "%s() takes %d positional argument%s, but %zd were given",
                        name, wanted, wanted == 1 ? "" : "s", given);
}
