#include "io/program/export.h"

#include <inttypes.h>

#include "base/options.h"
#include "control/body.h"
#include "ops/ops.h"

/* Weights */

static bool require_list(lw_scope *s, const char *what, const void *items, int64_t count) {
    if (count < 0 || count > INT32_MAX / 2 || (count > 0 && !items))
        scope_fail(s, LW_ERROR_VALUE, "export: no list of %" PRId64 " %s was given", count, what);
    return scope_ok(s);
}

/* Those that the function is given, and then those that it closes over. */
static const lw_weight *weight_at(const lw_export_options *options, int64_t index) {
    int64_t given = options->weight_count;
    return index < given ? &options->weights[index] : &options->captured[index - given];
}

/* The position of its group; or the number of groups, if it has none. */
static int group_of(lw_scope *s, const lw_program *p, const lw_weight *weight) {
    if (!weight->name || !*weight->name || is_reserved_name(weight->name))
        scope_fail(s, LW_ERROR_VALUE,
                   "export: a weight cannot be named \"%s\": a name must not be empty, or begin "
                   "with \"" RESERVED_PREFIX "\"",
                   weight->name ? weight->name : "");
    for (int i = 0; weight->group && i < p->info.group_count; i++)
        if (strcmp(p->info.groups[i], weight->group) == 0) return i;
    if (weight->group && scope_ok(s))
        scope_fail(s, LW_ERROR_VALUE,
                   "export: weight \"%s\" is in group \"%s\", which is not among the groups",
                   weight->name, weight->group);
    return p->info.group_count;
}

/* Adds them in the order of the file. Returns the arrays that the function is to be given. */
static array_list add_weights(lw_scope *s, constant_names *names,
                              const lw_export_options *options) {
    lw_program *p = names->program;
    program_set_groups(s, p, options->group_count, options->groups);
    int64_t count = options->weight_count + options->captured_count;
    int *groups = scope_allocate(s, count, sizeof *groups);
    for (int64_t i = 0; groups && i < count; i++) groups[i] = group_of(s, p, weight_at(options, i));

    array_list given = list_new(s, options->weight_count);
    for (int group = 0; groups && group <= p->info.group_count; group++)
        for (int64_t i = 0; i < count; i++) {
            if (groups[i] != group) continue;
            const lw_weight *weight = weight_at(options, i);
            program_array *kept =
                scope_ok(s) ? keep_array(s, p, weight->name, weight->array) : NULL;
            if (!kept) return empty_list;
            kept->group = weight->group ? p->info.groups[group] : NULL;
            (i < given.count ? expect_given : expect_captured)(s, names, kept);
            /* A plain number stays one, so that it widens nothing. */
            if (i < given.count)
                given.items[i] = weight->array->is_literal ? weight->array : kept->array;
        }
    program_list_weights(s, p);
    return given;
}

/* Samples */

static void keep_side(lw_scope *s, lw_program *p, const char *side, array_list arrays) {
    for (int i = 0; i < arrays.count; i++)
        keep_array(s, p, sample_name(p->info.sample_count, side, i).chars, arrays.items[i]);
}

static void add_sample(lw_scope *s, lw_program *p, array_list inputs) {
    if (!arrays_check(s, "export", inputs.count, inputs.items)) return;
    inputs = list_copy(s, inputs);
    for (int i = 0; i < inputs.count; i++) {
        lw_array *x = inputs.items[i];
        lw_dtype dtype = dtype_promote_literal(p->info.inputs[i].dtype, x->dtype);
        if (x->is_literal) inputs.items[i] = promote(s, "export", x, dtype);
    }
    keep_side(s, p, "input", inputs);
    inputs = program_sample(s, p, p->info.sample_count, "input", inputs.count);
    keep_side(s, p, "output", routine_run(s, (routine){saved_program_run, p}, inputs));
    p->info.sample_count++;
}

/* The whole */

typedef struct {
    routine f;
    array_list weights;
} weighted_function;

static array_list run_with_weights(lw_scope *s, array_list inputs, void *context) {
    const weighted_function *weighted = context;
    return routine_run(s, weighted->f, list_join(s, weighted->weights, list_tail(inputs, 1)));
}

static void describe_function(lw_scope *s, lw_program *p, routine f, array_list specs,
                              const lw_export_options *options, error_taker take_error) {
    constant_names names = {p};
    weighted_function weighted = {f, add_weights(s, &names, options)};
    const graph *traced = trace_body(s, "export", (routine){run_with_weights, &weighted},
                                     list_join(s, LIST_OF(always_true), specs));
    write_graphs(s, &names, traced, take_error);
    constant_names_end(s, &names);
}

lw_program *export_routine(lw_scope *s, routine f, array_list specs,
                           const lw_export_options *options, error_taker take_error) {
    require_list(s, "weights", options->weights, options->weight_count);
    require_list(s, "captured arrays", options->captured, options->captured_count);
    require_list(s, "groups", options->groups, options->group_count);
    require_list(s, "samples", specs.count ? (const void *)options->samples : options,
                 options->sample_count);
    lw_program *p = saved_program_new(s);
    if (!p) return NULL;
    size_t mark = lw_scope_mark(s);
    describe_function(s, p, f, specs, options, take_error);
    lw_scope_rewind(s, mark, NULL, 0);
    read_graphs(s, p);
    program_set_signature(s, p, options->input_names, options->output_names);
    for (int64_t i = 0; i < options->sample_count && scope_ok(s); i++) {
        add_sample(s, p,
                   specs.count ? list_view(specs.count, options->samples + i * specs.count)
                               : empty_list);
        lw_scope_rewind(s, mark, NULL, 0);
    }
    return scope_ok(s) ? p : NULL;
}

lw_program *lw_export(lw_scope *s, lw_function *f, lw_array *const *specs,
                      const lw_export_options *options) {
    lw_export_options given;
    options_read(s, "export", options, &given, sizeof given);
    if (!function_check(s, "export", f)) return NULL;
    if (given.weight_count < 0 || given.weight_count > f->input_count) {
        scope_fail(s, LW_ERROR_VALUE,
                   "export: a function of %d inputs cannot take %" PRId64 " weights",
                   f->input_count, given.weight_count);
        return NULL;
    }
    int count = f->input_count - (int)given.weight_count;
    if (!arrays_check(s, "export", count, specs)) return NULL;
    return export_routine(s, routine_of(f), list_view(count, specs), &given, NULL);
}
