/* The fragments of C in docs/, which CMake extracts. Each test gives one what it takes for granted,
 * and checks what it leaves. */
#include <stdio.h>
#include <stdlib.h>

#include "check.h"

/* NOLINTBEGIN(bugprone-suspicious-include) */

static lw_array *filled(lw_scope *s, double value, int rank, const lw_dim *shape) {
    return lw_full(s, LW_FLOAT32, rank, shape, lw_float(s, value));
}

static bool is_near(lw_scope *s, lw_array *x, double value) {
    lw_array *difference = lw_subtract(s, lw_astype(s, x, LW_FLOAT64), lw_float(s, value));
    return largest_magnitude(s, difference) < 1e-6;
}

static void files(lw_scope *s) {
    lw_array *w = filled(s, 1, 1, (lw_dim[]){2}), *v = filled(s, 2, 2, (lw_dim[]){2, 2});
    lw_save(s, "state.safetensors", 1, (const char *[]){"layers.0.bias"}, &w);
#include "manual/files.md.c"
    CHECK(identical(s, bias, w) && all.count == 2 && identical(s, all.arrays[1], v));
    CHECK(remove("state.safetensors") == 0 && remove("out.npz") == 0);
}

static void product(lw_scope *s, lw_array *const *in, lw_array **out, void *user) {
    (void)user;
    out[0] = lw_astype(s, lw_multiply(s, in[0], in[1]), LW_FLOAT32);
}

static void mixed_precision(lw_scope *s) {
    const int parameter_count = 1, batch_count = 3;
    lw_array *parameters[] = {filled(s, 1, 0, NULL)}, *x = filled(s, 0.25, 0, NULL);
    lw_array **batches[] = {&x, &x, &x};
    lw_function *loss = lw_function_new(s, product, 2, 1, NULL, NULL);
    lw_optimizer *optimizer = lw_sgd(s, lw_schedule_constant(s, lw_float(s, 1)), NULL);
#include "manual/mixed-precision.md.c"
    /* A scale of 65536 overflows at the cast to float16, so the first update is skipped. */
    CHECK(is_near(s, state[LW_TRAINER_SKIPPED], 1) &&
          is_near(s, state[LW_TRAINER_PARAMETERS], 0.5));
    free(state);
}

static void optimizers(lw_scope *s) {
    lw_array *dense = filled(s, 1, 1, (lw_dim[]){3}), *rows = filled(s, 1, 2, (lw_dim[]){1, 3});
    lw_array *indices = lw_zeros(s, LW_INT64, 1, (lw_dim[]){1}), *parameters[] = {dense, rows};
#include "manual/optimizers.md.c"
    CHECK(lw_optimizer_state_count(s, adam, 2) == COUNT_OF(state));
    CHECK(is_near(s, parameters[0], 0.999) && is_near(s, parameters[1], 0.999));
}

static void spread(lw_scope *s, lw_array *const *in, lw_array **out, void *user) {
    (void)user;
    out[0] = lw_square(s, in[0]);
}

static void programs(lw_scope *s) {
    lw_array *clouds = filled(s, 3, 1, (lw_dim[]){4});
    lw_function *f = lw_function_new(s, spread, 1, 1, NULL, NULL);
    lw_program_save(s, lw_export(s, f, &clouds, NULL), "spread.lw");
#include "manual/programs.md.c"
    CHECK(info->input_count == 1 && is_near(s, variances, 9));
    CHECK(remove("spread.lw") == 0);
}

static double total_used;
static void use(lw_scope *s, lw_array *values) { total_used += largest_magnitude(s, values); }
#include "manual/tasks.md.c"

static void tasks(lw_scope *s) {
    lw_array *batches[6];
    for (int i = 0; i < COUNT_OF(batches); i++) batches[i] = filled(s, i, 2, (lw_dim[]){1, 1});
    produce(s, COUNT_OF(batches), batches);
    CHECK(total_used == 15);
}

/* NOLINTEND(bugprone-suspicious-include) */

const test tests[] = {TEST(files),    TEST(mixed_precision), TEST(optimizers),
                      TEST(programs), TEST(tasks),           {0}};
