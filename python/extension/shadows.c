/* Showing the garbage collector the Python functions that a compiled program holds. A callback
 * often refers to the object that owns the jitted function, and that cycle passes through C.
 *
 * Programs share graphs and functions, with each other and with holders that the collector knows
 * nothing of. So each gets one shadow: a Python object with a reference for each of its own that
 * comes from something with a shadow. If the two counts agree there is no other holder, and only
 * then does the shadow own up to what the object holds. */
#include "binding.h"

#include "base/checked.h"
#include "compile/program.h"

typedef struct {
    PyObject ob_base;
    object *original; /* holds a reference, which is the one that the counts differ by */
    PyObject *key;    /* in the table */
    PyObject *parts;  /* a tuple of shadows */
} shadow;

static PyTypeObject *shadow_type;
static PyObject *table; /* from an original's address to its shadow's */

PyTypeObject *collected_type(const char *name, size_t size, traverseproc traverse,
                             destructor deallocate) {
    PyType_Slot slots[] = {{Py_tp_traverse, traverse}, {Py_tp_dealloc, deallocate}, {0}};
    unsigned flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_DISALLOW_INSTANTIATION;
    return (PyTypeObject *)PyType_FromSpec(&(PyType_Spec){name, (int)size, 0, flags, slots});
}

static int traverse_shadow(PyObject *self, visitproc visit, void *arg) {
    const shadow *own = (const shadow *)self;
    Py_VISIT(shadow_type);
    if (atomic_load(&own->original->references) != Py_REFCNT(self) + 1) return 0;
    Py_VISIT(own->parts);
    Py_VISIT(callable_in(own->original));
    return 0;
}

static PyObject *listed_under(PyObject *key) {
    PyObject *address = PyDict_GetItem(table, key);
    return address ? PyLong_AsVoidPtr(address) : NULL;
}

/* The parts go first. Until the original does, their counts then err on the safe side. */
static void deallocate_shadow(PyObject *self) {
    shadow *own = (shadow *)self;
    PyObject_GC_UnTrack(self);
    if (listed_under(own->key) == self) PyDict_DelItem(table, own->key);
    Py_DECREF(own->key);
    Py_DECREF(own->parts);
    object_release(own->original);
    PyObject_GC_Del(self);
    Py_DECREF((PyObject *)shadow_type);
}

static PyObject *new_shadow(object *x, PyObject *key, PyObject *list_of_parts) {
    PyObject *parts = PyList_AsTuple(list_of_parts);
    shadow *made = parts ? PyObject_GC_New(shadow, shadow_type) : NULL;
    if (!made) {
        Py_XDECREF(parts);
        return NULL;
    }
    made->original = object_retain(x);
    made->key = Py_NewRef(key);
    made->parts = parts;
    PyObject_GC_Track(made);
    PyObject *address = PyLong_FromVoidPtr(made);
    if (!address || PyDict_SetItem(table, key, address) < 0) Py_CLEAR(made);
    Py_XDECREF(address);
    return (PyObject *)made;
}

static PyObject *shadow_of(lw_scope *s, object *x);

/* Nothing else that these hold is worth following. */
static void add_part(lw_scope *s, PyObject *parts, object *x) {
    if (x && (is_graph(x) || is_function(x))) append_new(s, parts, shadow_of(s, x));
}

static void add_parts(lw_scope *s, PyObject *parts, const object *x) {
    if (is_graph(x)) {
        for (const held_object *each = ((const graph *)x)->held; each; each = each->next)
            add_part(s, parts, each->held);
    } else if (is_function(x)) {
        const function_parts *own = &((const lw_function *)x)->parts;
        for (int i = 0; i < COUNT_OF(own->items); i++) add_part(s, parts, own->items[i]);
    } else {
        const program *p = (const program *)x;
        add_part(s, parts, (object *)p->traced);
        add_part(s, parts, (object *)p->compiled);
        add_part(s, parts, p->note);
    }
}

static PyObject *shadow_of(lw_scope *s, object *x) {
    PyObject *key = python_ok(s) ? PyLong_FromVoidPtr(x) : NULL;
    PyObject *found = key ? Py_XNewRef(listed_under(key)) : NULL;
    PyObject *parts = key && !found ? PyList_New(0) : NULL;
    if (parts) add_parts(s, parts, x);
    if (parts && python_ok(s)) found = new_shadow(x, key, parts);
    Py_XDECREF(parts);
    Py_XDECREF(key);
    return found;
}

PyObject *shadow_of_program(lw_scope *s, object *compiled) {
    if (!scope_adopt(s, object_retain(compiled))) return NULL;
    if (!table) table = PyDict_New();
    if (table && !shadow_type)
        shadow_type = collected_type("lanewise._core.Shadow", sizeof(shadow), traverse_shadow,
                                     deallocate_shadow);
    return shadow_of(s, compiled);
}
