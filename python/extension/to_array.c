/* Anything that a user may pass as an array: ours, numbers, nested lists, buffers, and the rest by
 * way of lanewise._foreign. */
#include "binding.h"

#include "devices/cpu/cpu.h"
#include "ops/ops.h"

static PyObject *adapt_function;

bool to_array_init(void) {
    adapt_function = package_attribute("lanewise._foreign", "adapt");
    return adapt_function != NULL;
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
} number;

/* NumPy's float64 and complex128 derive from Python's own, but are buffers and have a dtype. */
static bool is_number(PyObject *x) {
    if (PyFloat_CheckExact(x) || PyLong_Check(x)) return true;
    return (PyFloat_Check(x) || PyComplex_Check(x)) && !PyObject_CheckBuffer(x);
}

/* An integer that fits neither int64 nor uint64 can only be a float. */
static number read_integer(lw_scope *s, PyObject *x) {
    int overflow;
    number n = {LW_INT64, .as.integer = PyLong_AsLongLongAndOverflow(x, &overflow)};
    if (!overflow) return n;
    n = (number){LW_UINT64, .as.natural = PyLong_AsUnsignedLongLong(x)};
    if (!PyErr_Occurred()) return n;
    PyErr_Clear();
    n = (number){LW_FLOAT64, .as.parts = {PyLong_AsDouble(x)}};
    python_ok(s);
    return n;
}

static number read_number(lw_scope *s, PyObject *x) {
    if (PyBool_Check(x)) return (number){LW_BOOL, .as.truth_value = x == Py_True};
    if (PyLong_Check(x)) return read_integer(s, x);
    if (PyFloat_Check(x)) return (number){LW_FLOAT64, .as.parts = {PyFloat_AsDouble(x)}};
    return (number){LW_COMPLEX128,
                    .as.parts = {PyComplex_RealAsDouble(x), PyComplex_ImagAsDouble(x)}};
}

static void store_number(lw_scope *s, PyObject *x, lw_dtype dtype, char *element) {
    number n = read_number(s, x);
    lw_array literal = {.dtype = n.dtype, .is_literal = true, .data = (char *)&n.as};
    bool too_long = PyLong_Check(x) && n.dtype == LW_FLOAT64 && dtype_is(dtype, KINDS_INTEGER);
    bool leaves_complex = n.dtype == LW_COMPLEX128 && !dtype_is(dtype, KIND_COMPLEX);
    if (too_long) {
        scope_fail(s, LW_ERROR_VALUE, "asarray: %g does not fit in %s", n.as.parts[0],
                   lw_dtype_name(dtype));
    } else if (leaves_complex || !fits_dtype(&literal, dtype)) {
        /* The library knows what these mean, or what is wrong with them. */
        lw_array *converted = promote(s, "asarray", array_literal(s, n.dtype, &n.as), dtype);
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
    unsigned dtypes_seen; /* a bit for each */
} survey;

/* Whether the lists have the shape of their first items, and hold only Python numbers. */
static bool is_regular(lw_scope *s, PyObject *x, int depth, survey *found) {
    if (depth == found->rank) {
        if (!is_number(x)) return false;
        found->dtypes_seen |= 1U << read_number(s, x).dtype;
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

static lw_dtype widest(unsigned dtypes_seen) {
    lw_dtype dtype = dtypes_seen ? LW_BOOL : LW_FLOAT64;
    for (int i = 0; i < DTYPE_COUNT; i++)
        if (dtypes_seen >> i & 1) dtype = dtype_promote(dtype, (lw_dtype)i);
    return dtype;
}

static lw_array *convert(lw_scope *s, PyObject *x, const lw_dtype *dtype, int depth);

static array_list convert_items(lw_scope *s, PyObject *tuple, const lw_dtype *dtype, int depth) {
    Py_ssize_t count = scope_ok(s) ? PyTuple_Size(tuple) : 0;
    if (count > INT32_MAX)
        scope_fail(s, LW_ERROR_VALUE, "%zd arrays are too many for one call", count);
    lw_array **items = python_ok(s) ? scope_allocate(s, count, sizeof(lw_array *)) : NULL;
    for (Py_ssize_t i = 0; items && i < count; i++)
        items[i] = convert(s, PyTuple_GetItem(tuple, i), dtype, depth);
    return (array_list){items ? (int)count : 0, items};
}

/* For lists that hold arrays, traced or not. Ragged ones come here too, and get their error. */
static lw_array *stack_items(lw_scope *s, PyObject *x, const lw_dtype *dtype, int depth) {
    if (!scope_ok(s)) return poison;
    PyObject *snapshot = PySequence_Tuple(x); /* converting an item can run Python code */
    python_ok(s);
    array_list items = convert_items(s, snapshot, dtype, depth + 1);
    Py_XDECREF(snapshot);
    return lw_stack(s, items.count, items.items, 0);
}

static lw_array *from_nested(lw_scope *s, PyObject *x, const lw_dtype *dtype, int depth) {
    survey found = {0};
    for (PyObject *first = x; first && is_nested(first); found.rank++) {
        if (!rank_check(s, "a nested list", depth + found.rank + 1)) return poison;
        found.shape[found.rank] = length_of(first);
        first = length_of(first) > 0 ? item_of(first, 0) : NULL;
    }
    if (!is_regular(s, x, 0, &found)) return stack_items(s, x, dtype, depth);
    lw_array *result =
        array_new(s, dtype ? *dtype : widest(found.dtypes_seen), found.rank, found.shape);
    array_allocate(s, result);
    if (scope_ok(s)) fill(s, x, result->dtype, result->data);
    return result;
}

/* Everything */

static lw_array *from_foreign(lw_scope *s, PyObject *x) {
    lw_array *result = PyObject_CheckBuffer(x) ? import_buffer(s, x) : NULL;
    if (result) return result;
    PyObject *adapted = PyObject_CallFunctionObjArgs(adapt_function, x, NULL);
    result = python_ok(s) && is_array_object(adapted) ? array_hold(s, array_of(adapted)) : poison;
    Py_XDECREF(adapted);
    return result;
}

static lw_array *convert(lw_scope *s, PyObject *x, const lw_dtype *dtype, int depth) {
    if (!is_array_object(x) && !python_ok(s)) return poison;
    if (is_array_object(x) || !(is_nested(x) || is_number(x))) {
        lw_array *result = is_array_object(x) ? array_hold(s, array_of(x)) : from_foreign(s, x);
        return dtype ? lw_astype(s, result, *dtype) : result;
    }
    if (dtype || is_nested(x)) return from_nested(s, x, dtype, depth);
    number n = read_number(s, x);
    return array_literal(s, n.dtype, &n.as);
}

lw_array *to_array(lw_scope *s, PyObject *x) { return convert(s, x, NULL, 0); }
lw_array *to_array_of(lw_scope *s, PyObject *x, lw_dtype dtype) { return convert(s, x, &dtype, 0); }
array_list to_arrays(lw_scope *s, PyObject *tuple) { return convert_items(s, tuple, NULL, 0); }

bool is_array_like(PyObject *x) {
    return is_array_object(x) || is_number(x) || is_nested(x) || PyObject_CheckBuffer(x) ||
           PyObject_HasAttrString(x, "__dlpack__") || PyObject_HasAttrString(x, "__array__");
}
