#include "compile/program.h"

#include <inttypes.h>
#include <string.h>

#include "array/frozen.h"
#include "base/memory.h"
#include "control/body.h"
#include "devices/devices.h"
#include "ops/literal.h"

static void destroy(object *self) {
    program *p = (program *)self;
    lw_release(p->traced);
    lw_release(p->compiled);
    object_release(p->note);
    memory_free(p);
}

typedef struct {
    routine f;
    const program *program;
    donation donated;
} tracing;

static array_list run_function(lw_scope *s, array_list inputs, void *context) {
    const tracing *t = context;
    inputs = list_copy(s, list_tail(inputs, 1));
    for (int i = 0; i < inputs.count; i++)
        if (t->program->is_weak[i]) inputs.items[i] = as_traced_number(s, inputs.items[i]);
    return routine_run(s, t->f, inputs);
}

/* What a function closes over is constant, so memory that others can write is copied. Returns false
 * if something is not a constant at all. */
static bool freeze_captures(lw_scope *s, graph *g) {
    for (const capture *each = g->captures; each; each = each->next)
        if (each->array->value) return false;
    for (capture *each = g->captures; each && scope_ok(s); each = each->next) {
        if (!buffer_may_change(each->array->owner)) continue;
        lw_array *copy = device_duplicate(s, each->array);
        lw_retain(copy);
        lw_release(each->array);
        each->array = copy;
    }
    return true;
}

static array_list run_at_top(lw_scope *s, array_list inputs, void *context) {
    const tracing *t = context;
    inputs = take_donated(s, inputs, t->donated);
    return graph_run(s, list_join(s, LIST_OF(always_true), inputs), t->program->traced);
}

program *program_new(lw_scope *s, routine f, array_list like, donation donated) {
    program *p = memory_allocate(s, (int64_t)sizeof *p + like.count);
    if (!p) return NULL;
    *p = (program){0};
    object_init(&p->header, destroy);
    if (!scope_adopt(s, &p->header)) return NULL;
    for (int i = 0; i < like.count; i++) p->is_weak[i] = like.items[i]->is_literal;

    tracing t = {f, p, donated};
    p->traced =
        trace_body(s, "jit", (routine){run_function, &t}, list_join(s, LIST_OF(always_true), like));
    lw_retain(p->traced);
    if (p->traced && freeze_captures(s, p->traced))
        p->compiled =
            compile(s, (routine){run_at_top, &t}, like, donated.lends ? donated.holders : 0);
    lw_retain(p->compiled);
    return scope_ok(s) ? p : NULL;
}

/* A number takes the dtype that a spec asks for, as it would beside an array of that dtype. */
static array_list with_firm_dtypes(lw_scope *s, const program *p, array_list inputs) {
    array_list firm = list_copy(s, inputs);
    for (int i = 0; i < firm.count && i + 1 < p->traced->input_count; i++) {
        lw_array *x = firm.items[i];
        lw_dtype dtype = dtype_promote_literal(p->traced->inputs[i + 1]->dtype, x->dtype);
        if (x->is_literal) firm.items[i] = promote(s, "jit", x, dtype);
    }
    return firm;
}

array_list program_run(lw_scope *s, const program *p, array_list inputs) {
    if (!p || !scope_ok(s)) return empty_list;
    inputs = with_firm_dtypes(s, p, inputs);
    bool is_on_top =
        !trace_for(s, "jit", inputs.count, inputs.items) && effect_predicate() == always_true;
    if (p->compiled && is_on_top) return graph_run(s, inputs, p->compiled);
    return graph_run(s, list_join(s, LIST_OF(effect_predicate()), inputs), p->traced);
}

memory_plan program_plan(lw_scope *s, const program *p) {
    if (p && !p->compiled)
        scope_fail(s, LW_ERROR_VALUE,
                   "explain: the function closes over a traced array, so it is compiled only as "
                   "part of the function around it");
    return p && scope_ok(s) ? plan_memory(s, p->compiled) : (memory_plan){0};
}

const char *program_explain(lw_scope *s, const program *p) {
    memory_plan plan = program_plan(s, p);
    if (!scope_ok(s)) return "";
    phrase summary = {0};
    phrase_append(&summary,
                  "regions: %" PRId64 ", buffers: %" PRId64 ", peak memory: ", plan.region_count,
                  plan.buffer_count);
    if (plan.peak_bytes == INT64_MAX)
        phrase_append(&summary, "unbounded\n");
    else
        phrase_append(&summary, "%" PRId64 " bytes\n", plan.peak_bytes);
    const char *nodes = graph_print(s, p->compiled);
    char *text = scope_allocate(s, (int64_t)(summary.length + strlen(nodes) + 1), 1);
    if (!text) return "";
    stpcpy(stpcpy(text, summary.chars), nodes);
    return text;
}
