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
    const bool *outputs = spread_through_loop(s, scan->body, state_count, inputs, true);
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

/* The transpose runs the other way. Its state is the cotangent of the linear one's, then a running
 * sum for each linear constant. Its sequences are the known ones, then the cotangents of the
 * stacked outputs. */

typedef struct {
    const scan_attributes *scan;
    array_list operands;
    const bool *linear_sequences, *linear_constants, *given; /* the last, of the stacked outputs */
    int sum_count;
} transposed_loop;

static array_list step_back(lw_scope *s, array_list given, void *context) {
    const transposed_loop *loop = context;
    const scan_attributes *scan = loop->scan;
    int state_count = (int)scan->state_count;
    array_list state = list_head(list_tail(given, 1), state_count);
    array_list sums = list_copy(s, list_head(list_tail(given, 1 + state_count), loop->sum_count));
    array_list elements = list_tail(given, 1 + state_count + loop->sum_count);

    array_list inputs = list_copy(s, loop->operands);
    scan_parts parts = scan_split(scan, inputs);
    list_store(s, list_head(given, 1), parts.predicate.items);
    list_store(s, list_shells(s, state), parts.state.items);
    int known = 0;
    for (int i = 0; i < parts.sequences.count; i++) {
        lw_array **x = &parts.sequences.items[i];
        *x = loop->linear_sequences[i] ? array_new(s, (*x)->dtype, (*x)->rank - 1, (*x)->shape + 1)
                                       : elements.items[known++];
    }
    array_list of_stacked = list_place(s, list_tail(elements, known),
                                       scan->body->output_count - state_count, loop->given);
    array_list found =
        transpose_routine(s, repeat_of_graph(scan->body), inputs, list_join(s, state, of_stacked));

    scan_parts back = scan_split(scan, found);
    array_list terms = list_pick(s, back.constants, loop->linear_constants);
    for (int i = 0; i < terms.count; i++)
        sums.items[i] = add_tangents(s, sums.items[i], terms.items[i]);
    array_list of_sequences =
        list_pick(s, instantiate(s, back.sequences, parts.sequences), loop->linear_sequences);
    return list_join(s, list_join(s, instantiate(s, back.state, state), sums), of_sequences);
}

void scan_transpose(lw_scope *s, const call *c, lw_array *const *g, lw_array **out) {
    const scan_attributes *scan = c->attributes;
    scan_parts operands = scan_split(scan, operands_of(c)),
               results = scan_split(scan, list_view(c->operand_count, out));
    array_list cotangents = list_view(scan->body->output_count, g),
               of_stacked = list_tail(cotangents, operands.state.count);
    transposed_loop loop = {scan, operands_of(c), linear_marks(s, operands.sequences, true),
                            linear_marks(s, operands.constants, true), list_marks(s, of_stacked)};
    array_list summed = list_pick(s, operands.constants, loop.linear_constants);
    loop.sum_count = summed.count;
    array_list known = list_pick(s, operands.sequences, linear_marks(s, operands.sequences, false));
    scan_parts transposed = {operands.predicate,
                             list_join(s, instantiate(s, cotangents, operands.state),
                                       instantiate(s, list_new(s, summed.count), summed)),
                             list_join(s, known, list_pick(s, of_stacked, loop.given))};
    array_list found =
        derived_scan(s, scan, !scan->reverse, (routine){step_back, &loop}, transposed);

    array_list sums = list_tail(found, operands.state.count),
               stacked = list_tail(sums, summed.count);
    list_store(s, list_head(found, operands.state.count), results.state.items);
    list_store(s, list_place(s, sums, operands.constants.count, loop.linear_constants),
               results.constants.items);
    list_store(s, list_place(s, stacked, operands.sequences.count, loop.linear_sequences),
               results.sequences.items);
}
