/* Arguments that are not arrays. */
#include "dims.h"

#include "base/checked.h"

#define LARGEST_INTEGER (INT64_C(1) << 62)

int64_t to_integer(lw_scope *s, PyObject *x) {
    if (!scope_ok(s)) return 0;
    int overflow;
    int64_t number = PyLong_AsLongLongAndOverflow(x, &overflow);
    if (!python_ok(s)) return 0;
    return overflow ? overflow * LARGEST_INTEGER : clamp(number, -LARGEST_INTEGER, LARGEST_INTEGER);
}

int to_axis(lw_scope *s, PyObject *x) {
    return (int)clamp(to_integer(s, x), -INT32_MAX, INT32_MAX);
}

double to_real(lw_scope *s, PyObject *x) {
    double number = scope_ok(s) ? PyFloat_AsDouble(x) : 0;
    return python_ok(s) ? number : 0;
}

bool to_flag(lw_scope *s, PyObject *x) {
    int truth_value = scope_ok(s) ? PyObject_IsTrue(x) : 0;
    return python_ok(s) && truth_value;
}

const char *to_text(lw_scope *s, PyObject *x) {
    const char *text = scope_ok(s) ? PyUnicode_AsUTF8AndSize(x, NULL) : NULL;
    return python_ok(s) ? text : "";
}

const char *to_bytes(lw_scope *s, PyObject *x) {
    char *bytes = NULL;
    if (scope_ok(s)) PyBytes_AsStringAndSize(x, &bytes, NULL);
    return python_ok(s) ? bytes : "";
}

int tuple_length(lw_scope *s, PyObject *tuple) {
    Py_ssize_t length = python_ok(s) ? PyTuple_Size(tuple) : 0;
    if (length > INT32_MAX)
        scope_fail(s, LW_ERROR_VALUE, "%zd items are too many for one call", length);
    return python_ok(s) ? (int)length : 0;
}

lw_dtype to_dtype(lw_scope *s, PyObject *code) {
    lw_dtype dtype = (lw_dtype)to_axis(s, code);
    return dtype_check(s, "dtype", dtype, KINDS_ALL) ? dtype : LW_FLOAT64;
}

/* An array of no axes is a sequence by type, but has no length. */
static bool is_one_integer(PyObject *x) {
    if (PyTuple_Check(x) || PyList_Check(x)) return false;
    if (!PySequence_Check(x)) return true;
    if (PySequence_Size(x) >= 0) return false;
    PyErr_Clear();
    return true;
}

static shape_argument to_numbers(lw_scope *s, PyObject *x,
                                 int64_t (*convert)(lw_scope *, PyObject *)) {
    shape_argument shape = {0};
    if (!scope_ok(s)) return shape;
    if (is_one_integer(x)) return (shape_argument){1, {convert(s, x)}};
    PyObject *items = PySequence_Tuple(x);
    if (python_ok(s) && rank_check(s, "a shape or a list of axes", PyTuple_Size(items)))
        shape.count = (int)PyTuple_Size(items);
    for (int i = 0; i < shape.count; i++) shape.items[i] = convert(s, PyTuple_GetItem(items, i));
    Py_XDECREF(items);
    return shape;
}

shape_argument to_shape(lw_scope *s, PyObject *x) { return to_numbers(s, x, to_dim); }

axes_argument to_axes(lw_scope *s, PyObject *x) {
    if (x == Py_None) return (axes_argument){LW_ALL_AXES};
    shape_argument numbers = to_numbers(s, x, to_integer);
    axes_argument axes = {numbers.count};
    for (int i = 0; i < axes.count; i++)
        axes.items[i] = (int)clamp(numbers.items[i], -INT32_MAX, INT32_MAX);
    return axes;
}

array_list to_specs(lw_scope *s, PyObject *tuple) {
    array_list specs = list_new(s, tuple_length(s, tuple));
    for (int i = 0; i < specs.count && scope_ok(s); i++) {
        PyObject *code = NULL, *sizes = NULL;
        PyArg_UnpackTuple(PyTuple_GetItem(tuple, i), "a spec", 2, 2, &code, &sizes);
        python_ok(s);
        shape_argument shape = to_shape(s, sizes);
        shape_check(s, "Spec", shape.count, shape.items);
        specs.items[i] = array_new(s, to_dtype(s, code), shape.count, shape.items);
    }
    return scope_ok(s) ? specs : empty_list;
}

phrase type_phrase(PyObject *x) {
    phrase text = {0};
    PyObject *name = PyType_GetName(Py_TYPE(x));
    const char *chars = name ? PyUnicode_AsUTF8AndSize(name, NULL) : NULL;
    phrase_append(&text, "%s", chars ? chars : "object");
    Py_XDECREF(name);
    return text;
}
