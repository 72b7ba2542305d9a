/* Saved programs, from C alone. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "check.h"

static const double offsets[] = {1, -2};

/* (a matrix, rows) -> the norm of each row after the matrix, and the rows moved by `offset` */
static void model(lw_scope *s, lw_array *const *in, lw_array **out, void *offset) {
    lw_array *mapped = lw_matmul(s, in[1], in[0]);
    out[0] = lw_vector_norm(s, mapped, 2, 1, (int[]){-1}, false);
    out[1] = lw_add(s, mapped, offset);
}

static lw_array *pairs(lw_scope *s, lw_dim count, const double *numbers) {
    return lw_array_copy_from(s, numbers, LW_FLOAT64, 2, (lw_dim[]){count, 2});
}

static lw_array *any_pairs(lw_scope *s) {
    return lw_placeholder(s, LW_FLOAT64, 2, (lw_dim[]){lw_dim_new(s, "b", 1, 50), 2});
}

static lw_program *export_model(lw_scope *s, int sample_count) {
    lw_array *offset = lw_array_wrap(s, offsets, LW_FLOAT64, 1, (lw_dim[]){2}, NULL, NULL, NULL);
    lw_export_options options = {
        sizeof options,
        .weights = &(lw_weight){"matrix", pairs(s, 2, (double[]){3, 0, 0, 4}), "late"},
        .weight_count = 1,
        .captured = &(lw_weight){"offset", offset, "early"},
        .captured_count = 1,
        .groups = (const char *[]){"early", "late"},
        .group_count = 2,
        .samples = (lw_array *[]){pairs(s, 1, (double[]){5, 6})},
        .sample_count = sample_count,
        .output_names = (const char *[]){"norms", "moved"}};
    return lw_export(s, lw_function_new(s, model, 2, 2, offset, NULL), (lw_array *[]){any_pairs(s)},
                     &options);
}

static void a_saved_program_is_described_and_runs(lw_scope *s) {
    char path[] = "/tmp/lanewise-program-XXXXXX";
    close(mkstemp(path));
    lw_scope *maker = lw_scope_new();
    lw_program_save(maker, export_model(maker, 1), path);
    lw_program *program = lw_load_program(maker, path);
    lw_function *f = lw_program_function(maker, program);
    lw_retain(f);
    CHECK(lw_scope_status(maker) == LW_OK && remove(path) == 0);
    lw_scope_free(maker);

    const lw_program_info *info = lw_program_describe(program);
    if (!CHECK(info->input_count == 1 && info->output_count == 2 && info->weight_count == 2))
        return;
    CHECK(info->version == 1 && info->sample_count == 1 && info->group_count == 2);
    CHECK(!strcmp(info->inputs[0].name, "input0") && !strcmp(info->outputs[1].name, "moved"));
    CHECK(info->outputs[0].rank == 1 && info->outputs[0].shape[0] == info->inputs[0].shape[0]);
    CHECK(info->inputs[0].dtype == LW_FLOAT64 &&
          lw_dim_upper_bound(info->inputs[0].shape[0]) == 50);
    CHECK(!strcmp(info->weights[0].name, "offset") && !strcmp(info->weights[1].group, "late"));

    lw_array *x = pairs(s, 2, (double[]){1, 1, 0, -2}), *out[2];
    lw_call(s, f, 1, &x, 2, out);
    CHECK(identical(s, out[0],
                    lw_array_copy_from(s, (double[]){5, 8}, LW_FLOAT64, 1, (lw_dim[]){2})));
    CHECK(identical(s, out[1], pairs(s, 2, (double[]){4, 2, 1, -10})));
    lw_program_verify(s, program);
    x = pairs(s, 0, NULL);
    lw_call(s, f, 1, &x, 2, out);
    CHECK_ERROR(s, LW_ERROR_VALUE, "size b is 0, but its minimum is 1");
    lw_release(f);
}

static void wrong_arguments_are_errors(lw_scope *s) {
    lw_array *x = pairs(s, 1, offsets), *specs[] = {any_pairs(s), any_pairs(s)};
    lw_function *f = lw_function_new(s, model, 2, 2, x, NULL);
    const struct {
        lw_export_options options;
        const char *cause;
    } cases[] = {
        {{.weight_count = 3}, "cannot take 3 weights"},
        {{.weight_count = 1}, "no list of 1 weights"},
        {{.group_count = -1}, "no list of -1 groups"},
        {{.sample_count = 1}, "no list of 1 samples"},
        {{.captured = &(lw_weight){NULL, x}, .captured_count = 1}, "cannot be named"},
        {{.captured = &(lw_weight){"w"}, .captured_count = 1}, "an array is NULL"},
        {{.captured = &(lw_weight){"w", x, "g"}, .captured_count = 1}, "not among the groups"},
        {{.groups = (const char *[]){"g", "g"}, .group_count = 2}, "two groups are named \"g\""},
        {{.input_names = (const char *[]){"a", NULL}}, "input 1 has no name"},
        {{.samples = (lw_array *[]){x, NULL}, .sample_count = 1}, "an array is NULL"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        lw_export_options options = cases[i].options;
        options.size = sizeof options;
        CHECK(!lw_export(s, f, specs, &options));
        CHECK_ERROR(s, LW_ERROR_VALUE, cases[i].cause);
    }
    CHECK(!lw_export(s, f, NULL, NULL));
    CHECK_ERROR(s, LW_ERROR_VALUE, "an array is NULL");
    CHECK(!lw_load_program(s, NULL));
    CHECK_ERROR(s, LW_ERROR_VALUE, "the path is NULL");
    CHECK(!lw_load_program(s, "/no/such/program.lw"));
    CHECK_ERROR(s, LW_ERROR_FILE, "/no/such/program.lw");
    CHECK(!lw_program_from_bytes(s, NULL, 8));
    CHECK_ERROR(s, LW_ERROR_VALUE, "no 8 bytes");
    lw_program_function(s, NULL);
    CHECK_ERROR(s, LW_ERROR_VALUE, "the program is NULL");
    lw_program_verify(s, NULL);
    CHECK_ERROR(s, LW_ERROR_VALUE, "the program is NULL");
    lw_program_to_bytes(s, export_model(s, 0), NULL);
    CHECK_ERROR(s, LW_ERROR_VALUE, "the place for the size is NULL");
    CHECK(lw_program_describe(NULL)->input_count == 0);
}

/* The test mutate_program does the same for loading and for transforms. */
static void export_save_and_verify(lw_scope *s, void *unused) {
    (void)unused;
    lw_program *program = export_model(s, 1);
    lw_program_to_bytes(s, program, &(size_t){0});
    lw_program_verify(s, program);
}

static void each_allocation_may_fail(lw_scope *s) {
    export_save_and_verify(s, NULL);
    CHECK(refuse_each_allocation(export_save_and_verify, NULL) > 100);
}

const test tests[] = {TEST(a_saved_program_is_described_and_runs),
                      TEST(wrong_arguments_are_errors),
                      TEST(each_allocation_may_fail),
                      {0}};
