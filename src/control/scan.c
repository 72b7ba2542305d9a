#include "control/scan.h"

#include "control/autocast_bodies.h"
#include "devices/devices.h"

extern const primitive scan_primitive;

scan_parts scan_split(const scan_attributes *scan, array_list list) {
    array_list from_state = list_tail(list, 1),
               from_sequences = list_tail(from_state, (int)scan->state_count);
    return (scan_parts){list_head(list, 1), list_head(from_state, (int)scan->state_count),
                        list_head(from_sequences, (int)scan->sequence_count),
                        list_tail(from_sequences, (int)scan->sequence_count)};
}

static bool is_sequence(const scan_attributes *scan, int operand) {
    return operand > scan->state_count && operand <= scan->state_count + scan->sequence_count;
}

static int scan_result_count(const void *attributes) {
    return ((const scan_attributes *)attributes)->body->output_count;
}

static int scan_core_rank(const void *attributes, int operand) {
    return ((const scan_attributes *)attributes)->body->inputs[operand]->rank +
           is_sequence(attributes, operand);
}

/* Arrays without contents, like one element of each sequence. */
static array_list elements_like(lw_scope *s, array_list sequences, lw_dim length) {
    array_list elements = list_new(s, sequences.count);
    for (int i = 0; i < elements.count && scope_ok(s); i++) {
        const lw_array *x = sequences.items[i];
        if (x->rank == 0 || !require(s, "scan", x->shape[0], DIM_EQUAL, length))
            scope_fail(s, LW_ERROR_VALUE,
                       "scan: sequence %d has shape %s, but its first axis must have the length %s",
                       i, array_shape_phrase(x).chars, dim_phrase(length).chars);
        elements.items[i] = array_like_item(s, x, x->rank > 0);
    }
    return scope_ok(s) ? elements : empty_list;
}

static void scan_shape(lw_scope *s, call *c) {
    const scan_attributes *scan = c->attributes;
    require_steady_state(s, c, scan->body, (int)scan->state_count);
    array_list inputs = list_copy(s, operands_of(c)),
               sequences = scan_split(scan, inputs).sequences;
    list_store(s, elements_like(s, sequences, scan->length), sequences.items);
    dim_bindings bindings = graph_match(s, scan->body, inputs.items);
    for (int i = 0; i < scan->body->output_count && scope_ok(s); i++)
        declare_like(s, c, i, scan->body->outputs[i], &bindings,
                     i < scan->state_count ? NULL : &scan->length);
}

/* A body from a file may lack the checks that make its outputs what they were declared to be. */
static void store_step(lw_scope *s, lw_array *output, lw_array *stack, int64_t position) {
    if (output->dtype != stack->dtype ||
        !shape_equal(output->rank, output->shape, stack->rank - 1, stack->shape + 1))
        scope_fail(s, LW_ERROR_VALUE,
                   "scan: an output of shape %s does not fit a stack of shape %s",
                   array_shape_phrase(output).chars, array_shape_phrase(stack).chars);
    else if (array_size(output) > 0)
        device_copy(s, output, lw_select(s, stack, 0, position));
}

static void scan_perform(lw_scope *s, const call *c) {
    const scan_attributes *scan = c->attributes;
    int first_stacked = (int)scan->state_count;
    for (int i = first_stacked; i < scan->body->output_count; i++)
        device_allocate(s, c->results[i]);
    array_list inputs = list_copy(s, operands_of(c)),
               sequences = scan_split(scan, operands_of(c)).sequences;
    scan_parts current = scan_split(scan, inputs);
    size_t mark = lw_scope_mark(s);
    for (int64_t step = 0; step < scan->length && scope_ok(s); step++) {
        int64_t position = scan->reverse ? scan->length - 1 - step : step;
        for (int i = 0; i < sequences.count; i++)
            current.sequences.items[i] = lw_select(s, sequences.items[i], 0, position);
        array_list outputs = graph_run_consuming(s, scan->body, inputs, mark);
        for (int i = first_stacked; i < outputs.count; i++)
            store_step(s, outputs.items[i], c->results[i], position);
        finish_step(s, mark, outputs, current.state);
    }
    list_store(s, current.state, c->results);
}

static array_list close_and_apply(lw_scope *s, graph *body, lw_dim length, bool reverse,
                                  scan_parts operands) {
    scan_attributes scan = {body, operands.state.count, operands.sequences.count, length, reverse};
    array_list given =
        list_join(s, list_join(s, operands.predicate, operands.state), operands.sequences);
    return apply_to_list(s, &scan_primitive, &scan, list_join(s, given, close_bodies(s, 1, &body)));
}

array_list derived_scan(lw_scope *s, const scan_attributes *like, bool reverse, routine body,
                        scan_parts operands) {
    array_list inputs = list_join(s, list_join(s, operands.predicate, operands.state),
                                  elements_like(s, operands.sequences, like->length));
    return close_and_apply(s, trace_body(s, "scan", body, inputs), like->length, reverse, operands);
}

/* Inside the loop the batch axis comes second, after the axis that is scanned. */
static void scan_batch(lw_scope *s, const node *n, lw_array **operands, lw_array **results) {
    const scan_attributes *scan = n->attributes;
    int count = (int)scan->state_count;
    lw_dim size;
    bool *marks = batched_operands(s, n, operands, &size);
    if (!marks) return;
    const bool *outputs = spread_through_loop(s, scan->body, count, marks, graph_spread);
    for (int i = 0; i < n->operand_count; i++)
        if (marks[i] && is_sequence(scan, i)) operands[i] = move_axis(s, operands[i], 0, 1);
    scan_parts parts = scan_split(scan, list_view(n->operand_count, operands));
    parts.state = batched_state(s, n, operands, count, marks, size);
    routine body = {run_mapped_body,
                    &(mapped_body){routine_of_graph(scan->body), parts.constants, marks, outputs}};
    list_store(s, derived_scan(s, scan, scan->reverse, body, parts), results);
    for (int i = count; i < n->result_count && scope_ok(s); i++)
        if (outputs[i]) results[i] = move_axis(s, results[i], 1, 0);
}

static void scan_autocast(lw_scope *s, caster *c, const node *n, lw_array **operands,
                          lw_array **results) {
    scan_attributes scan = *(const scan_attributes *)n->attributes;
    body_use use = {{scan.body},
                    list_view(n->operand_count, operands),
                    (int)scan.state_count,
                    (int)(1 + scan.state_count + scan.sequence_count)};
    cast_bodies cast = autocast_bodies(s, c, use);
    scan.body = cast.bodies[0];
    scan.sequence_count += cast.early_copy_count;
    list_store(s, apply_to_list(s, n->primitive, &scan, cast.operands), results);
}

const primitive scan_primitive = {
    .name = "scan",
    .operand_count = ANY_COUNT,
    .result_count = ANY_COUNT,
    .result_count_of = scan_result_count,
    .flags = PERFORMS_ANYWHERE | JVP_GIVES_RESULTS,
    .attributes = SCHEMA(scan_attributes, FIELD(scan_attributes, state_count, FIELD_INTEGER),
                         FIELD(scan_attributes, sequence_count, FIELD_INTEGER),
                         FIELD(scan_attributes, length, FIELD_DIM),
                         FIELD(scan_attributes, reverse, FIELD_INTEGER),
                         FIELD(scan_attributes, body, FIELD_GRAPH)),
    .core_rank_of = scan_core_rank,
    .shape = scan_shape,
    .perform = scan_perform,
    .batch = scan_batch,
    .autocast = scan_autocast,
    .jvp = scan_jvp,
    .transpose = scan_transpose,
};

array_list call_scan(lw_scope *s, routine body, array_list state, array_list sequences,
                     const lw_dim *length, bool reverse) {
    if (!length && first_of(sequences)->rank == 0)
        scope_fail(s, LW_ERROR_VALUE, "scan: needs a length, or sequences that have a first axis");
    if (!scope_ok(s) || (length && !shape_check(s, "scan", 1, length))) return empty_list;
    lw_dim steps = length ? *length : first_of(sequences)->shape[0];
    if (length && !require(s, "scan", 0, DIM_AT_MOST, steps))
        scope_fail(s, LW_ERROR_VALUE, "scan: the length, %s, is negative", dim_phrase(steps).chars);
    graph *traced = trace_loop_body(s, "scan", body, &state, elements_like(s, sequences, steps));
    return close_and_apply(s, traced, steps, reverse,
                           (scan_parts){LIST_OF(effect_predicate()), state, sequences});
}
