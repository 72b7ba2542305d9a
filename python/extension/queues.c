/* Queues. A record's note is a Python function, from a tuple of its arrays to what `get` gives. */
#include "tasks.h"

#include "tasks/queue.h"

typedef struct {
    PyObject ob_base;
    lw_queue *queue; /* holds a reference */
} queue_object;

static PyTypeObject *queue_type;

static lw_queue *queue_of(PyObject *self) { return ((queue_object *)self)->queue; }

static bool has_one_holder(const object *x) { return atomic_load(&x->references) == 1; }

/* A record may refer to its own queue. The collector is told of records only while no call and no
 * graph holds the queue, and so none of them can move. */
static int traverse(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(queue_type);
    if (!has_one_holder((const object *)queue_of(self))) return 0;
    for (const record *each = queue_front(queue_of(self)); each; each = each->next)
        if (has_one_holder(each->note)) Py_VISIT(callable_in(each->note));
    return 0;
}

static void deallocate(PyObject *self) {
    PyObject_GC_UnTrack(self);
    lw_release(queue_of(self));
    PyObject_GC_Del(self);
    Py_DECREF((PyObject *)queue_type);
}

static PyObject *bind_queue(lw_scope *s, PyObject *const *args) {
    if (!queue_type)
        queue_type =
            collected_type("lanewise._core.Queue", sizeof(queue_object), traverse, deallocate);
    python_ok(s);
    lw_queue *q = lw_queue_new(s, to_integer(s, args[0]));
    queue_object *wrapped = q ? PyObject_GC_New(queue_object, queue_type) : NULL;
    if (!wrapped) return NULL;
    lw_retain(wrapped->queue = q);
    PyObject_GC_Track(wrapped);
    return (PyObject *)wrapped;
}

static lw_queue *to_queue(lw_scope *s, PyObject *x) {
    if (Py_TYPE(x) != queue_type)
        scope_fail(s, LW_ERROR_TYPE, "a %s is not a queue", type_phrase(x).chars);
    return scope_ok(s) && scope_adopt(s, object_retain((object *)queue_of(x))) ? queue_of(x) : NULL;
}

static PyObject *bind_close_queue(lw_scope *s, PyObject *const *args) {
    lw_queue_close(to_queue(s, args[0]));
    return NULL;
}

static lw_array *bind_with_own_memory(lw_scope *s, PyObject *const *args) {
    return with_own_memory(s, "put", to_array(s, args[0]));
}

/* (queue, leaves or None for each, note, timeout) */
static PyObject *bind_put_record(lw_scope *s, PyObject *const *args) {
    lw_queue *q = to_queue(s, args[0]);
    array_list arrays = to_optional_arrays(s, args[1]);
    object *note = &python_function(s, args[2])->header;
    require_done(queue_put(s, "put", q, arrays, note, to_timeout(s, args[3])), "put", "room");
    return NULL;
}

/* Only records from `put` have numbers and gaps, and their notes need no arrays. */
static void append_record(lw_scope *s, const record *r, void *list) {
    int count = r->count;
    for (int i = 0; i < r->count; i++)
        if (!r->arrays[i] || r->arrays[i]->is_literal) count = 0;
    PyObject *arrays = wrap_arrays(s, count, r->arrays), *note = callable_in(r->note);
    PyObject *value = arrays ? PyObject_CallFunctionObjArgs(note, arrays, NULL) : NULL;
    if (value) PyList_Append(list, value);
    python_ok(s);
    Py_XDECREF(value);
    Py_XDECREF(arrays);
}

/* (operation, queue, how many, timeout) -> a list */
static PyObject *bind_get_records(lw_scope *s, PyObject *const *args) {
    const char *operation = to_text(s, args[0]);
    lw_queue *q = to_queue(s, args[1]);
    int64_t wanted = to_integer(s, args[2]);
    double timeout = to_timeout(s, args[3]);
    PyObject *list = scope_ok(s) ? PyList_New(0) : NULL;
    if (list)
        require_done(queue_take(s, operation, q, wanted, timeout, append_record, list), operation,
                     wanted == 1 ? "a record" : "enough records");
    return list;
}

/* (queue, leaves, note) */
static lw_array *bind_enqueue(lw_scope *s, PyObject *const *args) {
    lw_queue *q = to_queue(s, args[0]);
    array_list arrays = to_arrays(s, args[1]);
    return call_enqueue(s, q, arrays, &python_function(s, args[2])->header);
}

/* (queue, specs) -> (flag, leaves...) */
static PyObject *bind_dequeue(lw_scope *s, PyObject *const *args) {
    lw_queue *q = to_queue(s, args[0]);
    return wrap_list(s, call_dequeue(s, q, to_specs(s, args[1])));
}

OBJECT_BINDING(queue, 1)
OBJECT_BINDING(close_queue, 1)
ARRAY_BINDING(with_own_memory, 1)
OBJECT_BINDING(put_record, 4)
OBJECT_BINDING(get_records, 4)
ARRAY_BINDING(enqueue, 3)
OBJECT_BINDING(dequeue, 2)

PyMethodDef queue_functions[] = {METHOD(queue, NULL),           METHOD(close_queue, NULL),
                                 METHOD(with_own_memory, NULL), METHOD(put_record, NULL),
                                 METHOD(get_records, NULL),     METHOD(enqueue, NULL),
                                 METHOD(dequeue, NULL),         {0}};
