/* Runs a program that was exported with a symbolic batch, at three batch sizes and with no Python.
 * In Python:
 *
 *     spec = lw.Spec((lw.Dim("b"), 3, 3), lw.float64)
 *     lw.export(lw.linalg.svdvals, [spec]).save("program.lw")
 */
#include <stdio.h>
#include <stdlib.h>

#include <lanewise/lanewise.h>

enum { LARGEST_BATCH = 100, MOST_OUTPUTS = 8 };

static double matrices[LARGEST_BATCH * 3 * 3];

static void describe(lw_scope *s, const char *side, const lw_named_spec *spec) {
    printf("%s %s: %s", side, spec->name, lw_dtype_name(spec->dtype));
    for (int axis = 0; axis < spec->rank; axis++)
        printf(" [%s]", lw_dim_text(s, spec->shape[axis]));
    putchar('\n');
}

static void print_elements(lw_scope *s, lw_array *x) {
    lw_array *flat = lw_copy(s, lw_reshape(s, lw_astype(s, x, LW_FLOAT64), 1, (lw_dim[]){-1}));
    if (lw_scope_status(s) != LW_OK) return;
    const double *elements = lw_array_data(flat);
    for (int64_t i = 0; i < lw_array_shape(flat)[0]; i++) printf(" %.17g", elements[i]);
}

static void run(lw_scope *s, lw_function *f, const lw_program_info *info, int batch) {
    const int64_t shape[] = {batch, 3, 3};
    lw_array *input = lw_array_wrap(s, matrices, LW_FLOAT64, 3, shape, NULL, NULL, NULL);
    lw_array *outputs[MOST_OUTPUTS];
    lw_call(s, f, 1, &input, info->output_count, outputs);
    for (int i = 0; i < info->output_count && lw_scope_status(s) == LW_OK; i++) {
        printf("batch %d, %s =", batch, info->outputs[i].name);
        print_elements(s, outputs[i]);
        putchar('\n');
    }
}

int main(int count, char **arguments) {
    if (count != 2) {
        fputs("usage: saved_program PROGRAM.lw\n", stderr);
        return 2;
    }
    for (int i = 0; i < LARGEST_BATCH * 3 * 3; i++) matrices[i] = (i * i % 23 - 11) / 8.0;

    lw_scope *s = lw_scope_new();
    lw_program *program = lw_load_program(s, arguments[1]);
    const lw_program_info *info = lw_program_describe(program);
    for (int i = 0; i < info->input_count; i++) describe(s, "input", &info->inputs[i]);
    for (int i = 0; i < info->output_count; i++) describe(s, "output", &info->outputs[i]);
    if (info->output_count > MOST_OUTPUTS) lw_scope_fail(s, LW_ERROR_VALUE, "too many outputs");

    lw_function *f = lw_program_function(s, program);
    const int batches[] = {1, 7, LARGEST_BATCH};
    for (int i = 0; i < 3 && lw_scope_status(s) == LW_OK; i++) {
        size_t mark = lw_scope_mark(s);
        run(s, f, info, batches[i]);
        lw_scope_rewind(s, mark, NULL, 0);
    }

    bool failed = lw_scope_status(s) != LW_OK;
    if (failed) fprintf(stderr, "%s\n", lw_scope_message(s));
    lw_scope_free(s);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
