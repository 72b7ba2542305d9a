/* Optimizers from C: values, what a step costs, and running out of memory. */
#include <math.h>

#include "check.h"

static double number_at(lw_scope *s, lw_array *x, int64_t position) {
    double number = NAN;
    x = lw_select(s, lw_reshape(s, x, 1, (lw_dim[]){-1}), 0, position);
    lw_array_copy_to(s, lw_astype(s, x, LW_FLOAT64), &number, sizeof number);
    return number;
}

static lw_function *constant(lw_scope *s, double rate) {
    return lw_schedule_constant(s, lw_float(s, rate));
}

static lw_array *ones(lw_scope *s, lw_dim rows, lw_dim width) {
    return lw_ones(s, LW_FLOAT32, 2, (lw_dim[]){rows, width});
}

static lw_gradient three_rows(lw_scope *s, lw_dim width) {
    return (lw_gradient){ones(s, 3, width),
                         lw_array_copy_from(s, (int64_t[]){1, 0, 1}, LW_INT64, 1, (lw_dim[]){3})};
}

static void nesterov_steps_and_skips(lw_scope *s) {
    lw_sgd_options options = LW_SGD_DEFAULTS;
    options.momentum = 0.9;
    options.nesterov = true;
    lw_optimizer *sgd = lw_sgd(s, lw_schedule_exponential(s, lw_float(s, 0.1), 0.1), &options);
    lw_array *p = lw_float(s, 1), *state[2];
    lw_gradient g = {p};
    CHECK(lw_optimizer_state_count(s, sgd, 1) == 2);
    lw_optimizer_init(s, sgd, 1, &p, state);
    const double wanted[] = {0.81, 0.81, 0.7829};
    for (int i = 0; i < COUNT_OF(wanted); i++) {
        lw_step_options step = {sizeof step, .skip = lw_bool(s, i == 1)};
        lw_optimizer_step(s, sgd, 1, &p, &g, state, &step);
        CHECK(fabs(number_at(s, p, 0) - wanted[i]) < 1e-15);
    }
    CHECK(number_at(s, state[0], 0) == 2);
}

static void bad_arguments_leave_the_lists_alone(lw_scope *s) {
    lw_optimizer *adam = lw_adam(s, constant(s, 0.1), NULL);
    lw_array *p = ones(s, 1, 2), *before = p, *state[3];
    lw_optimizer_init(s, adam, 1, &p, state);
    lw_gradient g = three_rows(s, 2);
    lw_optimizer_step(s, adam, 1, &p, &g, state, NULL);
    CHECK_ERROR(s, LW_ERROR_INDEX, "index 1 is out of range");
    lw_optimizer_step(s, adam, 1, &p, NULL, state, NULL);
    CHECK_ERROR(s, LW_ERROR_VALUE, "NULL");
    lw_optimizer_step(s, adam, 1, &p, &g, NULL, NULL);
    CHECK_ERROR(s, LW_ERROR_VALUE, "NULL");
    lw_optimizer_step(s, lw_optimizer_partition(s, 0, NULL), 1, &p, &g, state, NULL);
    CHECK_ERROR(s, LW_ERROR_VALUE, "is for 0 parameters");
    lw_optimizer_init(s, lw_adam(s, NULL, NULL), 1, &p, state);
    CHECK_ERROR(s, LW_ERROR_VALUE, "a function is NULL");
    lw_ftrl(s, constant(s, 1), &(lw_ftrl_options){0});
    CHECK_ERROR(s, LW_ERROR_VALUE, "size");
    lw_multi_tensor_scale(s, -1, &g, p, &g);
    CHECK_ERROR(s, LW_ERROR_VALUE, "multi_tensor.scale");
    CHECK(p == before && number_at(s, state[0], 0) == 0);
}

/* The host hears of each dispatch that is worth a thread, which copying a large table is. */

static int dispatches;
static void count_dispatch(lw_scope *s) { (void)s, dispatches++; }
static void ignore(lw_scope *s) { (void)s; }
static bool never(lw_scope *s) { return (void)s, false; }

static void begin_counting(lw_scope *s) {
    static const scope_host counter = {count_dispatch, ignore, never};
    s->host = &counter;
    dispatches = 0;
}

static void a_tree_takes_one_dispatch(lw_scope *s) {
    enum { COUNT = 5 };
    lw_array *p[COUNT], *state[1 + 2 * COUNT], *norm;
    lw_gradient g[COUNT];
    for (int i = 0; i < COUNT; i++) g[i] = (lw_gradient){p[i] = ones(s, 200 + i, 512)};
    lw_optimizer *adam = lw_adam(s, constant(s, 0.5), NULL);
    lw_optimizer_init(s, adam, COUNT, p, state);
    begin_counting(s);
    lw_optimizer_step(s, adam, COUNT, p, g, state, NULL);
    CHECK(dispatches == 1);
    lw_array *finite = lw_multi_tensor_axpby(s, COUNT, lw_int(s, 3), g, lw_int(s, -1), g, g);
    CHECK(dispatches == 2);
    lw_multi_tensor_l2norm(s, COUNT, g, &norm);
    CHECK(dispatches == 3);
    CHECK(number_at(s, finite, 0) == 1 && number_at(s, norm, 0) == (float)sqrt(4 * 1010 * 512));
    for (int i = 0; i < COUNT; i++) CHECK(fabs(number_at(s, p[i], -1) - 0.5) < 1e-6);
}

/* (table, step, sums) -> the same */
static void sparse_step(lw_scope *s, lw_array *const *in, lw_array **out, void *optimizer) {
    lw_gradient g = three_rows(s, lw_array_shape(in[0])[1]);
    for (int i = 0; i < 3; i++) out[i] = in[i];
    lw_optimizer_step(s, optimizer, 1, out, &g, out + 1, NULL);
}

static lw_function *begin_sparse_training(lw_scope *s, lw_array **arrays) {
    lw_optimizer *adagrad = lw_adagrad(s, constant(s, 0.25), NULL);
    arrays[0] = ones(s, 1 << 16, 8);
    lw_optimizer_init(s, adagrad, 1, arrays, arrays + 1);
    return lw_function_new(s, sparse_step, 3, 3, adagrad, NULL);
}

static void a_table_is_copied_unless_it_is_donated(lw_scope *s) {
    lw_array *arrays[3];
    lw_function *step = begin_sparse_training(s, arrays);
    const float *first = lw_array_data(arrays[0]);
    begin_counting(s);
    lw_call(s, step, 3, arrays, 3, arrays);
    CHECK(first[0] == 1 && *(const float *)lw_array_data(arrays[0]) == 0.75F && dispatches == 2);

    const void *table = lw_array_data(arrays[0]), *sums = lw_array_data(arrays[2]);
    lw_jit_options options = {sizeof options, .donated = (bool[]){true, true, true}};
    lw_call(s, lw_jit_with(s, step, &options), 3, arrays, 3, arrays);
    CHECK(lw_array_data(arrays[0]) == table && lw_array_data(arrays[2]) == sums && dispatches == 2);
    CHECK(number_at(s, arrays[2], 8) == 8);
}

static void a_loop_copies_its_table_once(lw_scope *s) {
    lw_array *arrays[3];
    lw_scan_options options = {sizeof options, .length = 10};
    lw_function *loop = lw_jit(s, lw_scan(s, begin_sparse_training(s, arrays), 3, &options));
    begin_counting(s);
    lw_call(s, loop, 3, arrays, 3, arrays);
    CHECK(dispatches == 2 && number_at(s, arrays[2], 8) == 40);
}

static void train_a_little(lw_scope *s, void *unused) {
    (void)unused;
    lw_function *stages[] = {constant(s, 0.1), lw_schedule_cosine(s, lw_float(s, 0.1), 5, 0, 0)};
    lw_adagrad_options counting = LW_ADAGRAD_DEFAULTS;
    counting.half_life = 3;
    lw_optimizer *sgd = lw_sgd(s, lw_schedule_join(s, 2, stages, (int64_t[]){1}), NULL);
    lw_optimizer *members[] = {sgd, sgd, lw_rowwise_adagrad(s, stages[0], &counting)};
    lw_optimizer *all = lw_optimizer_partition(s, 3, members);
    lw_array *p[] = {ones(s, 1, 2000), ones(s, 1, 2001), ones(s, 2, 2)}, *state[4] = {0};
    lw_gradient g[] = {{p[0]}, {p[1]}, three_rows(s, 2)};
    lw_optimizer_init(s, all, 3, p, state);
    lw_optimizer_step(s, all, 3, p, g, state, NULL);
}

static void pass_over_gradients(lw_scope *s, lw_array *const *in, lw_array **out, void *user) {
    (void)user;
    lw_gradient x[] = {{in[0]}, three_rows(s, 2)}, y[] = {x[1], x[1]};
    lw_multi_tensor_axpby(s, 2, lw_int(s, 2), x, lw_int(s, 3), y, x);
    x[0].values = lw_astype(s, x[0].values, LW_FLOAT64); /* which is scaled, not widened */
    lw_multi_tensor_l2norm(s, 2, x, out);
}

/* Under jit, since a plain call keeps its program for good. */
static void measure_a_little(lw_scope *s, void *unused) {
    (void)unused;
    lw_array *x = ones(s, 2, 2);
    lw_call(s, lw_jit(s, lw_function_new(s, pass_over_gradients, 1, 1, NULL, NULL)), 1, &x, 1, &x);
}

static void each_allocation_may_fail(lw_scope *s) {
    train_a_little(s, NULL);
    CHECK(refuse_each_allocation(train_a_little, NULL) > 100);
    measure_a_little(s, NULL);
    CHECK(refuse_each_allocation(measure_a_little, NULL) > 100);
}

const test tests[] = {TEST(nesterov_steps_and_skips),
                      TEST(bad_arguments_leave_the_lists_alone),
                      TEST(a_tree_takes_one_dispatch),
                      TEST(a_table_is_copied_unless_it_is_donated),
                      TEST(a_loop_copies_its_table_once),
                      TEST(each_allocation_may_fail),
                      {0}};
