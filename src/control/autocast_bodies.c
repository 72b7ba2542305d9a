#include "control/autocast_bodies.h"

#include <string.h>

/* `list` with `inserted` before its item at `position`. */
static array_list spliced(lw_scope *s, array_list list, int position, array_list inserted) {
    return list_join(s, list_join(s, list_head(list, position), inserted),
                     list_tail(list, position));
}

static array_list part_of_list(array_list list, int start, int count) {
    return list_head(list_tail(list, start), count);
}

/* Bodies */

typedef struct {
    lw_dtype dtype;
    const body_use *use;
    const cast_bodies *cast;
    const bool *restored; /* the outputs that get back their traced dtypes */
    const graph *old;
} body_pass;

static array_list run_cast_body(lw_scope *s, array_list given, void *context) {
    const body_pass *pass = context;
    int first = pass->use->first_constant, copy_count = pass->cast->copy_count;
    array_list inputs = list_join(s, list_head(given, first), list_tail(given, first + copy_count));
    array_list copies =
        list_place(s, part_of_list(given, first, copy_count), inputs.count, pass->cast->has_copy);
    for (int i = first; i < inputs.count; i++)
        if (is_modest_constant(s, pass->use->operands.items[i], pass->dtype))
            inputs.items[i] = pass->use->operands.items[i];
    array_list outputs = autocast_graph(s, pass->dtype, pass->old, inputs, copies);
    for (int i = 0; i < outputs.count; i++)
        if (pass->restored[i])
            outputs.items[i] = recast(s, outputs.items[i], pass->old->outputs[i]->dtype);
    return outputs;
}

static int body_count(const body_use *use) { return use->bodies[1] ? 2 : 1; }

static void choose_copies(lw_scope *s, const body_use *use, cast_bodies *cast) {
    bool *has_copy = scope_allocate(s, use->operands.count, sizeof *has_copy);
    for (int k = 0; k < body_count(use); k++) {
        const graph *body = use->bodies[k];
        const bool *is_rounded = find_rounded_values(s, body);
        for (int i = 1 + use->state_count; is_rounded && i < body->input_count; i++)
            has_copy[i] |= is_rounded[body->inputs[i]->number];
    }
    for (int i = 0; i < use->operands.count && scope_ok(s); i++) {
        cast->copy_count += has_copy[i];
        cast->early_copy_count += has_copy[i] && i < use->first_constant;
    }
    cast->has_copy = has_copy;
}

/* The new bodies' inputs have the shapes of the old ones', which may be symbolic, and are those of
 * one item or one step. */
static array_list inputs_like(lw_scope *s, const body_use *use, const cast_bodies *cast) {
    const graph *old = use->bodies[0];
    array_list like = arrays_like_values(s, old->input_count, old->inputs);
    array_list copies = list_shells(s, list_pick(s, like, cast->has_copy));
    for (int i = 0; i < like.count && scope_ok(s); i++)
        like.items[i]->dtype = use->operands.items[i]->dtype;
    return spliced(s, like, use->first_constant, copies);
}

/* Returns whether it marked any. */
static bool mark_disagreements(graph *const bodies[2], bool *restored) {
    bool found = false;
    for (int i = 0; i < bodies[0]->output_count; i++)
        if (bodies[0]->outputs[i]->dtype != bodies[1]->outputs[i]->dtype)
            found = restored[i] = true;
    return found;
}

static void trace_cast_bodies(lw_scope *s, lw_dtype dtype, const body_use *use, cast_bodies *cast) {
    int64_t output_count = 0;
    for (int k = 0; k < body_count(use); k++) output_count += use->bodies[k]->output_count;
    bool *restored = scope_allocate(s, output_count, sizeof *restored);
    for (int i = 0; restored && i < use->state_count; i++) restored[i] = true;
    array_list like = inputs_like(s, use, cast);
    do {
        for (int k = 0; k < body_count(use); k++) {
            body_pass pass = {dtype, use, cast, restored, use->bodies[k]};
            cast->bodies[k] = trace_body(s, "autocast", (routine){run_cast_body, &pass}, like);
        }
    } while (scope_ok(s) && use->are_branches && mark_disagreements(cast->bodies, restored));
}

cast_bodies autocast_bodies(lw_scope *s, caster *c, body_use use) {
    cast_bodies cast = {0};
    use.operands = list_copy(s, use.operands);
    for (int i = 1; i <= use.state_count && scope_ok(s); i++)
        use.operands.items[i] = recast(s, use.operands.items[i], use.bodies[0]->inputs[i]->dtype);
    choose_copies(s, &use, &cast);
    array_list copies = list_pick(s, use.operands, cast.has_copy);
    for (int i = 0; i < copies.count; i++) copies.items[i] = rounded_copy(s, c, copies.items[i]);
    trace_cast_bodies(s, caster_dtype(c), &use, &cast);
    cast.operands = list_join(s, spliced(s, use.operands, use.first_constant, copies),
                              close_bodies(s, body_count(&use), cast.bodies));
    return cast;
}

/* Custom rules. They are traced only when a derivative is taken, and so are cast only then. */

typedef struct {
    lw_dtype dtype;
    int argument_count, copy_count;
    bool has_copy[]; /* for each argument */
} rule_settings;

enum { RULE, OLD_BODY, NEW_BODY };

/* (predicate, arguments..., copies..., then a tangent of each) -> (results..., tangents...) */
static array_list run_cast_rule(lw_scope *s, array_list given, void *context) {
    const lw_function *self = context;
    const rule_settings *rule = self->settings;
    const graph *old = self->parts.items[OLD_BODY], *cast = self->parts.items[NEW_BODY];
    int count = rule->argument_count, stride = count + rule->copy_count;
    array_list inputs = list_head(given, 1), copies = list_new(s, 1);
    for (int start = 1; start < given.count; start += stride) {
        inputs = list_join(s, inputs, part_of_list(given, start, count));
        copies = list_join(s, copies,
                           list_place(s, list_tail(given, start + count), count, rule->has_copy));
    }
    array_list like = list_shells(s, inputs);
    for (int i = 1; i < like.count && scope_ok(s); i++)
        like.items[i]->dtype = old->inputs[1 + (i - 1) % count]->dtype;

    array_list found = autocast_routine(s, part_of(self, RULE), inputs,
                                        (autocast_plan){rule->dtype, like, copies});
    for (int i = 0; found.count == 2 * cast->output_count && i < found.count; i++)
        found.items[i] = recast(s, found.items[i], cast->outputs[i % cast->output_count]->dtype);
    return found;
}

lw_function *autocast_jvp_rule(lw_scope *s, const caster *c, lw_function *rule, body_use use,
                               cast_bodies cast) {
    int count = use.first_constant - 1;
    lw_function *derived = function_derive(s, run_cast_rule, -1, -1,
                                           (function_parts){{rule, use.bodies[0], cast.bodies[0]}},
                                           sizeof(rule_settings) + (size_t)count);
    if (!scope_ok(s)) return poison_function;
    rule_settings *settings = derived->settings;
    *settings = (rule_settings){caster_dtype(c), count, cast.copy_count};
    memcpy(settings->has_copy, cast.has_copy + 1, (size_t)count);
    return derived;
}

static array_list run_cast_inside(lw_scope *s, array_list inputs, void *self) {
    const lw_dtype *dtype = ((const lw_function *)self)->settings;
    return autocast_routine(s, part_of(self, 0), inputs,
                            (autocast_plan){*dtype, inputs, .restores_dtypes = true});
}

lw_function *autocast_inside(lw_scope *s, const caster *c, lw_function *f) {
    lw_function *derived =
        function_derive(s, run_cast_inside, -1, -1, (function_parts){{f}}, sizeof(lw_dtype));
    if (scope_ok(s)) *(lw_dtype *)derived->settings = caster_dtype(c);
    return derived;
}
