/* Symbolic sizes through the public interface. */
#include <string.h>

#include "check.h"

static lw_array *integer(lw_scope *s, int64_t number) {
    return lw_array_copy_from(s, &number, LW_INT64, 0, NULL);
}

static void sizes_have_arithmetic_and_bounds(lw_scope *s) {
    lw_dim a = lw_dim_new(s, "a", 0, LW_UNBOUNDED), b = lw_dim_new(s, "b", 1, 9);
    lw_dim sum = lw_dim_sum(s, 5, (lw_dim[]){a, 2, b, a, 3}), left = lw_dim_remainder(s, a, 4);
    CHECK(strcmp(lw_dim_text(s, sum), "2*a + b + 5") == 0);
    CHECK(lw_dim_lower_bound(sum) == 6 && lw_dim_upper_bound(sum) == LW_UNBOUNDED);
    CHECK(lw_dim_add(s, lw_dim_multiply(s, lw_dim_floor_divide(s, a, 4), 4), left) == a);
    CHECK(lw_dim_is_symbolic(left) && !lw_dim_is_symbolic(lw_dim_subtract(s, a, a)));
    CHECK(lw_dim_compare(s, left, LW_LESS, 4) == LW_ALWAYS);
    CHECK(lw_dim_compare(s, lw_dim_min(s, a, b), LW_GREATER, lw_dim_max(s, a, b)) == LW_NEVER);
    CHECK(lw_dim_compare(s, a, LW_NOT_EQUAL, b) == LW_UNDECIDED);

    lw_dim_new(s, NULL, 0, 1);
    CHECK_ERROR(s, LW_ERROR_VALUE, "the name of a size");
    lw_dim_sum(s, 2, NULL);
    CHECK_ERROR(s, LW_ERROR_VALUE, "no list of 2 terms");
    lw_negative(s, lw_placeholder(s, LW_FLOAT32, 1, (lw_dim[]){3}));
    CHECK_ERROR(s, LW_ERROR_VALUE, "only describes an input");
}

enum { PARTS = 10 };

/* Cuts nine parts of the given length off x, and gives the mean of the rest. */
static void mean_of_rest(lw_scope *s, lw_array *const *in, lw_array **out, void *user) {
    (void)user;
    lw_dim length = lw_dim_from(s, in[1], 0, 3), lengths[PARTS];
    for (int i = 0; i < PARTS - 1; i++) lengths[i] = length;
    lw_dim rest = lengths[PARTS - 1] =
        lw_dim_subtract(s, lw_array_shape(in[0])[0], lw_dim_sum(s, PARTS - 1, lengths));
    lw_check_dims(s, rest, LW_GREATER, 0, "something is left");
    lw_check(s, lw_isfinite(s, in[0]), "all are finite");
    lw_array *parts[PARTS];
    lw_split_by_dims(s, in[0], 0, PARTS, lengths, parts);
    out[0] =
        lw_divide(s, lw_sum(s, parts[PARTS - 1], LW_ALL_AXES, NULL, false), lw_dim_value(s, rest));
}

static lw_function *compile_for_even_lengths(lw_scope *s) {
    lw_dim even = lw_dim_multiply(s, lw_dim_new(s, "half", 0, 50), 2);
    lw_array *specs[] = {lw_placeholder(s, LW_FLOAT32, 1, &even),
                         lw_placeholder(s, LW_INT64, 0, NULL)};
    return lw_jit_with(s, lw_function_new(s, mean_of_rest, 2, 1, NULL, NULL),
                       &(lw_jit_options){sizeof(lw_jit_options), .specs = specs});
}

static float run(lw_scope *s, lw_function *f, int64_t size, int64_t length) {
    lw_array *in[] = {lw_arange(s, LW_FLOAT32, lw_int(s, 0), lw_int(s, size), lw_int(s, 1)),
                      integer(s, length)},
             *out;
    float mean = 0;
    lw_call(s, f, 2, in, 1, &out);
    lw_array_copy_to(s, out, &mean, sizeof mean);
    return mean;
}

static void one_program_serves_every_size(lw_scope *s) {
    lw_function *f = compile_for_even_lengths(s);
    CHECK(run(s, f, 2, 0) == 0.5f);
    CHECK(run(s, f, 30, 3) == 28);
    run(s, f, 102, 0);
    CHECK_ERROR(s, LW_ERROR_VALUE, "size half is 51, but its maximum is 50");
    run(s, f, 100, 4);
    CHECK_ERROR(s, LW_ERROR_VALUE, "is 4, but its maximum is 3");
    run(s, f, 18, 2);
    CHECK_ERROR(s, LW_ERROR_VALUE, "check failed: something is left");
}

static void any_allocation_may_fail(lw_scope *s) {
    lw_function *f = compile_for_even_lengths(s);
    for (int compiles = 0; compiles < 2; compiles++)
        for (int64_t allowed = 0, refused = true; refused; allowed++) {
            lw_scope *own = lw_scope_new();
            refuse_allocation(allowed);
            float mean = run(own, compiles ? compile_for_even_lengths(own) : f, 30, 3);
            refused = allocation_was_refused();
            refuse_allocation(-1);
            CHECK(lw_scope_status(own) == LW_OK ? mean == 28
                                                : lw_scope_status(own) == LW_ERROR_MEMORY);
            lw_scope_free(own);
        }
}

const test tests[] = {TEST(sizes_have_arithmetic_and_bounds),
                      TEST(one_program_serves_every_size),
                      TEST(any_allocation_may_fail),
                      {0}};
