/* Optimizers, schedules and multi-tensor passes, on flat tuples. */
#include "optim.h"

#include "train/optimizer.h"
#include "train/schedules.h"

static const char optimizer_name[] = "lanewise.optimizer", schedule_name[] = "lanewise.schedule";

lw_optimizer *to_optimizer(lw_scope *s, PyObject *capsule) {
    return to_handle(s, capsule, optimizer_name);
}

static void require_length(lw_scope *s, int length, int wanted) {
    if (length != wanted)
        scope_fail(s, LW_ERROR_VALUE, "a tuple has %d items where %d are needed", length, wanted);
}

/* Schedules */

/* From a capsule, or a Python function of flat tuples. */
static lw_function *to_schedule(lw_scope *s, PyObject *x) {
    return PyCallable_Check(x) ? python_function(s, x) : to_handle(s, x, schedule_name);
}

#define SCHEDULE(name, argument_count, ...)                                                        \
    static PyObject *bind_schedule_##name(lw_scope *s, PyObject *const *args) {                    \
        return wrap_handle(s, lw_schedule_##name(s, __VA_ARGS__), schedule_name);                  \
    }                                                                                              \
    OBJECT_BINDING(schedule_##name, argument_count)
#define RATE to_array(s, args[0])
#define REAL(i) to_real(s, args[i])
#define INTEGER(i) to_integer(s, args[i])

SCHEDULE(constant, 1, RATE)
SCHEDULE(step, 3, RATE, INTEGER(1), REAL(2))
SCHEDULE(exponential, 2, RATE, REAL(1))
SCHEDULE(inverse, 3, RATE, REAL(1), REAL(2))
SCHEDULE(polynomial, 4, RATE, INTEGER(1), REAL(2), REAL(3))
SCHEDULE(linear_warmup, 3, RATE, INTEGER(1), REAL(2))
SCHEDULE(cosine, 4, RATE, INTEGER(1), REAL(2), INTEGER(3))
SCHEDULE(cyclical, 5, RATE, REAL(1), INTEGER(2), INTEGER(3), REAL(4))

static PyObject *bind_schedule_join(lw_scope *s, PyObject *const *args) {
    int count = tuple_length(s, args[0]);
    lw_function **schedules = scope_allocate(s, count, sizeof(lw_function *));
    int64_t *boundaries = scope_allocate(s, count, sizeof *boundaries);
    for (int i = 0; i < count && scope_ok(s); i++) {
        schedules[i] = to_schedule(s, PyTuple_GetItem(args[0], i));
        if (i > 0) boundaries[i - 1] = to_integer(s, PyTuple_GetItem(args[1], i - 1));
    }
    return wrap_handle(s, lw_schedule_join(s, count, schedules, boundaries), schedule_name);
}

static lw_array *bind_schedule_at(lw_scope *s, PyObject *const *args) {
    lw_function *schedule = to_schedule(s, args[0]);
    return schedule_at(s, "a schedule", schedule, to_array(s, args[1]));
}

/* Optimizers. After the rate come the fields of the options, in order. */

#define OPTIMIZER(name, options, argument_count, ...)                                              \
    static PyObject *bind_optimizer_##name(lw_scope *s, PyObject *const *args) {                   \
        options given = {sizeof given, __VA_ARGS__};                                               \
        return wrap_handle(s, lw_##name(s, to_schedule(s, args[0]), &given), optimizer_name);      \
    }                                                                                              \
    OBJECT_BINDING(optimizer_##name, argument_count)
#define FOUR_REALS REAL(1), REAL(2), REAL(3), REAL(4)

OPTIMIZER(sgd, lw_sgd_options, 4, REAL(1), REAL(2), to_flag(s, args[3]))
OPTIMIZER(adam, lw_adam_options, 5, FOUR_REALS)
OPTIMIZER(adamw, lw_adam_options, 5, FOUR_REALS)
OPTIMIZER(radam, lw_adam_options, 5, FOUR_REALS)
OPTIMIZER(rmsprop, lw_rmsprop_options, 6, FOUR_REALS, to_flag(s, args[5]))
OPTIMIZER(adagrad, lw_adagrad_options, 4, REAL(1), REAL(2), REAL(3))
OPTIMIZER(rowwise_adagrad, lw_adagrad_options, 5, FOUR_REALS)
OPTIMIZER(ftrl, lw_ftrl_options, 4, REAL(1), REAL(2), REAL(3))

static PyObject *bind_optimizer_partition(lw_scope *s, PyObject *const *args) {
    int count = tuple_length(s, args[0]);
    lw_optimizer **members = scope_allocate(s, count, sizeof(lw_optimizer *));
    for (int i = 0; i < count && scope_ok(s); i++) {
        PyObject *member = PyTuple_GetItem(args[0], i);
        if (member != Py_None) members[i] = to_optimizer(s, member);
    }
    return wrap_handle(s, lw_optimizer_partition(s, count, members), optimizer_name);
}

/* (optimizer, count) -> the name and the parameter of each moment, in the order of the state */
static PyObject *bind_optimizer_moments(lw_scope *s, PyObject *const *args) {
    const lw_optimizer *optimizer = to_optimizer(s, args[0]);
    int count = to_axis(s, args[1]);
    PyObject *moments = optimizer_check(s, "optim.init", optimizer, count) ? PyList_New(0) : NULL;
    for (moment_kind kind = 0; kind < MOMENT_KINDS; kind++)
        for (int i = 0; i < count && python_ok(s); i++) {
            if (!keeps_moment(optimizer, i, kind)) continue;
            append_new(s, moments, Py_BuildValue("si", moment_names[kind], i));
        }
    return moments;
}

static PyObject *bind_optimizer_init(lw_scope *s, PyObject *const *args) {
    const lw_optimizer *optimizer = to_optimizer(s, args[0]);
    array_list parameters = to_arrays(s, args[1]);
    array_list state = list_new(s, lw_optimizer_state_count(s, optimizer, parameters.count));
    lw_optimizer_init(s, optimizer, parameters.count, parameters.items, state.items);
    return wrap_list(s, state);
}

/* From two tuples of one length, with None for what a gradient lacks. */
static lw_gradient *to_gradients(lw_scope *s, PyObject *values, PyObject *indices, int *count) {
    array_list rows = to_optional_arrays(s, values), lists = to_optional_arrays(s, indices);
    require_length(s, lists.count, rows.count);
    lw_gradient *gradients = scope_allocate(s, rows.count, sizeof *gradients);
    *count = gradients ? rows.count : 0;
    for (int i = 0; i < *count; i++) gradients[i] = (lw_gradient){rows.items[i], lists.items[i]};
    return gradients;
}

/* (optimizer, parameters and then state, values, indices, scale, skip) -> the second, anew */
static PyObject *bind_optimizer_step(lw_scope *s, PyObject *const *args) {
    lw_optimizer *optimizer = to_optimizer(s, args[0]);
    array_list kept = to_arrays(s, args[1]);
    int count;
    const lw_gradient *gradients = to_gradients(s, args[2], args[3], &count);
    lw_step_options options = {sizeof options, to_optional_array(s, args[4]),
                               to_optional_array(s, args[5])};
    require_length(s, kept.count, count + lw_optimizer_state_count(s, optimizer, count));
    optimizer_step(s, optimizer, count, kept.items, gradients, list_tail(kept, count).items,
                   &options, true);
    return wrap_list(s, kept);
}

/* Multi-tensor passes. Each returns a tuple that begins with the flag. */

/* Then come the indices, if any, and the values of each result. */
static PyObject *wrap_combination(lw_scope *s, lw_array *finite, int count,
                                  const lw_gradient *results) {
    array_list flat = list_new(s, 1 + 2 * (int64_t)count);
    int used = 0;
    if (scope_ok(s)) flat.items[used++] = finite;
    for (int i = 0; i < count && scope_ok(s); i++) {
        if (results[i].indices) flat.items[used++] = results[i].indices;
        if (results[i].values) flat.items[used++] = results[i].values;
    }
    return wrap_list(s, list_head(flat, used));
}

static PyObject *bind_multi_tensor_scale(lw_scope *s, PyObject *const *args) {
    int count;
    lw_gradient *x = to_gradients(s, args[0], args[1], &count);
    return wrap_combination(s, lw_multi_tensor_scale(s, count, x, to_array(s, args[2]), x), count,
                            x);
}

static PyObject *bind_multi_tensor_axpby(lw_scope *s, PyObject *const *args) {
    int count, other_count;
    lw_gradient *x = to_gradients(s, args[1], args[2], &count);
    const lw_gradient *y = to_gradients(s, args[4], args[5], &other_count);
    require_length(s, other_count, count);
    lw_array *a = to_array(s, args[0]), *b = to_array(s, args[3]);
    return wrap_combination(s, lw_multi_tensor_axpby(s, count, a, x, b, y, x), count, x);
}

static PyObject *bind_multi_tensor_l2norm(lw_scope *s, PyObject *const *args) {
    int count;
    const lw_gradient *x = to_gradients(s, args[0], args[1], &count);
    lw_array *norm, *finite = lw_multi_tensor_l2norm(s, count, x, &norm);
    return wrap_list(s, LIST_OF(finite, norm));
}

OBJECT_BINDING(schedule_join, 2)
ARRAY_BINDING(schedule_at, 2)
OBJECT_BINDING(optimizer_partition, 1)
OBJECT_BINDING(optimizer_moments, 2)
OBJECT_BINDING(optimizer_init, 2)
OBJECT_BINDING(optimizer_step, 6)
OBJECT_BINDING(multi_tensor_scale, 3)
OBJECT_BINDING(multi_tensor_axpby, 6)
OBJECT_BINDING(multi_tensor_l2norm, 2)

PyMethodDef optim_functions[] = {METHOD(schedule_constant, NULL),
                                 METHOD(schedule_step, NULL),
                                 METHOD(schedule_exponential, NULL),
                                 METHOD(schedule_inverse, NULL),
                                 METHOD(schedule_polynomial, NULL),
                                 METHOD(schedule_linear_warmup, NULL),
                                 METHOD(schedule_cosine, NULL),
                                 METHOD(schedule_cyclical, NULL),
                                 METHOD(schedule_join, NULL),
                                 METHOD(schedule_at, NULL),
                                 METHOD(optimizer_sgd, NULL),
                                 METHOD(optimizer_adam, NULL),
                                 METHOD(optimizer_adamw, NULL),
                                 METHOD(optimizer_radam, NULL),
                                 METHOD(optimizer_rmsprop, NULL),
                                 METHOD(optimizer_adagrad, NULL),
                                 METHOD(optimizer_rowwise_adagrad, NULL),
                                 METHOD(optimizer_ftrl, NULL),
                                 METHOD(optimizer_partition, NULL),
                                 METHOD(optimizer_moments, NULL),
                                 METHOD(optimizer_init, NULL),
                                 METHOD(optimizer_step, NULL),
                                 METHOD(multi_tensor_scale, NULL),
                                 METHOD(multi_tensor_axpby, NULL),
                                 METHOD(multi_tensor_l2norm, NULL),
                                 {0}};
