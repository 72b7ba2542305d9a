/* Mixed precision from C. */
#include <math.h>

#include "check.h"

static double number(lw_scope *s, lw_array *x) {
    double found = NAN;
    lw_array_copy_to(s, lw_astype(s, x, LW_FLOAT64), &found, sizeof found);
    return found;
}

static lw_array *matrix_of(lw_scope *s, double element) {
    return lw_reshape(s, lw_astype(s, lw_float(s, element), LW_FLOAT32), 2, (lw_dim[]){1, 1});
}

/* autocast */

static void multiply(lw_scope *s, lw_array *const *in, lw_array **out, void *unused) {
    (void)unused;
    out[0] = lw_matmul(s, in[0], lw_matrix_transpose(s, in[1]));
}

static lw_function *product(lw_scope *s) { return lw_function_new(s, multiply, 2, 1, NULL, NULL); }

static void forward(lw_scope *s, lw_array *const *in, lw_array **out, void *unused) {
    multiply(s, in, out, unused);
    out[1] = in[0];
    out[2] = in[1];
}

static void backward(lw_scope *s, lw_array *const *in, lw_array **out, void *unused) {
    (void)unused;
    out[0] = lw_matmul(s, in[2], in[1]);
    out[1] = lw_matmul(s, in[2], in[0]);
}

static lw_function *custom_product(lw_scope *s) {
    return lw_custom_vjp(s, product(s), lw_function_new(s, forward, 2, 3, NULL, NULL),
                         lw_function_new(s, backward, 3, 2, NULL, NULL));
}

/* (h, a sequence of one weight) -> h */
static lw_function *looped_product(lw_scope *s) { return lw_scan(s, product(s), 1, NULL); }

static lw_array *call_with(lw_scope *s, lw_function *f, lw_array *a, lw_array *b) {
    lw_array *result;
    lw_call(s, f, 2, (lw_array *[]){a, b}, 1, &result);
    return result;
}

static const double near_one = 1 + 0x1p-12; /* which half precision rounds to 1 */

static lw_array *through_a_loop(lw_scope *s) {
    lw_array *weights = lw_expand_dims(s, matrix_of(s, near_one), 1, (int[]){0});
    return call_with(s, lw_autocast(s, looped_product(s), LW_BFLOAT16), matrix_of(s, 3), weights);
}

static lw_array *through_a_custom_rule(lw_scope *s) {
    lw_array *inputs[] = {matrix_of(s, 3), matrix_of(s, near_one)}, *result, *slopes[2];
    lw_function *pullback =
        lw_vjp(s, lw_autocast(s, custom_product(s), LW_FLOAT16), 2, inputs, 1, &result);
    lw_call(s, pullback, 1, &result, 2, slopes);
    return slopes[0];
}

static void autocast_rounds_products(lw_scope *s) {
    lw_function *f = lw_autocast(s, product(s), LW_FLOAT16);
    lw_array *found = call_with(s, f, matrix_of(s, 3), matrix_of(s, near_one));
    CHECK(found->dtype == LW_FLOAT16 && number(s, found) == 3);
    CHECK(number(s, through_a_loop(s)) == 3);
    CHECK(number(s, through_a_custom_rule(s)) == 3);
    lw_autocast(s, f, LW_INT8);
    CHECK_ERROR(s, LW_ERROR_TYPE, "not int8");
    lw_autocast(s, NULL, LW_FLOAT16);
    CHECK_ERROR(s, LW_ERROR_VALUE, "NULL");
}

/* Training */

enum { ROOM = 16 };

/* (w, the number of batches seen, x) -> (w x, one more) */
static void linear_loss(lw_scope *s, lw_array *const *in, lw_array **out, void *unused) {
    (void)unused;
    out[0] = lw_multiply(s, lw_astype(s, in[0], LW_FLOAT32), in[2]);
    out[1] = lw_add(s, in[1], lw_int(s, 1));
}

static lw_trainer *new_trainer(lw_scope *s, lw_amp_level level, int64_t accumulate) {
    lw_trainer_options options = LW_TRAINER_DEFAULTS;
    options.level = level;
    options.accumulate = accumulate;
    options.keep_float32 = (bool[]){false};
    lw_optimizer *optimizer = lw_sgd(s, lw_schedule_constant(s, lw_float(s, 8e-4)), NULL);
    return lw_trainer_new(s, lw_function_new(s, linear_loss, 3, 2, NULL, NULL), 1, optimizer,
                          &options);
}

static void start(lw_scope *s, const lw_trainer *trainer, lw_array **state) {
    CHECK(lw_trainer_state_count(trainer) <= ROOM);
    lw_trainer_init(s, trainer, (lw_array *[]){lw_float(s, 1), lw_int(s, 0)}, state);
}

static lw_array *step_on(lw_scope *s, const lw_trainer *trainer, lw_array **state, double x) {
    return lw_trainer_step(s, trainer, state, (lw_array *[]){lw_float(s, x)});
}

static void a_master_gathers_small_updates(lw_scope *s) {
    lw_array *with[ROOM], *without[ROOM];
    const lw_trainer *o2 = new_trainer(s, LW_AMP_O2, 1), *o3 = new_trainer(s, LW_AMP_O3, 1);
    start(s, o2, with);
    start(s, o3, without);
    CHECK(isinf(number(s, step_on(s, o2, with, INFINITY))));
    for (int i = 0; i < 10; i++) {
        step_on(s, o2, with, 0.125);
        CHECK(number(s, step_on(s, o3, without, 0.125)) == 0.125);
    }
    lw_array **model = with + LW_TRAINER_PARAMETERS;
    CHECK(model[0]->dtype == LW_FLOAT16 && number(s, model[0]) == 1 - 0x1p-10);
    CHECK(number(s, model[1]) == 10 && fabs(number(s, model[2]) - 0.999) < 3e-7);
    CHECK(number(s, with[LW_TRAINER_LOSS_SCALE]) == 32768);
    CHECK(number(s, with[LW_TRAINER_SKIPPED]) == 1);
    CHECK(number(s, without[LW_TRAINER_PARAMETERS]) == 1);
}

static void count_warning(lw_warning kind, const char *message, void *counter) {
    (void)message;
    *(int *)counter += kind == LW_WARNING_RUNTIME;
}

static void the_scale_stops_at_its_floor(lw_scope *s) {
    int warnings = 0;
    lw_set_warning_handler(count_warning, &warnings);
    lw_loss_scale_state state = lw_loss_scale_init(s, NULL);
    for (int i = 0; i < 20; i++) state = lw_loss_scale_update(s, NULL, state, lw_bool(s, false));
    lw_set_warning_handler(NULL, NULL);
    CHECK(number(s, state.scale) == 1 && warnings == 1);
}

static void mistakes_are_errors(lw_scope *s) {
    lw_array *state[ROOM] = {0};
    const lw_trainer *trainer = new_trainer(s, LW_AMP_O1, 1);
    step_on(s, trainer, state, 1);
    CHECK_ERROR(s, LW_ERROR_VALUE, "NULL");
    lw_trainer_init(s, trainer, NULL, state);
    CHECK_ERROR(s, LW_ERROR_VALUE, "NULL");
    start(s, trainer, state);
    lw_array *weight = state[LW_TRAINER_PARAMETERS];
    lw_trainer_step(s, trainer, state, (lw_array *[]){matrix_of(s, 1)});
    CHECK_ERROR(s, LW_ERROR_VALUE, "the loss must be");
    CHECK(state[LW_TRAINER_PARAMETERS] == weight);
    lw_trainer_step(s, trainer, state, NULL);
    CHECK_ERROR(s, LW_ERROR_VALUE, "NULL");
    step_on(s, NULL, state, 1);
    CHECK_ERROR(s, LW_ERROR_VALUE, "the trainer is NULL");
    new_trainer(s, (lw_amp_level)4, 1);
    CHECK_ERROR(s, LW_ERROR_VALUE, "lw_amp_level");
    lw_trainer_new(s, product(s), 3, NULL, NULL);
    CHECK_ERROR(s, LW_ERROR_VALUE, "cannot take 3 parameters");
    lw_trainer_new(s, product(s), 1, NULL, NULL);
    CHECK_ERROR(s, LW_ERROR_VALUE, "NULL");
    lw_loss_scale_init(s, &(lw_loss_scale){0});
    CHECK_ERROR(s, LW_ERROR_VALUE, "size");
}

/* Out of memory */

static lw_array *first_step(lw_scope *s, lw_amp_level level, int64_t accumulate) {
    lw_array *state[ROOM] = {0};
    const lw_trainer *trainer = new_trainer(s, level, accumulate);
    start(s, trainer, state);
    return step_on(s, trainer, state, 0.125);
}

static lw_array *a_step_under_autocast(lw_scope *s) { return first_step(s, LW_AMP_O1, 1); }
static lw_array *a_step_that_accumulates(lw_scope *s) { return first_step(s, LW_AMP_O2, 2); }

typedef lw_array *(*task)(lw_scope *s);

static void carry_out(lw_scope *s, void *work) { (*(task *)work)(s); }

static void each_allocation_may_fail(lw_scope *s) {
    task works[] = {through_a_loop, through_a_custom_rule, a_step_under_autocast,
                    a_step_that_accumulates};
    for (int i = 0; i < COUNT_OF(works); i++) {
        works[i](s);
        CHECK(refuse_each_allocation(carry_out, &works[i]) > 50);
    }
}

const test tests[] = {TEST(autocast_rounds_products),     TEST(a_master_gathers_small_updates),
                      TEST(the_scale_stops_at_its_floor), TEST(mistakes_are_errors),
                      TEST(each_allocation_may_fail),     {0}};
