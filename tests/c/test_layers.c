/* Layers and ragged features from C: worked values, bad arguments, and running out of memory. */
#include <math.h>

#include "check.h"

#define VECTOR(type, dtype, ...)                                                                   \
    lw_array_copy_from(s, (type[]){__VA_ARGS__}, dtype, 1,                                         \
                       (lw_dim[]){COUNT_OF(((type[]){__VA_ARGS__}))})
#define REALS(...) VECTOR(double, LW_FLOAT64, __VA_ARGS__)
#define INTEGERS(...) VECTOR(int64_t, LW_INT64, __VA_ARGS__)

static const int last[] = {-1};

static lw_array *in_rows(lw_scope *s, lw_dim width, lw_array *x) {
    return lw_reshape(s, x, 2, (lw_dim[]){-1, width});
}

static bool is_near(lw_scope *s, lw_array *x, lw_array *wanted) {
    lw_array *flat = lw_reshape(s, x, 1, wanted->shape);
    return largest_magnitude(s, lw_subtract(s, flat, wanted)) < 1e-6 && scope_ok(s);
}

static void norms_and_losses(lw_scope *s) {
    CHECK(is_near(s, lw_layer_norm(s, REALS(1, 2, 3), NULL, NULL, 1, last, 1e-5),
                  REALS(-1.224736, 0, 1.224736)));
    lw_array *running[] = {REALS(0), REALS(1)}, *x = in_rows(s, 1, REALS(1, 3));
    CHECK(is_near(s, lw_batch_norm(s, x, REALS(2), REALS(5), running, LW_NORM_TRAIN, 1, 0.1, 0),
                  REALS(3, 7)));
    CHECK(is_near(s, running[0], REALS(0.2)) && is_near(s, running[1], REALS(1.1)));
    CHECK(is_near(s, lw_cross_entropy(s, REALS(7, 7, -INFINITY), lw_int(s, 1), 0, NULL),
                  REALS(M_LN2)));
    lw_array *q = lw_astype(s, INTEGERS(0, 128, 138, 255), LW_UINT8);
    lw_array *y = lw_swish(s, lw_dequantize(s, q, lw_float(s, 0.1), lw_int(s, 128), LW_FLOAT32));
    CHECK(is_near(s, lw_quantize(s, y, lw_float(s, 0.05), lw_int(s, 10), LW_UINT8),
                  REALS(10, 10, 25, 255)));
}

/* The sanitizers watch the ends of the table and of the indices, which prefetching comes near. */
static void bags_of_every_width(lw_scope *s) {
    const lw_dtype tried[] = {LW_FLOAT16, LW_BFLOAT16, LW_FLOAT32, LW_FLOAT64};
    lw_array *count = lw_arange(s, LW_INT64, lw_int(s, 0), lw_int(s, 60), lw_int(s, 1));
    lw_array *indices = lw_remainder(s, count, lw_int(s, 3));
    for (int i = 0; i < COUNT_OF(tried); i++)
        for (lw_dim width = 1; width < 90; width += 4) {
            lw_array *table = random_array(s, tried[i], 2, (lw_dim[]){3, width});
            lw_array *means = lw_lengths_mean(s, table, indices, INTEGERS(0, 3, 57));
            lw_array *wanted = lw_mean(s, lw_astype(s, table, LW_FLOAT64), 1, (int[]){0}, false);
            CHECK(largest_magnitude(s, lw_select(s, means, 0, 0)) == 0);
            CHECK(is_near(s, lw_select(s, means, 0, 1), wanted));
            CHECK(is_near(s, lw_select(s, means, 0, 2), wanted));
        }
}

static void ragged_lists(lw_scope *s) {
    lw_array *six = REALS(1, 2, 3, 4, 5, 6), *parts[2], *lengths, *keys;
    CHECK(is_near(s,
                  lw_lengths_sum(s, in_rows(s, 2, six), INTEGERS(0, 2, 1), INTEGERS(2, 0, 1), NULL),
                  REALS(6, 8, 0, 0, 3, 4)));
    lw_split_by_lengths(s, six, INTEGERS(1, 2), 0, true, 2, parts);
    CHECK(identical(s, parts[0], REALS(1, 2)) && identical(s, parts[1], REALS(3, 4, 5, 6)));
    lw_array *values =
        lw_ragged_from_dense(s, in_rows(s, 3, six), in_rows(s, 3, INTEGERS(1, 0, 1, 0, 1, 0)),
                             INTEGERS(11, 12, 13), &lengths, &keys);
    CHECK(identical(s, lengths, INTEGERS(2, 1)) && identical(s, keys, INTEGERS(11, 13, 12)) &&
          identical(s, values, REALS(1, 3, 5)));
    lw_array *counts = REALS(8, 8), *steps = INTEGERS(0, 0);
    lw_count_rows(s, &counts, &steps, INTEGERS(1, 1), lw_int(s, 6), 3);
    CHECK(is_near(s, counts, REALS(8, 4)) && identical(s, steps, INTEGERS(0, 6)));
}

static void bad_arguments(lw_scope *s) {
    lw_array *x = in_rows(s, 2, REALS(1, 2, 3, 4)), *two = INTEGERS(1, 1), *out[2] = {x, NULL};
    lw_gelu(s, NULL, false);
    CHECK_ERROR(s, LW_ERROR_VALUE, "gelu");
    lw_layer_norm(s, x, NULL, NULL, 1, NULL, 0);
    CHECK_ERROR(s, LW_ERROR_VALUE, "layer_norm");
    lw_batch_norm(s, x, NULL, NULL, out, LW_NORM_TRAIN, 1, 0.1, 0);
    CHECK_ERROR(s, LW_ERROR_VALUE, "batch_norm");
    lw_batch_norm(s, x, NULL, NULL, NULL, (lw_norm_mode)3, 1, 0.1, 0);
    CHECK_ERROR(s, LW_ERROR_VALUE, "3 is no mode");
    lw_cross_entropy_options options = {sizeof options, (lw_loss_reduction)3};
    lw_cross_entropy(s, x, two, 1, &options);
    CHECK_ERROR(s, LW_ERROR_VALUE, "3 is no reduction");
    lw_lengths_sum(s, x, two, NULL, NULL);
    CHECK_ERROR(s, LW_ERROR_VALUE, "lengths_sum");
    lw_split_by_lengths(s, x, two, 0, false, 1, out);
    CHECK_ERROR(s, LW_ERROR_VALUE, "each of 2 lengths");
    lw_split_by_lengths(s, x, two, 0, false, 2, NULL);
    CHECK_ERROR(s, LW_ERROR_VALUE, "NULL");
    lw_ragged_from_dense(s, x, x, two, NULL, out);
    CHECK_ERROR(s, LW_ERROR_VALUE, "NULL");
    lw_count_rows(s, NULL, &two, two, lw_int(s, 1), INFINITY);
    CHECK_ERROR(s, LW_ERROR_VALUE, "count_rows");
}

/* Tours, each of which is taken once for every allocation that it makes. */

static void pooled(lw_scope *s, lw_array *const *in, lw_array **out, void *user) {
    (void)user;
    lw_array *weights = lw_select(s, in[0], 1, 0);
    lw_array *sums = lw_lengths_sum(s, in[0], INTEGERS(1, 1), INTEGERS(0, 2), weights);
    out[0] = lw_sum(s, sums, LW_ALL_AXES, NULL, false);
}

static void differentiating_bags(lw_scope *s, lw_array *x) {
    lw_call(s, lw_grad(s, lw_function_new(s, pooled, 1, 1, NULL, NULL), NULL), 1, &x, 1, &x);
}

static void small_layers(lw_scope *s, lw_array *x) {
    lw_array *running[] = {REALS(0, 0), REALS(1, 1)};
    x = lw_batch_norm(s, x, running[1], NULL, running, LW_NORM_TRAIN_SYNC, 1, 0.1, 1e-5);
    x = lw_batch_norm(s, x, NULL, running[0], running, LW_NORM_INFER, 1, 0.1, 1e-5);
    lw_logsumexp(s, lw_slice(s, x, 1, 0, 0, 1), 1, last, false);
    lw_cross_entropy_options options = {sizeof options, LW_LOSS_MEAN, 0.1, &(int64_t){9}};
    lw_cross_entropy(s, lw_gelu(s, x, true), INTEGERS(9, 0), 1, &options);
    lw_quantize(s, x, lw_float(s, 0.5), lw_int(s, 1), LW_INT8);
}

static void a_layer_that_compiles_itself(lw_scope *s, lw_array *x) {
    lw_array *many = lw_broadcast_to(s, x, 3, (lw_dim[]){8192, 2, 2});
    lw_layer_norm(s, many, NULL, lw_astype(s, x, LW_FLOAT16), 2, (int[]){1, 2}, 1e-5);
}

static void lists(lw_scope *s, lw_array *x) {
    lw_array *out[2], *counts = REALS(0, 0), *steps = INTEGERS(0, 0);
    lw_split_by_lengths(s, x, INTEGERS(1, 0), 0, true, 2, out);
    lw_ragged_from_dense(s, x, x, steps, &out[0], &out[1]);
    lw_lengths_mean(s, lw_matrix_transpose(s, x), steps, INTEGERS(2));
    lw_count_rows(s, &counts, &steps, steps, lw_int(s, 1), 2);
}

typedef void (*tour)(lw_scope *s, lw_array *x);

static void take(lw_scope *s, void *way) { (*(tour *)way)(s, in_rows(s, 2, REALS(1, 0, -2, 3))); }

static void each_allocation_can_fail(lw_scope *s) {
    tour tours[] = {differentiating_bags, small_layers, a_layer_that_compiles_itself, lists};
    for (int i = 0; i < COUNT_OF(tours); i++) {
        take(s, &tours[i]);
        CHECK(refuse_each_allocation(take, &tours[i]) > 30);
    }
}

const test tests[] = {TEST(norms_and_losses), TEST(bags_of_every_width),      TEST(ragged_lists),
                      TEST(bad_arguments),    TEST(each_allocation_can_fail), {0}};
