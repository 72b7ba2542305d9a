/* x[...], x[...] = value and x += y.
 *
 * A change gives the object another array, or writes into its own if nothing else can see that. Any
 * conversion may run Python code, and so replace the array: it is fetched after them all. */
#include "subscript.h"

#include "array/buffer.h"
#include "devices/cpu/cpu.h"
#include "dims.h"

/* Indices */

enum { START, STOP, STEP };

static lw_dim slice_field(lw_scope *s, PyObject *slice, int which, lw_dim if_none) {
    static const char *const names[] = {"start", "stop", "step"};
    static PyObject *keys[3]; /* making one would cost as much as the rest of the call */
    if (!scope_ok(s)) return if_none;
    if (!keys[which]) keys[which] = PyUnicode_InternFromString(names[which]);
    PyObject *given = keys[which] ? PyObject_GetAttr(slice, keys[which]) : NULL;
    if (python_ok(s) && is_array_object(given) && array_of(given)->value)
        scope_fail(s, LW_ERROR_INDEX,
                   "the %s of a slice is traced, so its length is unknown; use lw.dynamic_slice, "
                   "or make it a size with lw.dim_from",
                   names[which]);
    lw_dim number =
        scope_ok(s) && given != Py_None ? (which == STEP ? to_integer : to_dim)(s, given) : if_none;
    Py_XDECREF(given);
    return number;
}

static void fail_as_index(lw_scope *s, PyObject *x) {
    PyErr_Clear();
    PyErr_Format(
        PyExc_IndexError,
        "an index is an integer, a slice, None, ..., or an array of integers or bools, not a %s%s",
        type_phrase(x).chars, is_array_like(x) && !PyNumber_Check(x) ? " like this one" : "");
    python_ok(s);
}

static lw_index_item array_item(lw_scope *s, PyObject *x) {
    lw_array *array = to_array(s, x);
    bool is_refused = PyErr_Occurred() ? PyErr_ExceptionMatches(PyExc_TypeError) ||
                                             PyErr_ExceptionMatches(PyExc_ValueError)
                                       : s->status == LW_ERROR_TYPE || s->status == LW_ERROR_VALUE;
    if (is_refused) fail_as_index(s, x);
    if (!scope_ok(s) || array->value) return (lw_index_item){LW_INDEX_ARRAY, .array = array};
    if ((PyList_Check(x) || PyTuple_Check(x)) && array_size(array) == 0)
        array = lw_zeros(s, LW_INT64, array->rank, array->shape);
    if (array->rank == 0 && dtype_is(array->dtype, KINDS_INTEGER) && PyIndex_Check(x))
        return (lw_index_item){LW_INDEX_POSITION, .start = to_integer(s, x)};
    return (lw_index_item){LW_INDEX_ARRAY, .array = array};
}

static lw_index_item to_item(lw_scope *s, PyObject *x) {
    lw_index_item item = {LW_INDEX_POSITION};
    if (x == Py_None) {
        item.kind = LW_INDEX_NEW_AXIS;
    } else if (x == Py_Ellipsis) {
        item.kind = LW_INDEX_ELLIPSIS;
    } else if (PySlice_Check(x)) {
        item.kind = LW_INDEX_SLICE;
        item.start = slice_field(s, x, START, LW_OPEN_END);
        item.stop = slice_field(s, x, STOP, LW_OPEN_END);
        item.step = slice_field(s, x, STEP, 1);
    } else if (is_dim_object(x)) {
        item.start = to_dim(s, x);
    } else if (PyIndex_Check(x) && !PyBool_Check(x) && (PyLong_Check(x) || !is_array_like(x))) {
        item.start = to_integer(s, x);
    } else if (PyFloat_Check(x) || PyBytes_Check(x)) {
        fail_as_index(s, x);
    } else {
        item = array_item(s, x);
    }
    return item;
}

int to_index(lw_scope *s, PyObject *index, lw_index_item *items) {
    bool is_tuple = PyTuple_Check(index);
    Py_ssize_t count = is_tuple ? PyTuple_Size(index) : 1;
    if (count > MOST_INDEX_ITEMS) scope_fail(s, LW_ERROR_INDEX, "too many indices: %zd", count);
    for (Py_ssize_t i = 0; i < count && scope_ok(s); i++)
        items[i] = to_item(s, is_tuple ? PyTuple_GetItem(index, i) : index);
    return scope_ok(s) ? (int)count : 0;
}

/* Reading */

/* Whether `part` is a view that would force a copy of the much larger `whole`, were that changed.
 */
static bool pins(const lw_array *part, const lw_array *whole) {
    return !part->value && !part->device && part->owner == whole->owner &&
           !buffer_is_borrowed(whole->owner) && array_size(part) < array_size(whole) / 2;
}

/* A copy that no trace records. */
static lw_array *detached(lw_scope *s, lw_array *x) {
    lw_array *copy = host_array(s, x->dtype, x->rank, x->shape);
    if (scope_ok(s) && x->rank == 0)
        lw_array_copy_to(s, x, copy->data, (size_t)dtype_size(x->dtype));
    else if (array_size(x) > 0)
        cpu_copy(s, x, copy);
    return copy;
}

/* A small part of a large array is copied, so that keeping it does not stop writes in place. */
PyObject *array_subscript(PyObject *self, PyObject *index) {
    enum { SMALL_PART = 64, LARGE_ARRAY = 4096 };
    lw_scope s;
    open_scope(&s);
    lw_index_item items[MOST_INDEX_ITEMS];
    int count = to_index(&s, index, items);
    lw_array *x = to_array(&s, self), *part = lw_index(&s, x, count, items);
    if (scope_ok(&s) && pins(part, x) && array_size(part) <= SMALL_PART &&
        array_size(x) >= LARGE_ARRAY)
        part = detached(&s, part);
    return close_with_array(&s, part);
}

/* Writing */

static void replace_array(lw_scope *s, PyObject *self, lw_array *x) {
    if (!scope_ok(s)) return;
    lw_array *old = array_of(self);
    ((array_object *)self)->array = (lw_array *)object_retain(&x->header);
    lw_release(old);
}

/* In x[i] = x[j] the value is a view of x. It gets memory of its own, which nobody can tell. */
static void unpin(lw_scope *s, PyObject *value, PyObject *self) {
    if (!is_array_object(value) || !pins(array_of(value), array_of(self))) return;
    size_t mark = lw_scope_mark(s);
    lw_array *view = to_array(s, value), *copy = detached(s, view);
    if (array_of(value) == view) replace_array(s, value, copy);
    lw_scope_rewind(s, mark, NULL, 0);
}

/* From here the scope keeps the GIL and runs no signal handler, so a write is one step to the rest
 * of Python: no other is lost, and no view sees it half done. Returns whether it may be made in
 * place. */
static bool begin_write(lw_scope *s, PyObject *self) {
    s->host = NULL;
    return array_is_exclusive(array_of(self), 1);
}

int array_assign_subscript(PyObject *self, PyObject *index, PyObject *value) {
    lw_scope s;
    open_scope(&s);
    if (value) {
        lw_index_item items[MOST_INDEX_ITEMS];
        unpin(&s, value, self);
        int count = to_index(&s, index, items);
        lw_array *converted = to_values_for(&s, value, array_of(self)->dtype);
        bool is_exclusive = begin_write(&s, self);
        replace_array(&s, self,
                      assign_index(&s, to_array(&s, self), is_exclusive, count, items, converted));
    } else {
        scope_fail(&s, LW_ERROR_TYPE,
                   "cannot delete from an array; index the part to keep instead");
    }
    return close_with_status(&s);
}

PyObject *array_assign_operation(const char *symbol, binary_function f, PyObject *self,
                                 PyObject *other) {
    if (!is_array_like(other) || array_of(self)->is_literal) Py_RETURN_NOTIMPLEMENTED;
    lw_scope s;
    open_scope(&s);
    lw_array *y = to_array(&s, other);
    bool is_exclusive = begin_write(&s, self);
    replace_array(&s, self, assign_operation(&s, symbol, f, to_array(&s, self), is_exclusive, y));
    return close_with_object(&s, Py_NewRef(self));
}
