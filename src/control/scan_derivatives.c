/* The derivatives of scan. The primal loop saves the state that each step began with, and no more.
 * A second loop, which is linear, computes each step's derivative again from that. */
#include "control/scan.h"

typedef struct {
    const scan_attributes *scan;
    array_list constants;
} saving_loop;

static array_list step_and_save(lw_scope *s, array_list inputs, void *context) {
    const saving_loop *loop = context;
    array_list outputs =
        routine_run(s, routine_of_graph(loop->scan->body), list_join(s, inputs, loop->constants));
    return list_join(s, outputs, scan_split(loop->scan, inputs).state);
}

typedef struct {
    const scan_attributes *scan;
    dual_list constants;
    const bool *inputs, *outputs; /* which of the body's have tangents */
    int state_count;              /* of this loop */
} tangent_loop;

/* The state is the tangents of the primal one. The sequences are the saved states, the primal
 * sequences, and their tangents. */
static array_list step_tangents(lw_scope *s, array_list inputs, void *context) {
    const tangent_loop *loop = context;
    int primal_count = (int)(loop->scan->state_count + loop->scan->sequence_count);
    array_list state = list_head(list_tail(inputs, 1), loop->state_count),
               elements = list_tail(inputs, 1 + loop->state_count);
    array_list primals = list_join(s, list_head(inputs, 1), list_head(elements, primal_count));
    array_list tangents = list_place(s, list_join(s, state, list_tail(elements, primal_count)),
                                     1 + primal_count, loop->inputs);
    dual_list out = jvp_call(s, "scan", repeat_of_graph(loop->scan->body),
                             (dual_list){list_join(s, primals, loop->constants.primals),
                                         list_join(s, tangents, loop->constants.tangents)});
    return list_pick(s, instantiate(s, out.tangents, out.primals), loop->outputs);
}

void scan_jvp(lw_scope *s, const call *c, lw_array *const *t, lw_array **out) {
    const scan_attributes *scan = c->attributes;
    int result_count = scan->body->output_count, state_count = (int)scan->state_count;
    array_list all_tangents = list_view(c->operand_count, t);
    scan_parts primals = scan_split(scan, operands_of(c)),
               tangents = scan_split(scan, all_tangents);
    array_list saved =
        derived_scan(s, scan, scan->reverse,
                     (routine){step_and_save, &(saving_loop){scan, primals.constants}}, primals);
    list_store(s, list_head(saved, result_count), c->results);

    bool *inputs = list_marks(s, all_tangents);
    const bool *outputs = spread_through_loop(s, scan->body, state_count, inputs, spread_tangents);
    if (!scope_ok(s)) return;
    scan_parts linear = {
        primals.predicate, list_pick(s, instantiate(s, tangents.state, primals.state), outputs),
        list_join(s, list_join(s, list_tail(saved, result_count), primals.sequences),
                  list_pick(s, tangents.sequences, inputs + 1 + state_count))};
    tangent_loop loop = {
        scan, {primals.constants, tangents.constants}, inputs, outputs, linear.state.count};
    array_list results =
        derived_scan(s, scan, scan->reverse, (routine){step_tangents, &loop}, linear);
    list_store(s, list_place(s, results, result_count, outputs), out);
}

/* The transpose runs the other way. Its state is the cotangents of the linear one's, then a running
 * sum for each linear constant. Its sequences are what is known at each step, then the cotangents
 * of the stacked outputs. Only cotangents that are not zero take part. */

typedef struct {
    const scan_attributes *scan;
    array_list constants;
    /* Of the body's inputs and outputs. In the last two, the state has the same marks. */
    const bool *linear, *reached, *given;
    int state_count, sum_count; /* of this loop */
} transposed_loop;

static int stepped_count(const scan_attributes *scan) {
    return (int)(scan->state_count + scan->sequence_count);
}

static array_list step_back(lw_scope *s, array_list given, void *context) {
    const transposed_loop *loop = context;
    const scan_attributes *scan = loop->scan;
    array_list state = list_head(list_tail(given, 1), loop->state_count);
    array_list sums = list_copy(s, list_head(list_tail(given, 1 + state.count), loop->sum_count));
    array_list elements = list_tail(given, 1 + state.count + loop->sum_count);

    array_list inputs = list_join(
        s, list_join(s, list_head(given, 1), list_new(s, stepped_count(scan))), loop->constants);
    int known = 0;
    for (int i = 1; i <= stepped_count(scan) && scope_ok(s); i++)
        inputs.items[i] =
            loop->linear[i] ? array_like_value(s, scan->body->inputs[i]) : elements.items[known++];
    array_list cotangents = list_place(s, list_join(s, state, list_tail(elements, known)),
                                       scan->body->output_count, loop->given);
    array_list found = transpose_routine(s, repeat_of_graph(scan->body), inputs, cotangents);

    found = list_pick(s, instantiate(s, found, inputs), loop->reached);
    array_list stepped = list_head(found, found.count - sums.count),
               terms = list_tail(found, stepped.count);
    for (int i = 0; i < terms.count; i++) sums.items[i] = lw_add(s, sums.items[i], terms.items[i]);
    return list_join(s, list_join(s, list_head(stepped, state.count), sums),
                     list_tail(stepped, state.count));
}

/* The known sequences, after the history of any part of the state that is not linear: a loop in a
 * custom rule may count as it goes. That history does not depend on the linear operands, so zeros
 * do for them. */
static array_list known_at_each_step(lw_scope *s, const call *c, const bool *linear) {
    const scan_attributes *scan = c->attributes;
    array_list operands = list_copy(s, operands_of(c));
    bool *known = scope_allocate(s, c->operand_count, sizeof *known), has_known_state = false;
    if (!known) return empty_list;
    for (int i = 0; i < c->operand_count; i++) {
        known[i] = !linear[i];
        has_known_state |= known[i] && i >= 1 && i <= scan->state_count;
        if (is_linear(operands.items[i])) operands.items[i] = zeros_view(s, operands.items[i]);
    }
    scan_parts parts = scan_split(scan, operands);
    array_list history = parts.state;
    if (has_known_state) {
        routine saving = {step_and_save, &(saving_loop){scan, parts.constants}};
        history = list_tail(derived_scan(s, scan, scan->reverse, saving, parts),
                            scan->body->output_count);
    }
    return list_pick(s, list_join(s, history, parts.sequences), known + 1);
}

/* Marks each part of the state that a cotangent reaches in any number of steps, in both lists. */
static bool *spread_backward(lw_scope *s, const scan_attributes *scan, const bool *linear,
                             bool *given) {
    bool *reached = scope_allocate(s, scan->body->input_count, sizeof *reached);
    for (bool grew = true; grew && scope_ok(s);) {
        spread_cotangents(s, scan->body, linear, given, reached);
        grew = false;
        for (int i = 0; i < scan->state_count; i++) {
            grew |= reached[1 + i] && !given[i];
            given[i] = reached[1 + i] = linear[1 + i] && (given[i] || reached[1 + i]);
        }
    }
    return reached;
}

void scan_transpose(lw_scope *s, const call *c, lw_array *const *g, lw_array **out) {
    const scan_attributes *scan = c->attributes;
    int state_count = (int)scan->state_count;
    scan_parts operands = scan_split(scan, operands_of(c));
    array_list cotangents = list_view(scan->body->output_count, g);
    bool *linear = linear_marks(s, operands_of(c), true), *given = list_marks(s, cotangents);
    spread_through_loop(s, scan->body, state_count, linear, graph_spread);
    const bool *reached = spread_backward(s, scan, linear, given);
    if (!scope_ok(s)) return;

    array_list state = list_pick(s, instantiate(s, cotangents, operands.state), given);
    array_list summed = list_pick(s, operands.constants, reached + 1 + stepped_count(scan));
    array_list of_stacked = list_pick(s, list_tail(cotangents, state_count), given + state_count);
    scan_parts transposed = {operands.predicate,
                             list_join(s, state, instantiate(s, list_new(s, summed.count), summed)),
                             list_join(s, known_at_each_step(s, c, linear), of_stacked)};
    transposed_loop loop = {scan,  operands.constants, linear,      reached,
                            given, state.count,        summed.count};
    array_list found =
        derived_scan(s, scan, !scan->reverse, (routine){step_back, &loop}, transposed);

    array_list sums = list_head(list_tail(found, state.count), summed.count);
    array_list stepped =
        list_join(s, list_head(found, state.count), list_tail(found, state.count + sums.count));
    list_store(s, list_place(s, list_join(s, stepped, sums), c->operand_count, reached), out);
}
