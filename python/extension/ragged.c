/* Ragged features, for the wrappers in lanewise.ragged. */
#include "binding.h"

static lw_array *bind_lengths_sum(lw_scope *s, PyObject *const *args) {
    return lw_lengths_sum(s, to_array(s, args[0]), to_array(s, args[1]), to_array(s, args[2]),
                          to_optional_array(s, args[3]));
}

static lw_array *bind_lengths_mean(lw_scope *s, PyObject *const *args) {
    return lw_lengths_mean(s, to_array(s, args[0]), to_array(s, args[1]), to_array(s, args[2]));
}

/* Where the lengths give no number of parts, the library says why. */
static PyObject *bind_split_by_lengths(lw_scope *s, PyObject *const *args) {
    lw_array *x = to_array(s, args[0]), *lengths = to_array(s, args[1]);
    bool is_counted = lengths->rank == 1 && !dim_is_symbolic(lengths->shape[0]);
    array_list parts = list_new(s, is_counted ? lengths->shape[0] : 0);
    lw_split_by_lengths(s, x, lengths, to_axis(s, args[2]), to_flag(s, args[3]), parts.count,
                        parts.items);
    return wrap_list(s, parts);
}

static PyObject *bind_from_dense(lw_scope *s, PyObject *const *args) {
    lw_array *results[3];
    results[2] = lw_ragged_from_dense(s, to_array(s, args[0]), to_array(s, args[1]),
                                      to_array(s, args[2]), &results[0], &results[1]);
    return wrap_arrays(s, 3, results);
}

static PyObject *bind_count_rows(lw_scope *s, PyObject *const *args) {
    lw_array *state[] = {to_array(s, args[0]), to_array(s, args[1])};
    lw_count_rows(s, &state[0], &state[1], to_array(s, args[2]), to_array(s, args[3]),
                  to_real(s, args[4]));
    return wrap_arrays(s, 2, state);
}

ARRAY_BINDING(lengths_sum, 4)
ARRAY_BINDING(lengths_mean, 3)
OBJECT_BINDING(split_by_lengths, 4)
OBJECT_BINDING(from_dense, 3)
OBJECT_BINDING(count_rows, 5)

PyMethodDef ragged_functions[] = {METHOD(lengths_sum, NULL),      METHOD(lengths_mean, NULL),
                                  METHOD(split_by_lengths, NULL), METHOD(from_dense, NULL),
                                  METHOD(count_rows, NULL),       {0}};
