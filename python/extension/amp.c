/* Mixed precision, for functions of flat tuples. */
#include "binding.h"

#include "base/checked.h"
#include "optim.h"
#include "train/training.h"
#include "transforms/autocast.h"

/* (f, leaves, dtype) */
static PyObject *bind_autocast(lw_scope *s, PyObject *const *args) {
    lw_dtype dtype = to_dtype(s, args[2]);
    return wrap_list(s, call_autocast(s, python_routine(args[0]), to_arrays(s, args[1]), dtype));
}

/* From a tuple of its figures, in the order of the struct. */
static lw_loss_scale to_loss_scale(lw_scope *s, PyObject *figures) {
    lw_loss_scale rule = {sizeof rule};
    long long interval = 0;
    if (python_ok(s))
        PyArg_ParseTuple(figures, "dddddL:LossScale", &rule.initial, &rule.minimum, &rule.maximum,
                         &rule.growth_factor, &rule.backoff_factor, &interval);
    python_ok(s);
    rule.growth_interval = interval;
    return rule;
}

static PyObject *wrap_scale(lw_scope *s, lw_loss_scale_state state) {
    return wrap_list(s, LIST_OF(state.scale, state.streak));
}

static PyObject *bind_loss_scale_init(lw_scope *s, PyObject *const *args) {
    lw_loss_scale rule = to_loss_scale(s, args[0]);
    return wrap_scale(s, lw_loss_scale_init(s, &rule));
}

/* (figures, scale, streak, finite) */
static PyObject *bind_loss_scale_update(lw_scope *s, PyObject *const *args) {
    lw_loss_scale rule = to_loss_scale(s, args[0]);
    lw_loss_scale_state state = {to_array(s, args[1]), to_array(s, args[2])};
    return wrap_scale(s, lw_loss_scale_update(s, &rule, state, to_array(s, args[3])));
}

/* From (level, dtype, the loss scale's figures or None, clip_norm, accumulate, distributed). */
static training to_settings(lw_scope *s, PyObject *settings) {
    PyObject *dtype = NULL, *figures = Py_None;
    int level = 0, distributed = 0;
    long long accumulate = 1;
    double clip_norm = 0;
    if (python_ok(s))
        PyArg_ParseTuple(settings, "iOOdLp:Trainer", &level, &dtype, &figures, &clip_norm,
                         &accumulate, &distributed);
    if (!python_ok(s)) return (training){0};
    lw_loss_scale rule = figures == Py_None ? (lw_loss_scale){0} : to_loss_scale(s, figures);
    return training_read(s, &(lw_trainer_options){.size = sizeof(lw_trainer_options),
                                                  .level = (lw_amp_level)level,
                                                  .dtype = to_dtype(s, dtype),
                                                  .loss_scale = figures == Py_None ? NULL : &rule,
                                                  .clip_norm = clip_norm,
                                                  .accumulate = accumulate,
                                                  .distributed = distributed});
}

static PyObject *bind_trainer_check(lw_scope *s, PyObject *const *args) {
    to_settings(s, args[0]);
    return NULL;
}

/* From (settings, optimizer, keep_float32 for each parameter, the size of the model state). */
static training to_training(lw_scope *s, PyObject *const *args) {
    training t = to_settings(s, args[0]);
    int count = tuple_length(s, args[2]);
    bool *kept = scope_allocate(s, count, sizeof *kept);
    for (int i = 0; kept && i < count; i++) kept[i] = to_flag(s, PyTuple_GetItem(args[2], i));
    t.options.keep_float32 = kept;
    training_set_model(s, &t, to_optimizer(s, args[1]), count, to_axis(s, args[3]));
    return t;
}

/* (..., the parameters and the model state) -> the parts of the state, each a tuple */
static PyObject *bind_trainer_init(lw_scope *s, PyObject *const *args) {
    training t = to_training(s, args);
    array_list initial = to_arrays(s, args[4]);
    if (t.model_state_count < 0 || initial.count - t.parameter_count != t.model_state_count)
        scope_fail(s, LW_ERROR_VALUE, "Trainer: the model does not have %d arrays", initial.count);
    state_parts state = state_split(&t, training_init(s, &t, initial));
    array_list parts[] = {state.scalars,         state.parameters,         state.model_state,
                          state.masters,         state.optimizer,          state.totals,
                          state.gradient_totals, state.earlier_model_state};
    PyObject *tuple = scope_ok(s) ? PyTuple_New(COUNT_OF(parts)) : NULL;
    for (int i = 0; python_ok(s) && i < COUNT_OF(parts); i++)
        PyTuple_SetItem(tuple, i, wrap_list(s, parts[i]));
    return tuple;
}

/* (..., loss, state, batch) -> (loss, state...) */
static PyObject *bind_trainer_step(lw_scope *s, PyObject *const *args) {
    training t = to_training(s, args);
    array_list state = to_arrays(s, args[5]), batch = to_arrays(s, args[6]);
    if (scope_ok(s)) state_check(s, &t, state);
    return wrap_list(s, training_step(s, &t, python_routine(args[4]), list_join(s, state, batch)));
}

OBJECT_BINDING(autocast, 3)
OBJECT_BINDING(loss_scale_init, 1)
OBJECT_BINDING(loss_scale_update, 4)
OBJECT_BINDING(trainer_check, 1)
OBJECT_BINDING(trainer_init, 5)
OBJECT_BINDING(trainer_step, 7)

PyMethodDef amp_functions[] = {METHOD(autocast, NULL),
                               METHOD(loss_scale_init, NULL),
                               METHOD(loss_scale_update, NULL),
                               METHOD(trainer_check, NULL),
                               METHOD(trainer_init, NULL),
                               METHOD(trainer_step, NULL),
                               {0}};
