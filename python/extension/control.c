/* Branches, loops, custom rules and callbacks, on functions of flat tuples. */
#include "dims.h"

#include "control/control.h"

/* (predicate, if_true, if_false). The branches close over their operands. */
static PyObject *bind_cond(lw_scope *s, PyObject *const *args) {
    return wrap_list(s, call_cond(s, to_array(s, args[0]), python_routine(args[1]),
                                  python_routine(args[2]), empty_list));
}

static PyObject *bind_checkpoint(lw_scope *s, PyObject *const *args) {
    return wrap_list(s, call_checkpoint(s, python_routine(args[0]), empty_list));
}

static PyObject *bind_while_loop(lw_scope *s, PyObject *const *args) {
    return wrap_list(s, call_while_loop(s, python_routine(args[0]), python_routine(args[1]),
                                        to_arrays(s, args[2])));
}

static PyObject *bind_fori_loop(lw_scope *s, PyObject *const *args) {
    return wrap_list(s, call_fori_loop(s, to_array(s, args[0]), to_array(s, args[1]),
                                       python_routine(args[2]), to_arrays(s, args[3])));
}

/* (body, state, sequences, length or None, reverse) */
static PyObject *bind_scan(lw_scope *s, PyObject *const *args) {
    lw_dim length = args[3] == Py_None ? 0 : to_dim(s, args[3]);
    return wrap_list(s, call_scan(s, python_routine(args[0]), to_arrays(s, args[1]),
                                  to_arrays(s, args[2]), args[3] == Py_None ? NULL : &length,
                                  to_flag(s, args[4])));
}

static PyObject *bind_custom_jvp(lw_scope *s, PyObject *const *args) {
    return wrap_list(s, call_custom_jvp(s, python_routine(args[0]), python_function(s, args[1]),
                                        to_arrays(s, args[2])));
}

/* (backward, residuals, tangents, outputs) */
static PyObject *bind_custom_linear(lw_scope *s, PyObject *const *args) {
    return wrap_list(s, call_custom_linear(s, python_function(s, args[0]), to_arrays(s, args[1]),
                                           to_arrays(s, args[2]), to_arrays(s, args[3])));
}

/* (f, specs, arguments, vectorized) */
static PyObject *bind_pure_callback(lw_scope *s, PyObject *const *args) {
    return wrap_list(s, call_pure_callback(s, python_function(s, args[0]), to_specs(s, args[1]),
                                           to_arrays(s, args[2]), to_flag(s, args[3])));
}

OBJECT_BINDING(cond, 3)
OBJECT_BINDING(checkpoint, 1)
OBJECT_BINDING(while_loop, 3)
OBJECT_BINDING(fori_loop, 4)
OBJECT_BINDING(scan, 5)
OBJECT_BINDING(custom_jvp, 3)
OBJECT_BINDING(custom_linear, 4)
OBJECT_BINDING(pure_callback, 4)

PyMethodDef control_functions[] = {
    METHOD(cond, NULL),          METHOD(checkpoint, NULL),    METHOD(while_loop, NULL),
    METHOD(fori_loop, NULL),     METHOD(scan, NULL),          METHOD(custom_jvp, NULL),
    METHOD(custom_linear, NULL), METHOD(pure_callback, NULL), {0}};
