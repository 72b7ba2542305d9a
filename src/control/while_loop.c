/* while_loop. The operands are the predicate, the state and the constants, and both bodies take
 * them all. The test is false wherever the predicate is, so an item never loops in a branch that it
 * did not take. */
#include "control/autocast_bodies.h"
#include "control/loop.h"

typedef struct {
    graph *test, *body;
} while_attributes;

extern const primitive while_loop_primitive;

static int state_count_of(const void *attributes) {
    return ((const while_attributes *)attributes)->body->output_count;
}

static int while_core_rank(const void *attributes, int operand) {
    return ((const while_attributes *)attributes)->body->inputs[operand]->rank;
}

static void while_shape(lw_scope *s, call *c) {
    const while_attributes *loop = c->attributes;
    require_steady_state(s, c, loop->body, state_count_of(loop));
    dim_bindings bindings = graph_match(s, loop->body, c->operands);
    for (int i = 0; i < state_count_of(loop) && scope_ok(s); i++)
        declare_like(s, c, i, loop->body->outputs[i], &bindings, NULL);
}

static void while_perform(lw_scope *s, const call *c) {
    const while_attributes *loop = c->attributes;
    array_list inputs = list_copy(s, operands_of(c)),
               state = list_head(list_tail(inputs, 1), state_count_of(loop));
    size_t mark = lw_scope_mark(s);
    /* After an error the test gives poison, which is false. */
    while (is_true(s, first_of(routine_run(s, routine_of_graph(loop->test), inputs))))
        finish_step(s, mark, graph_run_consuming(s, loop->body, inputs, mark), state);
    list_store(s, state, c->results);
}

static array_list close_and_apply(lw_scope *s, graph *test, graph *body, array_list operands) {
    array_list constants = close_bodies(s, 2, (graph *[]){test, body});
    return apply_to_list(s, &while_loop_primitive, &(while_attributes){test, body},
                         list_join(s, operands, constants));
}

static array_list derived_loop(lw_scope *s, routine test, routine body, array_list operands) {
    graph *traced_test = trace_body(s, "while_loop", test, operands);
    return close_and_apply(s, traced_test, trace_body(s, "while_loop", body, operands), operands);
}

/* Batching. Where items stop at different times, the loop runs until the last one does, and the
 * others keep their states. */

static array_list step_unless_finished(lw_scope *s, array_list inputs, void *attributes) {
    const while_attributes *loop = attributes;
    lw_array *goes_on = first_of(graph_rerun(s, inputs, loop->test));
    lw_array *active = lw_logical_and(s, first_of(inputs), goes_on);
    array_list next = routine_run(s, routine_of_graph(loop->body),
                                  list_join(s, LIST_OF(active), list_tail(inputs, 1)));
    for (int i = 0; i < next.count; i++)
        next.items[i] = lw_where(s, goes_on, next.items[i], inputs.items[1 + i]);
    return next;
}

static array_list any_goes_on(lw_scope *s, array_list inputs, void *test) {
    lw_array *each = first_of(run_mapped_body(s, inputs, test));
    return list_copy(s, LIST_OF(lw_any(s, each, LW_ALL_AXES, NULL, false)));
}

static void while_batch(lw_scope *s, const node *n, lw_array **operands, lw_array **results) {
    const while_attributes *loop = n->attributes;
    int count = state_count_of(loop);
    lw_dim size;
    bool *marks = batched_operands(s, n, operands, &size), items_differ = false;
    if (!marks) return;
    spread_through_loop(s, loop->body, count, marks, graph_spread);
    graph_spread(s, loop->test, marks, &items_differ);
    for (int i = 0; i < count; i++) marks[1 + i] |= items_differ;

    array_list constants = list_tail(list_view(n->operand_count, operands), 1 + count);
    routine step =
        items_differ ? (routine){step_unless_finished, (void *)loop} : routine_of_graph(loop->body);
    routine test = {any_goes_on,
                    &(mapped_body){routine_of_graph(loop->test), constants, marks, &items_differ}};
    routine body = {run_mapped_body, &(mapped_body){step, constants, marks, marks + 1}};
    array_list state = batched_state(s, n, operands, count, marks, size);
    list_store(s, derived_loop(s, test, body, list_join(s, LIST_OF(operands[0]), state)), results);
}

/* Forward mode is a loop whose state has the tangents too. */

typedef struct {
    const while_attributes *loop;
    dual_list constants;
    const bool *varying; /* parts of the state */
} joint_loop;

static array_list primal_inputs(lw_scope *s, const joint_loop *joint, array_list inputs) {
    return list_join(s, list_head(inputs, 1 + state_count_of(joint->loop)),
                     joint->constants.primals);
}

static array_list joint_test(lw_scope *s, array_list inputs, void *context) {
    const joint_loop *joint = context;
    return routine_run(s, routine_of_graph(joint->loop->test), primal_inputs(s, joint, inputs));
}

static array_list joint_body(lw_scope *s, array_list inputs, void *context) {
    const joint_loop *joint = context;
    int count = state_count_of(joint->loop);
    array_list of_state = list_place(s, list_tail(inputs, 1 + count), count, joint->varying);
    array_list tangents =
        list_join(s, list_join(s, LIST_OF(NULL), of_state), joint->constants.tangents);
    dual_list out = jvp_call(s, "while_loop", routine_of_graph(joint->loop->body),
                             (dual_list){primal_inputs(s, joint, inputs), tangents});
    return list_join(s, out.primals,
                     list_pick(s, instantiate(s, out.tangents, out.primals), joint->varying));
}

static void while_jvp(lw_scope *s, const call *c, lw_array *const *t, lw_array **out) {
    const while_attributes *loop = c->attributes;
    int count = state_count_of(loop);
    array_list operands = operands_of(c), tangents = list_view(c->operand_count, t);
    const bool *varying =
        spread_through_loop(s, loop->body, count, list_marks(s, tangents), spread_tangents);
    array_list of_state =
        instantiate(s, list_tail(tangents, 1), list_head(list_tail(operands, 1), count));
    joint_loop joint = {
        loop, {list_tail(operands, 1 + count), list_tail(tangents, 1 + count)}, varying};
    array_list both =
        derived_loop(s, (routine){joint_test, &joint}, (routine){joint_body, &joint},
                     list_join(s, list_head(operands, 1 + count), list_pick(s, of_state, varying)));
    list_store(s, list_place(s, list_tail(both, count), count, varying), out);

    /* The results must not join the tangents in a trace, which may be one that is to be transposed.
     */
    bool has_traced_tangent = false;
    for (int i = 0; i < c->operand_count; i++) has_traced_tangent |= t[i] && t[i]->value;
    if (has_traced_tangent) require_repeatable(s, c->primitive, loop);
    list_store(s,
               has_traced_tangent ? apply_to_list(s, c->primitive, loop, operands)
                                  : list_head(both, count),
               c->results);
}

static void while_transpose(lw_scope *s, const call *c, lw_array *const *g, lw_array **out) {
    (void)c, (void)g, (void)out;
    scope_fail(
        s, LW_ERROR_TYPE,
        "while_loop has no reverse mode, since its number of steps is not known in advance. Use "
        "scan, or fori_loop with bounds that are not traced; or use jvp or jacfwd");
}

static void while_autocast(lw_scope *s, caster *c, const node *n, lw_array **operands,
                           lw_array **results) {
    const while_attributes *loop = n->attributes;
    int count = state_count_of(loop);
    body_use use = {
        {loop->test, loop->body}, list_view(n->operand_count, operands), count, 1 + count};
    cast_bodies cast = autocast_bodies(s, c, use);
    while_attributes attributes = {cast.bodies[0], cast.bodies[1]};
    list_store(s, apply_to_list(s, n->primitive, &attributes, cast.operands), results);
}

const primitive while_loop_primitive = {
    .name = "while_loop",
    .operand_count = ANY_COUNT,
    .result_count = ANY_COUNT,
    .result_count_of = state_count_of,
    .flags = PERFORMS_ANYWHERE | JVP_GIVES_RESULTS,
    .attributes = SCHEMA(while_attributes, FIELD(while_attributes, test, FIELD_GRAPH),
                         FIELD(while_attributes, body, FIELD_GRAPH)),
    .core_rank_of = while_core_rank,
    .shape = while_shape,
    .perform = while_perform,
    .batch = while_batch,
    .autocast = while_autocast,
    .jvp = while_jvp,
    .transpose = while_transpose,
};

static array_list run_user_test(lw_scope *s, array_list inputs, void *test) {
    array_list answer = routine_run(s, *(routine *)test, list_tail(inputs, 1));
    if (answer.count != 1)
        scope_fail(s, LW_ERROR_TYPE, "while_loop: the condition must be one scalar, not %d arrays",
                   answer.count);
    return list_copy(s, LIST_OF(lw_logical_and(s, first_of(inputs),
                                               as_predicate(s, "while_loop", first_of(answer)))));
}

array_list call_while_loop(lw_scope *s, routine test, routine body, array_list state) {
    graph *traced_body = trace_loop_body(s, "while_loop", body, &state, empty_list);
    if (traced_body && traced_body->output_count != state.count)
        scope_fail(s, LW_ERROR_VALUE,
                   "while_loop: the state has %d arrays, but the body returns %d", state.count,
                   traced_body->output_count);
    array_list operands = list_join(s, LIST_OF(effect_predicate()), state);
    return close_and_apply(s,
                           trace_body(s, "while_loop", (routine){run_user_test, &test}, operands),
                           traced_body, operands);
}
