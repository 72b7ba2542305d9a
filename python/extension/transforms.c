/* Transforms of functions of flat tuples. The package flattens trees. */
#include "transforms.h"

#include "transforms/vjp.h"

/* From one axis for all, or a tuple with an axis or None for each. */
static int *to_mapped_axes(lw_scope *s, PyObject *axes, int count) {
    int *result = scope_allocate(s, count, sizeof *result);
    for (int i = 0; i < count && scope_ok(s); i++) {
        PyObject *axis = PyTuple_Check(axes) ? PyTuple_GetItem(axes, i) : axes;
        if (python_ok(s)) result[i] = axis == Py_None ? LW_UNMAPPED : to_axis(s, axis);
    }
    return result;
}

/* Unmapped leaves may be any objects, so they stay as they are. */
static PyObject *wrap_items(lw_scope *s, PyObject *leaves, int count, const int *axes,
                            lw_array **items) {
    PyObject *tuple = scope_ok(s) ? PyTuple_New(count) : NULL;
    for (int i = 0; i < count && python_ok(s); i++)
        PyTuple_SetItem(tuple, i,
                        axes[i] == LW_UNMAPPED ? Py_NewRef(PyTuple_GetItem(leaves, i))
                                               : wrap_array(s, items[i]));
    return tuple;
}

enum { FUNCTION, LEAVES, IN_AXES, OUT_AXES, CHUNK_SIZE, FLATTEN };

/* Ends the trace on what the function returned, which is NULL if it failed. */
static PyObject *end_on_tree(lw_scope *s, vmap_trace trace, PyObject *returned,
                             PyObject *const *args, int64_t chunk_size, vmap_ending end) {
    PyObject *outputs = NULL, *axes = NULL, *rebuild = NULL;
    PyObject *flat =
        python_ok(s) ? PyObject_CallFunctionObjArgs(args[FLATTEN], returned, args[OUT_AXES], NULL)
                     : NULL;
    if (python_ok(s)) PyArg_UnpackTuple(flat, "vmap", 3, 3, &outputs, &axes, &rebuild);
    python_ok(s);
    array_list results = to_arrays(s, outputs);
    end(s, trace, results.count, results.items, to_mapped_axes(s, axes, results.count), chunk_size);
    PyObject *leaves = wrap_list(s, results);
    PyObject *tree = leaves ? PyObject_CallFunctionObjArgs(rebuild, leaves, NULL) : NULL;
    Py_XDECREF(leaves);
    Py_XDECREF(flat);
    return tree;
}

PyObject *call_mapped(lw_scope *s, PyObject *const *args, vmap_ending end) {
    PyObject *leaves = args[LEAVES];
    int count = tuple_length(s, leaves);
    if (!scope_ok(s)) return NULL;
    int64_t chunk_size = to_integer(s, args[CHUNK_SIZE]);
    const int *in_axes = to_mapped_axes(s, args[IN_AXES], count);
    lw_array **inputs = scope_allocate(s, 2 * (int64_t)count, sizeof(lw_array *));
    if (!inputs) return NULL;
    for (int i = 0; i < count && scope_ok(s); i++)
        inputs[i] =
            in_axes[i] == LW_UNMAPPED ? always_true : to_array(s, PyTuple_GetItem(leaves, i));

    lw_array **traced = inputs + count;
    vmap_trace trace = vmap_begin(s, count, inputs, in_axes, traced);
    PyObject *items = wrap_items(s, leaves, count, in_axes, traced), *result;
    PyObject *returned = python_ok(s) ? PyObject_CallObject(args[FUNCTION], items) : NULL;
    if (returned && is_array_object(returned) && PyLong_CheckExact(args[OUT_AXES])) {
        lw_array *output = to_array(s, returned);
        end(s, trace, 1, &output, &(int){to_axis(s, args[OUT_AXES])}, chunk_size);
        result = wrap_array(s, output);
    } else {
        result = end_on_tree(s, trace, returned, args, chunk_size, end);
    }
    Py_XDECREF(items);
    Py_XDECREF(returned);
    return result;
}

static PyObject *bind_vmap(lw_scope *s, PyObject *const *args) {
    return call_mapped(s, args, vmap_end);
}

/* Derivatives. Each takes (f, primals, ...). */

static PyObject *bind_jvp(lw_scope *s, PyObject *const *args) {
    array_list primals = to_arrays(s, args[1]), tangents = to_optional_arrays(s, args[2]);
    if (tangents.count != primals.count)
        scope_fail(s, LW_ERROR_VALUE, "jvp: each primal needs a tangent");
    return wrap_list(s, jvp_checked(s, python_routine(args[0]), primals, tangents));
}

static const char pullback_name[] = "lanewise.pullback";

/* Returns the outputs, and what pull_back needs. */
static PyObject *bind_vjp(lw_scope *s, PyObject *const *args) {
    graph *linear;
    array_list outputs =
        linearize(s, "vjp", python_routine(args[0]), to_arrays(s, args[1]), &linear);
    PyObject *capsule = wrap_handle(s, pullback_of(s, linear), pullback_name);
    if (!capsule) return NULL;
    PyObject *wrapped = wrap_list(s, outputs),
             *pair = wrapped ? PyTuple_Pack(2, wrapped, capsule) : NULL;
    Py_XDECREF(wrapped);
    Py_DECREF(capsule);
    return pair;
}

static PyObject *bind_pull_back(lw_scope *s, PyObject *const *args) {
    const lw_function *pullback = to_handle(s, args[0], pullback_name);
    if (!pullback) return NULL;
    array_list cotangents = to_optional_arrays(s, args[1]);
    if (cotangents.count != pullback->input_count)
        scope_fail(s, LW_ERROR_VALUE, "vjp: each output needs a cotangent");
    return wrap_list(s, routine_run(s, routine_of(pullback), cotangents));
}

static PyObject *bind_value_and_grad(lw_scope *s, PyObject *const *args) {
    return wrap_list(s, value_and_gradients(s, python_routine(args[0]), to_arrays(s, args[1])));
}

static PyObject *bind_jacobian(lw_scope *s, PyObject *const *args) {
    bool in_reverse = to_flag(s, args[2]);
    return wrap_list(s, jacobian(s, python_routine(args[0]), to_arrays(s, args[1]), in_reverse));
}

static lw_array *bind_stop_gradient(lw_scope *s, PyObject *const *args) {
    return lw_stop_gradient(s, to_array(s, args[0]));
}

static lw_array *bind_outside_derivative(lw_scope *s, PyObject *const *args) {
    return outside_derivative(to_array(s, args[0]));
}

OBJECT_BINDING(vmap, 6)
OBJECT_BINDING(jvp, 3)
OBJECT_BINDING(vjp, 2)
OBJECT_BINDING(pull_back, 2)
OBJECT_BINDING(value_and_grad, 2)
OBJECT_BINDING(jacobian, 3)
ARRAY_BINDING(stop_gradient, 1)
ARRAY_BINDING(outside_derivative, 1)

PyMethodDef transform_functions[] = {METHOD(vmap, NULL),
                                     METHOD(jvp, NULL),
                                     METHOD(vjp, NULL),
                                     METHOD(pull_back, NULL),
                                     METHOD(value_and_grad, NULL),
                                     METHOD(jacobian, NULL),
                                     METHOD(stop_gradient, NULL),
                                     METHOD(outside_derivative, NULL),
                                     {0}};
