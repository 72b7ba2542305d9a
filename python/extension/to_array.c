/* Anything that a user may pass as an array: ours, numbers, nested lists, buffers, and the rest by
 * way of lanewise._foreign. */
#include "compile/in_place.h"
#include "dims.h"

#include "devices/cpu/cpu.h"
#include "ops/literal.h"
#include "ops/ops.h"

static PyObject *adapt_function, *numpy_array_type;

bool to_array_init(void) {
    adapt_function = package_attribute("lanewise._foreign", "adapt");
    numpy_array_type = adapt_function ? package_attribute("numpy", "ndarray") : NULL;
    return numpy_array_type != NULL;
}

/* Numbers */

typedef struct {
    lw_dtype dtype;
    union {
        bool truth_value;
        int64_t integer;
        uint64_t natural;
        double parts[2];
    } as;
    bool is_long; /* an integer beyond 64 bits, as float64 */
} number;

/* NumPy's float64 and complex128 derive from Python's own, but are buffers and have a dtype. */
static bool is_number(PyObject *x) {
    if (PyFloat_CheckExact(x) || PyLong_Check(x)) return true;
    return (PyFloat_Check(x) || PyComplex_Check(x)) && !PyObject_CheckBuffer(x);
}

static number read_integer(lw_scope *s, PyObject *x) {
    int overflow;
    number n = {LW_INT64, .as.integer = PyLong_AsLongLongAndOverflow(x, &overflow)};
    if (!overflow) return n;
    n = (number){LW_UINT64, .as.natural = PyLong_AsUnsignedLongLong(x)};
    if (!PyErr_Occurred()) return n;
    PyErr_Clear();
    n = (number){LW_FLOAT64, .as.parts = {PyLong_AsDouble(x)}, .is_long = true};
    if (!PyErr_Occurred()) return n;
    PyErr_Clear();
    scope_fail(s, LW_ERROR_VALUE, "asarray: an integer is too large for every dtype, even float64");
    return n;
}

static number read_number(lw_scope *s, PyObject *x) {
    if (PyBool_Check(x)) return (number){LW_BOOL, .as.truth_value = x == Py_True};
    if (PyLong_Check(x)) return read_integer(s, x);
    if (PyFloat_Check(x)) return (number){LW_FLOAT64, .as.parts = {PyFloat_AsDouble(x)}};
    return (number){LW_COMPLEX128,
                    .as.parts = {PyComplex_RealAsDouble(x), PyComplex_ImagAsDouble(x)}};
}

static lw_array *as_literal(lw_scope *s, number n) {
    return n.is_long ? long_integer(s, n.as.parts[0]) : array_literal(s, n.dtype, &n.as);
}

static void store_number(lw_scope *s, PyObject *x, lw_dtype dtype, char *element) {
    number n = read_number(s, x);
    lw_array literal = {.dtype = n.dtype, .is_literal = true, .data = (char *)&n.as};
    bool leaves_complex = n.dtype == LW_COMPLEX128 && !dtype_is(dtype, KIND_COMPLEX);
    if (n.is_long || leaves_complex || !fits_dtype(&literal, dtype)) {
        /* The library knows what these mean, or what is wrong with them. */
        lw_array *converted = promote(s, "asarray", as_literal(s, n), dtype);
        lw_array_copy_to(s, converted, element, (size_t)dtype_size(dtype));
    } else {
        cpu_convert_number(n.dtype, &n.as, dtype, element);
    }
}

/* Nested lists */

static bool is_nested(PyObject *x) { return PyList_Check(x) || PyTuple_Check(x); }
static Py_ssize_t length_of(PyObject *x) {
    return PyList_Check(x) ? PyList_Size(x) : PyTuple_Size(x);
}
static PyObject *item_of(PyObject *x, Py_ssize_t i) {
    return PyList_Check(x) ? PyList_GetItem(x, i) : PyTuple_GetItem(x, i);
}

typedef struct {
    int rank;
    lw_dim shape[LW_MAX_RANK];
    bool has_numbers, has_arrays;
    lw_dtype of_numbers, of_arrays; /* each starts as bool */
} survey;

static void note_number(lw_scope *s, PyObject *x, survey *found) {
    number n = read_number(s, x);
    found->of_numbers = promote_literals(found->of_numbers, n.is_long ? LW_INT64 : n.dtype);
    found->has_numbers = true;
}

/* Numbers do not widen the arrays beside them. */
static lw_dtype chosen_dtype(const survey *found) {
    if (found->has_arrays) return dtype_promote_literal(found->of_arrays, found->of_numbers);
    return found->has_numbers ? found->of_numbers : LW_FLOAT64;
}

/* Whether the lists have the shape of their first items, and hold only Python numbers. */
static bool is_regular(lw_scope *s, PyObject *x, int depth, survey *found) {
    if (depth == found->rank) {
        if (!is_number(x)) return false;
        note_number(s, x, found);
        return scope_ok(s);
    }
    if (!is_nested(x) || length_of(x) != found->shape[depth]) return false;
    for (Py_ssize_t i = 0; i < found->shape[depth]; i++)
        if (!is_regular(s, item_of(x, i), depth + 1, found)) return false;
    return true;
}

static char *fill(lw_scope *s, PyObject *x, lw_dtype dtype, char *next) {
    if (!is_nested(x)) {
        store_number(s, x, dtype, next);
        return next + dtype_size(dtype);
    }
    for (Py_ssize_t i = 0; i < length_of(x) && scope_ok(s); i++)
        next = fill(s, item_of(x, i), dtype, next);
    return next;
}

static lw_array *convert(lw_scope *s, PyObject *x, const lw_dtype *dtype, int depth);

static array_list convert_items(lw_scope *s, PyObject *tuple, const lw_dtype *dtype, int depth) {
    array_list arrays = list_new(s, tuple_length(s, tuple));
    for (int i = 0; i < arrays.count; i++)
        arrays.items[i] = convert(s, PyTuple_GetItem(tuple, i), dtype, depth);
    return arrays;
}

/* For lists that hold arrays, traced or not. Ragged ones come here too, and get their error. */
static lw_array *stack_items(lw_scope *s, PyObject *x, const lw_dtype *dtype, int depth) {
    if (!scope_ok(s)) return poison;
    PyObject *snapshot = PySequence_Tuple(x); /* converting an item can run Python code */
    python_ok(s);
    array_list items = convert_items(s, snapshot, dtype, depth + 1);
    Py_XDECREF(snapshot);
    for (int i = 1; i < items.count; i++) {
        const lw_array *first = items.items[0], *item = items.items[i];
        if (!shape_equal(first->rank, first->shape, item->rank, item->shape))
            scope_fail(s, LW_ERROR_VALUE,
                       "asarray: the list is ragged: items 0 and %d have shapes %s and %s", i,
                       array_shape_phrase(first).chars, array_shape_phrase(item).chars);
    }
    return lw_stack(s, items.count, items.items, 0);
}

/* A new reference to the same nest as tuples, in which every leaf is a number, a size or one of our
 * arrays.
 */
static PyObject *with_plain_leaves(lw_scope *s, PyObject *x, int depth, survey *found) {
    if (is_number(x)) {
        note_number(s, x, found);
        return Py_NewRef(x);
    }
    if (is_dim_object(x)) {
        found->of_numbers = promote_literals(found->of_numbers, LW_INT64);
        found->has_numbers = true;
        return Py_NewRef(x);
    }
    if (!is_nested(x)) {
        lw_array *leaf = to_array(s, x);
        found->of_arrays = dtype_promote(found->of_arrays, leaf->dtype);
        found->has_arrays = true;
        return wrap_array(s, leaf);
    }
    PyObject *items = rank_check(s, "a nested list", depth + 1) ? PySequence_Tuple(x) : NULL;
    PyObject *plain = items ? PyTuple_New(PyTuple_Size(items)) : NULL;
    for (Py_ssize_t i = 0; python_ok(s) && i < PyTuple_Size(items); i++)
        PyTuple_SetItem(plain, i, with_plain_leaves(s, item_of(items, i), depth + 1, found));
    Py_XDECREF(items);
    return plain;
}

/* One dtype is chosen over all the leaves, before any row is made. */
static lw_array *from_mixed(lw_scope *s, PyObject *x) {
    survey found = {0};
    PyObject *plain = scope_ok(s) ? with_plain_leaves(s, x, 0, &found) : NULL;
    lw_dtype dtype = chosen_dtype(&found);
    lw_array *result = stack_items(s, plain, &dtype, 0);
    Py_XDECREF(plain);
    return result;
}

static lw_array *from_nested(lw_scope *s, PyObject *x, const lw_dtype *dtype, int depth) {
    survey found = {0};
    for (PyObject *first = x; first && is_nested(first); found.rank++) {
        if (!rank_check(s, "a nested list", depth + found.rank + 1)) return poison;
        found.shape[found.rank] = length_of(first);
        first = length_of(first) > 0 ? item_of(first, 0) : NULL;
    }
    if (!is_regular(s, x, 0, &found))
        return dtype ? stack_items(s, x, dtype, depth) : from_mixed(s, x);
    lw_array *result =
        host_array(s, dtype ? *dtype : chosen_dtype(&found), found.rank, found.shape);
    if (scope_ok(s)) fill(s, x, result->dtype, result->data);
    return result;
}

/* Everything */

/* A subclass of NumPy's array may hold more than its buffer does, such as a mask. */
static bool is_plain_buffer(PyObject *x) {
    PyTypeObject *base = (PyTypeObject *)numpy_array_type;
    return PyObject_CheckBuffer(x) && (Py_TYPE(x) == base || !PyObject_TypeCheck(x, base));
}

static lw_array *from_foreign(lw_scope *s, PyObject *x) {
    lw_array *result = is_plain_buffer(x) ? import_buffer(s, x) : NULL;
    if (result) return result;
    PyObject *adapted = PyObject_CallFunctionObjArgs(adapt_function, x, NULL);
    result = python_ok(s) && is_array_object(adapted) ? array_hold(s, reclaim(s, array_of(adapted)))
                                                      : poison;
    Py_XDECREF(adapted);
    return result;
}

static lw_array *convert(lw_scope *s, PyObject *x, const lw_dtype *dtype, int depth) {
    if (!is_array_object(x) && !python_ok(s)) return poison;
    if (is_dim_object(x)) {
        lw_array *size = lw_dim_value(s, to_dim(s, x));
        return dtype ? lw_astype(s, promote(s, "asarray", size, *dtype), *dtype) : size;
    }
    if (is_array_object(x) || !(is_nested(x) || is_number(x))) {
        lw_array *result =
            is_array_object(x) ? array_hold(s, reclaim(s, array_of(x))) : from_foreign(s, x);
        return dtype
                   ? lw_astype(s,
                               result->is_literal ? promote(s, "asarray", result, *dtype) : result,
                               *dtype)
                   : result;
    }
    if (dtype || is_nested(x)) return from_nested(s, x, dtype, depth);
    return as_literal(s, read_number(s, x));
}

lw_array *to_array(lw_scope *s, PyObject *x) { return convert(s, x, NULL, 0); }
lw_array *to_array_of(lw_scope *s, PyObject *x, lw_dtype dtype) { return convert(s, x, &dtype, 0); }
array_list to_arrays(lw_scope *s, PyObject *tuple) { return convert_items(s, tuple, NULL, 0); }

array_list to_optional_arrays(lw_scope *s, PyObject *tuple) {
    array_list arrays = list_new(s, tuple_length(s, tuple));
    for (int i = 0; i < arrays.count; i++)
        arrays.items[i] = to_optional_array(s, PyTuple_GetItem(tuple, i));
    return scope_ok(s) ? arrays : empty_list;
}

bool is_array_like(PyObject *x) {
    return is_array_object(x) || is_number(x) || is_nested(x) || is_dim_object(x) ||
           PyObject_CheckBuffer(x) || PyObject_HasAttrString(x, "__dlpack__") ||
           PyObject_HasAttrString(x, "__array__");
}
