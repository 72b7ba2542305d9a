/* lanewise run PROGRAM.lw [IN...] [-o OUT] [--verify] */
#include <stdio.h>
#include <string.h>

#include "base/scope.h"
#include "command.h"
#include "io/contents.h"
#include "lanewise/files.h"
#include "lanewise/programs.h"

typedef struct {
    const char *program, *output;
    const char **inputs;
    int input_count;
    bool verifies;
} request;

static exit_code read_request(int count, char *const *arguments, request *r) {
    for (int i = 0; i < count; i++) {
        const char *argument = arguments[i];
        if (strcmp(argument, "--verify") == 0) {
            r->verifies = true;
        } else if (strcmp(argument, "-o") == 0) {
            if (++i == count || r->output) return misuse("run: -o takes one path");
            r->output = arguments[i];
        } else if (argument[0] == '-') {
            return reject_argument(argument);
        } else if (!r->program) {
            r->program = argument;
        } else {
            r->inputs[r->input_count++] = argument;
        }
    }
    if (!r->program) return misuse("run: needs a program");
    if (!r->output && (!r->verifies || r->input_count > 0))
        return misuse("run: needs -o and a path for the outputs, or --verify alone");
    file_format format;
    if (r->output && !format_of_path(r->output, &format))
        return misuse("run: the path after -o must end in .npy, .npz or .safetensors");
    return COMMAND_SUCCEEDED;
}

static void verify(lw_scope *s, lw_program *program, const char *path) {
    int count = lw_program_describe(program)->sample_count;
    lw_program_verify(s, program);
    if (count == 0)
        scope_fail(
            s, LW_ERROR_VALUE,
            "run: %s matches its checksums, but has no samples to replay; export it with some",
            path);
    if (scope_ok(s)) printf("%d of %d samples give their stored outputs\n", count, count);
}

/* Whether the file has names to go by. A lone array serves as a lone input, whatever its name. */
static bool has_names(lw_scope *s, const char *path, int wanted) {
    if (!scope_ok(s)) return false;
    catalog c = catalog_read(s, input_open(s, path));
    return blame_file(s, "run", path) && c.format != FORMAT_NPY && (wanted > 1 || c.count != 1);
}

/* One file for each input, or else one that holds them all by name. */
static lw_array **read_inputs(lw_scope *s, const request *r, const lw_program_info *info) {
    bool by_name = r->input_count == 1 && info->input_count > 0 &&
                   has_names(s, r->inputs[0], info->input_count);
    if (!by_name && r->input_count != info->input_count)
        scope_fail(s, LW_ERROR_VALUE,
                   "run: %s takes %d input%s, but is given %d; `lanewise inspect` lists them",
                   r->program, info->input_count, info->input_count == 1 ? "" : "s",
                   r->input_count);
    lw_array **inputs = scope_allocate(s, info->input_count, sizeof(lw_array *));
    for (int i = 0; inputs && i < info->input_count; i++)
        inputs[i] = by_name ? lw_load_array(s, r->inputs[0], info->inputs[i].name)
                            : lw_load_array(s, r->inputs[i], NULL);
    return inputs;
}

static void run_on_files(lw_scope *s, lw_program *program, const request *r) {
    const lw_program_info *info = lw_program_describe(program);
    lw_array **inputs = read_inputs(s, r, info);
    lw_array **outputs = scope_allocate(s, info->output_count, sizeof(lw_array *));
    const char **names = scope_allocate(s, info->output_count, sizeof *names);
    if (!names) return;
    for (int i = 0; i < info->output_count; i++) names[i] = info->outputs[i].name;
    lw_call(s, lw_program_function(s, program), info->input_count, inputs, info->output_count,
            outputs);
    lw_save(s, r->output, info->output_count, names, outputs);
}

exit_code run_command(const command_host *host, int count, char *const *arguments) {
    (void)host;
    lw_scope *s = scope_for_command();
    request r = {.inputs = scope_allocate(s, count, sizeof *r.inputs)};
    exit_code usage = r.inputs ? read_request(count, arguments, &r) : COMMAND_FAILED;
    if (usage == COMMAND_SUCCEEDED) {
        lw_program *program = lw_load_program(s, r.program);
        if (r.verifies) verify(s, program, r.program);
        if (r.output) run_on_files(s, program, &r);
    }
    exit_code outcome = finish_command(s);
    return usage == COMMAND_SUCCEEDED ? outcome : usage;
}
