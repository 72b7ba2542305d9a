/* x[...] */
#include "binding.h"

static lw_dim slice_field(lw_scope *s, PyObject *slice, const char *name, lw_dim if_none) {
    if (!scope_ok(s)) return if_none;
    PyObject *field = PyObject_GetAttrString(slice, name);
    lw_dim number = python_ok(s) && field != Py_None ? to_integer(s, field) : if_none;
    Py_XDECREF(field);
    return number;
}

static lw_index_item to_item(lw_scope *s, PyObject *x) {
    lw_index_item item = {LW_INDEX_POSITION};
    if (x == Py_None) {
        item.kind = LW_INDEX_NEW_AXIS;
    } else if (x == Py_Ellipsis) {
        item.kind = LW_INDEX_ELLIPSIS;
    } else if (PySlice_Check(x)) {
        item.kind = LW_INDEX_SLICE;
        item.start = slice_field(s, x, "start", LW_OPEN_END);
        item.stop = slice_field(s, x, "stop", LW_OPEN_END);
        item.step = slice_field(s, x, "step", 1);
    } else if (PyIndex_Check(x) && !PyBool_Check(x)) {
        item.start = to_integer(s, x);
    } else {
        scope_fail(s, LW_ERROR_INDEX, "an index is an integer, a slice, None or ..., not a %s",
                   type_phrase(x).chars);
    }
    return item;
}

PyObject *array_subscript(PyObject *self, PyObject *index) {
    lw_scope s;
    open_scope(&s);
    bool is_tuple = PyTuple_Check(index);
    Py_ssize_t count = is_tuple ? PyTuple_Size(index) : 1;
    lw_index_item items[2 * LW_MAX_RANK + 1];
    if (count > (Py_ssize_t)(sizeof items / sizeof *items))
        scope_fail(&s, LW_ERROR_INDEX, "too many indices: %zd", count);
    for (Py_ssize_t i = 0; i < count && scope_ok(&s); i++)
        items[i] = to_item(&s, is_tuple ? PyTuple_GetItem(index, i) : index);
    return close_with_array(&s, lw_index(&s, array_of(self), (int)count, items));
}
