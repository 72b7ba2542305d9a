/* The functions beyond the standard. The package's wrappers pass the arguments in the order of the
 * C function. */
#include "dims.h"

#include <string.h>

#include "ops/split.h"

enum { MOST_PARTS = 1 << 24 };

static lw_array *bind_einsum(lw_scope *s, PyObject *const *args) {
    Py_ssize_t length;
    const char *subscripts = PyUnicode_AsUTF8AndSize(args[0], &length);
    if (python_ok(s) && strlen(subscripts) != (size_t)length)
        scope_fail(s, LW_ERROR_VALUE, "einsum: the subscripts hold a null character; remove it");
    array_list operands = to_arrays(s, args[1]);
    return lw_einsum(s, subscripts, operands.count, operands.items);
}

static lw_array *bind_outer(lw_scope *s, PyObject *const *args) {
    return lw_outer(s, to_array(s, args[0]), to_array(s, args[1]));
}

static lw_array *bind_kron(lw_scope *s, PyObject *const *args) {
    return lw_kron(s, to_array(s, args[0]), to_array(s, args[1]));
}

static lw_array *bind_diag(lw_scope *s, PyObject *const *args) {
    return lw_diag(s, to_array(s, args[0]), to_dim(s, args[1]));
}

static lw_array *bind_trace(lw_scope *s, PyObject *const *args) {
    return lw_trace(s, to_array(s, args[0]), to_dim(s, args[1]), to_axis(s, args[2]),
                    to_axis(s, args[3]));
}

static lw_array *bind_pad(lw_scope *s, PyObject *const *args) {
    shape_argument before = to_shape(s, args[1]), after = to_shape(s, args[2]);
    lw_array *x = to_array(s, args[0]);
    lw_array *values = args[4] == Py_None ? NULL : to_values_for(s, args[4], x->dtype);
    return lw_pad(s, x, before.count, before.items, after.items, (lw_pad_mode)to_axis(s, args[3]),
                  values);
}

/* If some are symbolic and they are sure to ascend from 0, the lengths between the positions, with
 * room for one more. Otherwise NULL. Running totals give theirs without being added up. */
static lw_dim *ascending_lengths(lw_scope *s, PyObject *positions) {
    Py_ssize_t count = PyTuple_Size(positions);
    bool has_dim = false;
    for (Py_ssize_t i = 0; i < count; i++) has_dim |= is_dim_object(PyTuple_GetItem(positions, i));
    lw_dim *lengths = has_dim ? scope_allocate(s, count + 1, sizeof *lengths) : NULL;
    for (Py_ssize_t i = 0; lengths && i < count; i++) {
        PyObject *end = PyTuple_GetItem(positions, i);
        lengths[i] =
            i == 0 ? to_dim(s, end) : to_dim_difference(s, PyTuple_GetItem(positions, i - 1), end);
        if (dim_compare(s, 0, DIM_AT_MOST, lengths[i]) != YES) return NULL;
    }
    return lengths;
}

/* The cuts are a number of equal parts, or a tuple of positions. */
static PyObject *bind_split(lw_scope *s, PyObject *const *args) {
    PyObject *cuts = args[1];
    bool is_even = !PyTuple_Check(cuts);
    int64_t count = is_even ? to_integer(s, cuts) : PyTuple_Size(cuts) + 1;
    if (count < 1 || count > MOST_PARTS)
        scope_fail(s, LW_ERROR_VALUE, "split: the number of parts must be from 1 to %d, not %lld",
                   MOST_PARTS, (long long)count);
    if (!scope_ok(s)) return NULL;
    lw_array *x = to_array(s, args[0]), **parts = scope_allocate(s, count, sizeof(lw_array *));
    lw_dim *lengths = is_even ? NULL : ascending_lengths(s, cuts);
    if (lengths) {
        split_with_rest(s, x, to_axis(s, args[2]), (int)count, lengths, parts);
    } else {
        lw_dim *positions = is_even ? NULL : scope_allocate(s, count, sizeof *positions);
        for (int i = 0; positions && i < count - 1; i++)
            positions[i] = to_dim(s, PyTuple_GetItem(cuts, i));
        lw_split(s, x, to_axis(s, args[2]), (int)count, positions, parts);
    }
    return scope_ok(s) ? wrap_arrays(s, (int)count, parts) : NULL;
}

static lw_array *bind_angle(lw_scope *s, PyObject *const *args) {
    return lw_angle(s, to_array(s, args[0]));
}

static lw_array *bind_nan_to_num(lw_scope *s, PyObject *const *args) {
    return lw_nan_to_num(s, to_array(s, args[0]), to_array(s, args[1]),
                         to_optional_array(s, args[2]), to_optional_array(s, args[3]));
}

static lw_array *bind_allclose(lw_scope *s, PyObject *const *args) {
    return lw_allclose(s, to_array(s, args[0]), to_array(s, args[1]), to_real(s, args[2]),
                       to_real(s, args[3]), to_flag(s, args[4]));
}

static lw_array *bind_poly(lw_scope *s, PyObject *const *args) {
    return lw_poly(s, to_array(s, args[0]));
}

static lw_array *bind_polyval(lw_scope *s, PyObject *const *args) {
    return lw_polyval(s, to_array(s, args[0]), to_array(s, args[1]));
}

ARRAY_BINDING(einsum, 2)
ARRAY_BINDING(outer, 2)
ARRAY_BINDING(kron, 2)
ARRAY_BINDING(diag, 2)
ARRAY_BINDING(trace, 4)
ARRAY_BINDING(pad, 5)
OBJECT_BINDING(split, 3)
ARRAY_BINDING(angle, 1)
ARRAY_BINDING(nan_to_num, 4)
ARRAY_BINDING(allclose, 5)
ARRAY_BINDING(poly, 1)
ARRAY_BINDING(polyval, 2)

PyMethodDef extra_functions[] = {METHOD(einsum, NULL),
                                 METHOD(outer, NULL),
                                 METHOD(kron, NULL),
                                 METHOD(diag, NULL),
                                 METHOD(trace, NULL),
                                 METHOD(pad, NULL),
                                 METHOD(split, NULL),
                                 METHOD(angle, NULL),
                                 METHOD(nan_to_num, NULL),
                                 METHOD(allclose, NULL),
                                 METHOD(poly, NULL),
                                 METHOD(polyval, NULL),
                                 {0}};
