/* Memory is lent to the methods as memoryviews, which the library keeps valid until the operation
 * is done. */
#include "transport.h"

#include "dist/job.h"

static PyObject *view_of(const void *data, int64_t bytes) {
    return PyMemoryView_FromMemory(bytes > 0 ? (char *)data : "", (Py_ssize_t)bytes, PyBUF_WRITE);
}

static PyObject *list_of(const int *numbers, int count) {
    PyObject *list = PyList_New(count);
    for (int i = 0; list && i < count; i++) {
        PyObject *number = PyLong_FromLong(numbers[i]);
        if (!number || PyList_SetItem(list, i, number) < 0) Py_CLEAR(list);
    }
    return list;
}

static void discard(lw_scope *s, PyObject *returned) {
    Py_XDECREF(returned);
    python_ok(s);
}

static void start_sum(lw_scope *s, void *self, int slot, void *data, int count, lw_dtype dtype) {
    discard(s, PyObject_CallMethod(self, "start_sum", "iNs", slot,
                                   view_of(data, (int64_t)count * dtype_size(dtype)),
                                   lw_dtype_name(dtype)));
}

static void start_broadcast(lw_scope *s, void *self, int slot, void *data, int count, int root) {
    discard(s,
            PyObject_CallMethod(self, "start_broadcast", "iNi", slot, view_of(data, count), root));
}

static void start_gather(lw_scope *s, void *self, int slot, void *data, const int *counts,
                         const int *offsets) {
    int size = job_transport()->rank_count;
    discard(s, PyObject_CallMethod(self, "start_gather", "iNNN", slot,
                                   view_of(data, offsets[size - 1] + counts[size - 1]),
                                   list_of(counts, size), list_of(offsets, size)));
}

static bool is_done(lw_scope *s, void *self, int slot) {
    PyObject *answer = PyObject_CallMethod(self, "is_done", "i", slot);
    bool yes = answer == Py_True;
    discard(s, answer);
    return yes;
}

static void *open_window(lw_scope *s, void *self, const void *initial, int64_t bytes) {
    PyObject *window = PyObject_CallMethod(self, "open_window", "N", view_of(initial, bytes));
    python_ok(s);
    return window;
}

static void close_window(lw_scope *s, void *self, void *window) {
    (void)self;
    discard(s, PyObject_CallMethod(window, "close", NULL));
    Py_DECREF((PyObject *)window);
}

static void access_rows(lw_scope *s, void *window, int rank, bool adds, const int *rows, int count,
                        int width, lw_dtype dtype, void *data) {
    discard(s, PyObject_CallMethod(window, "access_rows", "iiNisN", rank, adds,
                                   list_of(rows, count), width, lw_dtype_name(dtype),
                                   view_of(data, (int64_t)count * width * dtype_size(dtype))));
}

/* Printing an exception ends the job too, through the package's hook. */
static void end_job(void *self, const char *message) {
    if (PyErr_Occurred()) PyErr_Print();
    Py_XDECREF(PyObject_CallMethod(self, "end_job", "s", message));
}

static void release(void *self) { Py_DECREF((PyObject *)self); }

void join_job(lw_scope *s, PyObject *transport, int rank, int size) {
    lw_dist_init(s, &(lw_transport){.size = sizeof(lw_transport),
                                    .context = Py_NewRef(transport),
                                    .rank = rank,
                                    .rank_count = size,
                                    .start_sum = start_sum,
                                    .start_broadcast = start_broadcast,
                                    .start_gather = start_gather,
                                    .is_done = is_done,
                                    .open_window = open_window,
                                    .close_window = close_window,
                                    .access_rows = access_rows,
                                    .end_job = end_job,
                                    .release = release});
}
