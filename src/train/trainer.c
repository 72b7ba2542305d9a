/* The C interface of training: the step as a jitted function. */
#include <string.h>

#include "base/memory.h"
#include "lanewise/jit.h"
#include "train/training.h"

struct lw_trainer {
    object header;
    lw_function *step;        /* (state..., batch...) -> (loss, state...) */
    const training *training; /* the step's own */
};

typedef struct {
    training training;
    bool keep_float32[];
} step_settings;

static array_list run_step(lw_scope *s, array_list inputs, void *self) {
    const step_settings *settings = ((const lw_function *)self)->settings;
    return training_step(s, &settings->training, part_of(self, 0), inputs);
}

static lw_function *step_function(lw_scope *s, lw_function *loss, training t) {
    int batch_count = loss->input_count - t.parameter_count - t.model_state_count;
    size_t mark_count = t.options.keep_float32 ? (size_t)t.parameter_count : 0;
    lw_function *step =
        function_derive(s, run_step, state_count(&t) + batch_count, 1 + state_count(&t),
                        (function_parts){{loss, t.optimizer}}, sizeof(step_settings) + mark_count);
    if (!scope_ok(s)) return poison_function;
    step_settings *settings = step->settings;
    if (t.options.keep_float32)
        t.options.keep_float32 = memcpy(settings->keep_float32, t.options.keep_float32, mark_count);
    settings->training = t;
    return step;
}

static void destroy(object *self) {
    lw_release(((lw_trainer *)self)->step);
    memory_free(self);
}

lw_trainer *lw_trainer_new(lw_scope *s, lw_function *loss, int parameter_count,
                           lw_optimizer *optimizer, const lw_trainer_options *options) {
    training t = training_read(s, options);
    if (!function_check(s, "Trainer", loss)) return NULL;
    int model_state_count = loss->output_count - 1;
    if (model_state_count < 0 || (int64_t)parameter_count + model_state_count > loss->input_count)
        scope_fail(s, LW_ERROR_VALUE,
                   "Trainer: a loss with %d inputs and %d outputs cannot take %d parameters and a "
                   "model state, and give a scalar and that state",
                   loss->input_count, loss->output_count, parameter_count);
    training_set_model(s, &t, optimizer, parameter_count, model_state_count);
    if (!scope_ok(s)) return NULL;

    lw_function *step = step_function(s, loss, t), *compiled = lw_jit(s, step);
    lw_trainer *trainer = memory_allocate(s, sizeof *trainer);
    if (!trainer) return NULL;
    lw_retain(compiled);
    *trainer = (lw_trainer){.step = compiled, &((const step_settings *)step->settings)->training};
    object_init(&trainer->header, destroy);
    return scope_adopt(s, &trainer->header) ? trainer : NULL;
}

int lw_trainer_state_count(const lw_trainer *trainer) {
    return trainer ? (int)state_count(trainer->training) : 0;
}

static bool trainer_check(lw_scope *s, const lw_trainer *trainer, lw_array **state) {
    if (!trainer || !state)
        scope_fail(s, LW_ERROR_VALUE, "Trainer: the %s is NULL", trainer ? "state" : "trainer");
    return trainer && state && scope_ok(s);
}

void lw_trainer_init(lw_scope *s, const lw_trainer *trainer, lw_array *const *initial,
                     lw_array **state) {
    if (trainer_check(s, trainer, state)) {
        const training *t = trainer->training;
        array_list given = list_view(t->parameter_count + t->model_state_count, initial);
        list_store(s, training_init(s, t, given), state);
    }
    for (int i = 0; state && !scope_ok(s) && i < lw_trainer_state_count(trainer); i++)
        state[i] = poison;
}

lw_array *lw_trainer_step(lw_scope *s, const lw_trainer *trainer, lw_array **state,
                          lw_array *const *batch) {
    if (!trainer_check(s, trainer, state)) return poison;
    int count = lw_trainer_state_count(trainer), batch_count = trainer->step->input_count - count;
    if (!arrays_check(s, "Trainer", batch_count, batch)) return poison;
    array_list inputs = list_join(s, list_view(count, state), list_view(batch_count, batch));
    array_list outputs = list_new(s, 1 + (int64_t)count);
    lw_call(s, trainer->step, inputs.count, inputs.items, outputs.count, outputs.items);
    list_store(s, list_tail(outputs, 1), state);
    return first_of(outputs);
}
