#include "io/program/program.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "compile/passes.h"
#include "compile/program.h"
#include "graph/evaluate.h"
#include "graph/trace.h"

/* Making one */

static void destroy(object *self) {
    lw_program *p = (lw_program *)self;
    lw_release(p->traced);
    lw_release(atomic_load(&p->compiled));
    for (const program_array *each = p->first; each; each = each->next) lw_release(each->array);
    hash_table_destroy(&p->by_name);
    arena_destroy(&p->memory);
    memory_free(p);
}

lw_program *saved_program_new(lw_scope *s) {
    lw_program *p = memory_allocate(s, sizeof *p);
    if (!p) return NULL;
    *p = (lw_program){.trees = "null"};
    object_init(&p->header, destroy);
    arena_init(&p->memory);
    return scope_adopt(s, &p->header) ? p : NULL;
}

const char *program_keep_text(lw_scope *s, lw_program *p, const char *text) {
    const char *copy = arena_copy(s, &p->memory, text, (int64_t)strlen(text) + 1, 1);
    return copy ? copy : "";
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* `what` is what they name. NULL on error. */
static const char **keep_names(lw_scope *s, lw_program *p, const char *what, int64_t count,
                               const char *const *names) {
    const char **kept = arena_allocate(s, &p->memory, count, sizeof *kept);
    const char **sorted = scope_allocate(s, count, sizeof *sorted);
    for (int64_t i = 0; i < count && scope_ok(s); i++) {
        if (names[i] && *names[i])
            kept[i] = sorted[i] = program_keep_text(s, p, names[i]);
        else
            scope_fail(s, LW_ERROR_VALUE, "%s %" PRId64 " has no name", what, i);
    }
    if (scope_ok(s)) qsort(sorted, (size_t)count, sizeof *sorted, by_text);
    for (int64_t i = 1; i < count && scope_ok(s); i++)
        if (strcmp(sorted[i - 1], sorted[i]) == 0)
            scope_fail(s, LW_ERROR_VALUE, "two %ss are named \"%s\"", what, sorted[i]);
    return scope_ok(s) ? kept : NULL;
}

void program_set_groups(lw_scope *s, lw_program *p, int64_t count, const char *const *names) {
    if (count > MOST_GROUPS)
        scope_fail(s, LW_ERROR_VALUE, "there are more than %d groups", MOST_GROUPS);
    p->info.groups = keep_names(s, p, "group", count, names);
    p->info.group_count = p->info.groups ? (int)count : 0;
}

static uint64_t hash_of_name(const char *name) { return hash_bytes(0, name, strlen(name)); }

static bool has_name(const void *item, const void *name) {
    return strcmp(((const program_array *)item)->name, name) == 0;
}

program_array *program_add_array(lw_scope *s, lw_program *p, const char *name, lw_array *x,
                                 uint32_t crc) {
    if (hash_table_find(&p->by_name, hash_of_name(name), has_name, name))
        scope_fail(s, LW_ERROR_VALUE, "two arrays are named \"%s\"", name);
    program_array fresh = {.name = program_keep_text(s, p, name), .array = x, .crc = crc};
    program_array *added = arena_copy(s, &p->memory, &fresh, 1, sizeof fresh);
    if (!added) return NULL;
    lw_retain(x);
    *(p->last ? &p->last->next : &p->first) = added;
    p->last = added;
    p->array_count++;
    hash_table_add(s, &p->by_name, hash_of_name(name), added);
    return scope_ok(s) ? added : NULL;
}

void program_list_weights(lw_scope *s, lw_program *p) {
    lw_weight *weights = arena_allocate(s, &p->memory, p->array_count, sizeof *weights);
    for (const program_array *each = p->first; weights && each; each = each->next)
        if (!is_reserved_name(each->name))
            weights[p->info.weight_count++] = (lw_weight){each->name, each->array, each->group};
    p->info.weights = weights;
}

static const char *const *default_names(lw_scope *s, const char *side, int count) {
    phrase *texts = scope_allocate(s, count, sizeof *texts);
    const char **names = scope_allocate(s, count, sizeof *names);
    for (int i = 0; names && i < count; i++) {
        phrase_append(&texts[i], "%s%d", side, i);
        names[i] = texts[i].chars;
    }
    return names;
}

static const lw_named_spec *describe_side(lw_scope *s, lw_program *p, const char *side, int count,
                                          value *const *values, const char *const *names) {
    names = keep_names(s, p, side, count, names ? names : default_names(s, side, count));
    lw_named_spec *specs = arena_allocate(s, &p->memory, count, sizeof *specs);
    for (int i = 0; specs && i < count; i++)
        specs[i] = (lw_named_spec){names[i], values[i]->dtype, values[i]->rank, values[i]->shape};
    return specs;
}

void program_set_signature(lw_scope *s, lw_program *p, const char *const *input_names,
                           const char *const *output_names) {
    if (!scope_ok(s)) return;
    const graph *g = p->traced;
    p->info.input_count = g->input_count - 1;
    p->info.output_count = g->output_count;
    p->info.inputs = describe_side(s, p, "input", g->input_count - 1, g->inputs + 1, input_names);
    p->info.outputs = describe_side(s, p, "output", g->output_count, g->outputs, output_names);
}

/* Looking at one */

bool program_check(lw_scope *s, const char *operation, const lw_program *p) {
    if (!p) scope_fail(s, LW_ERROR_VALUE, "%s: the program is NULL", operation);
    return p && scope_ok(s);
}

const lw_program_info *lw_program_describe(const lw_program *p) {
    static const lw_program_info of_nothing;
    return p ? &p->info : &of_nothing;
}

program_array *program_find_array(lw_scope *s, const lw_program *p, const char *name) {
    program_array *found = hash_table_find(&p->by_name, hash_of_name(name), has_name, name);
    if (!found) scope_fail(s, LW_ERROR_VALUE, "the program has no array named \"%s\"", name);
    return scope_ok(s) ? found : NULL;
}

array_list program_sample(lw_scope *s, const lw_program *p, int sample, const char *side,
                          int count) {
    array_list arrays = list_new(s, count);
    for (int i = 0; i < arrays.count; i++) {
        const program_array *found = program_find_array(s, p, sample_name(sample, side, i).chars);
        if (!found) return empty_list;
        arrays.items[i] = found->array;
    }
    return arrays;
}

/* Running one */

static array_list run_at_top(lw_scope *s, array_list inputs, void *traced) {
    return graph_run(s, list_join(s, LIST_OF(always_true), inputs), traced);
}

/* Compiling works out what is constant, which may take any time, so loading must not do it. Two
 * threads that come at once both compile, and the first to finish wins. */
static graph *compiled_graph(lw_scope *s, lw_program *p) {
    graph *known = atomic_load(&p->compiled);
    if (known) return known;
    array_list like = arrays_like_values(s, p->traced->input_count - 1, p->traced->inputs + 1);
    graph *g = compile(s, (routine){run_at_top, p->traced}, like, 0);
    if (g && atomic_compare_exchange_strong(&p->compiled, &known, g)) lw_retain(g);
    return g;
}

array_list saved_program_run(lw_scope *s, array_list inputs, void *context) {
    lw_program *p = context;
    if (inputs.count != p->info.input_count)
        scope_fail(s, LW_ERROR_VALUE, "the program takes %d arrays, but is given %d",
                   p->info.input_count, inputs.count);
    if (!scope_ok(s)) return empty_list;
    bool is_recorded = trace_for(s, "a program", inputs.count, inputs.items) != NULL;
    program as_jitted = {.traced = p->traced,
                         .compiled = is_recorded ? NULL : compiled_graph(s, p)};
    return program_run(s, &as_jitted, inputs);
}

static array_list call_program(lw_scope *s, array_list inputs, void *self) {
    return saved_program_run(s, inputs, ((const lw_function *)self)->parts.items[0]);
}

lw_function *lw_program_function(lw_scope *s, lw_program *p) {
    if (!program_check(s, "lw_program_function", p)) return poison_function;
    return function_derive(s, call_program, p->info.input_count, p->info.output_count,
                           (function_parts){{p}}, 0);
}
