/* Python functions, as the library's transforms call them. */
#include "binding.h"

static array_list call_python(lw_scope *s, array_list inputs, void *callable) {
    PyObject *arguments = wrap_list(s, inputs);
    PyObject *returned =
        python_ok(s) ? PyObject_CallFunctionObjArgs(callable, arguments, NULL) : NULL;
    python_ok(s);
    array_list outputs = to_arrays(s, returned);
    Py_XDECREF(arguments);
    Py_XDECREF(returned);
    return outputs;
}

routine python_routine(PyObject *callable) { return (routine){call_python, callable}; }

static array_list call_held(lw_scope *s, array_list inputs, void *self) {
    return call_python(s, inputs, ((const lw_function *)self)->user);
}

/* Only graphs hold these, and only calls from Python, which have the GIL, drop graphs. */
static void release_callable(void *callable) { Py_DECREF((PyObject *)callable); }

lw_function *python_function(lw_scope *s, PyObject *callable) {
    lw_function *f = function_derive(s, call_held, -1, -1, (function_parts){{0}}, 0);
    if (!scope_ok(s)) return f;
    f->user = Py_NewRef(callable);
    f->release = release_callable;
    return f;
}

PyObject *callable_in(const object *x) {
    const lw_function *f = (const lw_function *)x;
    return is_function(x) && f->body == call_held ? f->user : NULL;
}

array_list to_optional_arrays(lw_scope *s, PyObject *tuple) {
    Py_ssize_t count = scope_ok(s) ? PyTuple_Size(tuple) : 0;
    array_list arrays = python_ok(s) ? list_new(s, count) : empty_list;
    for (int i = 0; i < arrays.count; i++)
        arrays.items[i] = to_optional_array(s, PyTuple_GetItem(tuple, i));
    return scope_ok(s) ? arrays : empty_list;
}

array_list to_specs(lw_scope *s, PyObject *tuple) {
    Py_ssize_t count = scope_ok(s) ? PyTuple_Size(tuple) : 0;
    array_list specs = python_ok(s) ? list_new(s, count) : empty_list;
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

PyObject *wrap_list(lw_scope *s, array_list arrays) {
    return wrap_arrays(s, arrays.count, arrays.items);
}
