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
