/* Transforms of functions of flat tuples. The package flattens trees. */
#include "binding.h"

#include "transforms/vmap.h"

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

/* (f, leaves, in_axes, chunk_size), where f(items) returns (outputs, out_axes). */
static PyObject *bind_vmap(lw_scope *s, PyObject *const *args) {
    PyObject *leaves = args[1], *outputs = NULL, *out_axes = NULL;
    int count = (int)PyTuple_Size(leaves);
    if (!python_ok(s)) return NULL;
    int64_t chunk_size = to_integer(s, args[3]);
    const int *in_axes = to_mapped_axes(s, args[2], count);
    lw_array **inputs = scope_allocate(s, count, sizeof(lw_array *));
    lw_array **traced = scope_allocate(s, count, sizeof(lw_array *));
    for (int i = 0; i < count && scope_ok(s); i++)
        inputs[i] =
            in_axes[i] == LW_UNMAPPED ? always_true : to_array(s, PyTuple_GetItem(leaves, i));

    vmap_trace trace = vmap_begin(s, count, inputs, in_axes, traced);
    PyObject *items = wrap_items(s, leaves, count, in_axes, traced);
    PyObject *returned = python_ok(s) ? PyObject_CallFunctionObjArgs(args[0], items, NULL) : NULL;
    if (python_ok(s)) PyArg_UnpackTuple(returned, "vmap", 2, 2, &outputs, &out_axes);
    python_ok(s);
    array_list results = to_arrays(s, outputs);
    vmap_end(s, trace, results.count, results.items, to_mapped_axes(s, out_axes, results.count),
             chunk_size);
    Py_XDECREF(items);
    Py_XDECREF(returned);
    return wrap_arrays(s, results.count, results.items);
}

OBJECT_BINDING(vmap, 4)

PyMethodDef transform_functions[] = {METHOD(vmap, NULL), {0}};
