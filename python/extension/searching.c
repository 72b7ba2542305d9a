/* Picking, sorting, searching, sets and running totals, for the wrappers in lanewise._searching. */
#include "subscript.h"

/* With an axis of None, these functions work on the elements in row-major order. */
static lw_array *to_array_along(lw_scope *s, PyObject *x, PyObject *axis, int *number) {
    *number = axis == Py_None ? 0 : to_axis(s, axis);
    return axis == Py_None ? flattened(s, to_array(s, x)) : to_array(s, x);
}

/* An empty list has no dtype of its own. */
static lw_array *to_integers(lw_scope *s, PyObject *x) {
    return PyList_Check(x) && PyList_Size(x) == 0 ? to_array_of(s, x, LW_INT64) : to_array(s, x);
}

typedef lw_array *(*function_of_integers)(lw_scope *, lw_array *, lw_array *, int);

static lw_array *with_integers(lw_scope *s, function_of_integers f, PyObject *const *args) {
    int axis;
    lw_array *x = to_array_along(s, args[0], args[2], &axis);
    return f(s, x, to_integers(s, args[1]), axis);
}

static lw_array *with_flag(lw_scope *s, lw_array *(*f)(lw_scope *, lw_array *, int, bool),
                           PyObject *const *args) {
    int axis;
    lw_array *x = to_array_along(s, args[0], args[1], &axis);
    return f(s, x, axis, to_flag(s, args[2]));
}

typedef lw_array *(*updater)(lw_scope *, lw_array *, int, const lw_index_item *, lw_array *);

static lw_array *with_index(lw_scope *s, updater f, PyObject *const *args) {
    lw_index_item items[MOST_INDEX_ITEMS];
    int count = to_index(s, args[1], items);
    lw_array *x = to_array(s, args[0]);
    return f(s, x, count, items, to_values_for(s, args[2], x->dtype));
}

#define OF_THREE_ARGUMENTS(X)                                                                      \
    X(take, with_integers)                                                                         \
    X(take_along_axis, with_integers)                                                              \
    X(repeat, with_integers)                                                                       \
    X(sort, with_flag)                                                                             \
    X(argsort, with_flag)                                                                          \
    X(cumulative_sum, with_flag)                                                                   \
    X(cumulative_prod, with_flag)                                                                  \
    X(index_set, with_index)                                                                       \
    X(index_add, with_index)

#define DEFINE(name, converter)                                                                    \
    static lw_array *bind_##name(lw_scope *s, PyObject *const *args) {                             \
        return converter(s, lw_##name, args);                                                      \
    }                                                                                              \
    ARRAY_BINDING(name, 3)
OF_THREE_ARGUMENTS(DEFINE)

static lw_array *bind_dynamic_slice(lw_scope *s, PyObject *const *args) {
    array_list starts = to_arrays(s, args[1]);
    shape_argument sizes = to_shape(s, args[2]);
    if (starts.count != sizes.count)
        scope_fail(s, LW_ERROR_VALUE, "dynamic_slice: there are %d starts but %d sizes",
                   starts.count, sizes.count);
    return lw_dynamic_slice(s, to_array(s, args[0]), starts.count, starts.items, sizes.items);
}

static lw_array *bind_searchsorted(lw_scope *s, PyObject *const *args) {
    return lw_searchsorted(s, to_array(s, args[0]), to_array(s, args[1]), to_flag(s, args[2]));
}

static lw_array *bind_isin(lw_scope *s, PyObject *const *args) {
    return lw_isin(s, to_array(s, args[0]), to_array(s, args[1]));
}

static PyObject *bind_nonzero(lw_scope *s, PyObject *const *args) {
    lw_array *x = to_array(s, args[0]), *coordinates[LW_MAX_RANK];
    lw_nonzero(s, x, coordinates);
    return wrap_arrays(s, x->rank, coordinates);
}

/* The values, then those of the indices, the inverse and the counts that the flags ask for. */
static PyObject *bind_unique(lw_scope *s, PyObject *const *args) {
    lw_array *results[4], **wanted[3];
    int count = 1;
    for (int i = 0; i < 3; i++) wanted[i] = to_flag(s, args[1 + i]) ? &results[count++] : NULL;
    results[0] = lw_unique(s, to_array(s, args[0]), wanted[0], wanted[1], wanted[2]);
    return wrap_arrays(s, count, results);
}

ARRAY_BINDING(dynamic_slice, 3)
ARRAY_BINDING(searchsorted, 3)
ARRAY_BINDING(isin, 2)
OBJECT_BINDING(nonzero, 1)
OBJECT_BINDING(unique, 4)

#define LIST(name, converter) METHOD(name, NULL),

PyMethodDef searching_functions[] = {METHOD(dynamic_slice, NULL), METHOD(searchsorted, NULL),
                                     METHOD(isin, NULL),          METHOD(nonzero, NULL),
                                     METHOD(unique, NULL),        OF_THREE_ARGUMENTS(LIST){0}};
