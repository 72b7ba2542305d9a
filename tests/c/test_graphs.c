/* Tracing, checks on sizes, the evaluator, and vmap from C. */
#include <string.h>

#include "check.h"
#include "graph/evaluate.h"
#include "graph/trace.h"

static graph *trace_sum_of_two_lengths(lw_scope *s, bool uses_the_sum) {
    lw_dim a = dim_symbol(s, "a", (dim_range){0, 100}), b = dim_symbol(s, "b", (dim_range){0, 100});
    lw_array *inputs[] = {array_new(s, LW_FLOAT32, 1, &a), array_new(s, LW_FLOAT32, 1, &b)};
    graph *g = trace_begin(s, "the test", TRACE_EVERYTHING, 2, inputs);
    lw_array *sum = lw_add(s, inputs[0], inputs[1]);
    trace_end(s, g, 1, uses_the_sum ? &sum : inputs);
    return g;
}

static lw_array *run_on_lengths(lw_scope *s, graph *g, lw_dim a, lw_dim b) {
    lw_array *inputs[] = {lw_ones(s, LW_FLOAT32, 1, &a), lw_ones(s, LW_FLOAT32, 1, &b)};
    return first_of(graph_run(s, (array_list){2, inputs}, g));
}

static void an_open_question_becomes_a_check(lw_scope *s) {
    graph *g = trace_sum_of_two_lengths(s, true);
    CHECK(
        strcmp(
            graph_print(s, g),
            "input %0: float32(a,)\n"
            "input %1: float32(b,)\n"
            "captured %2: bool()\n"
            "check_sizes %2 {operation=\"add\", a=a, b=b, relation=2, status=1, claim=\"a == b\", "
            "names=\"a,b\", symbols=(a, b)}\n"
            "%3: float32(a,) = add %0, %1\n"
            "return %3") == 0);
    CHECK(largest_magnitude(s, run_on_lengths(s, g, 4, 4)) == 2);
    run_on_lengths(s, g, 4, 1);
    CHECK_ERROR(s, LW_ERROR_VALUE, "add needs a == b, but that would be 4 == 1");
    run_on_lengths(s, g, 101, 101);
    CHECK_ERROR(s, LW_ERROR_VALUE, "size a is 101, but its maximum is 100");
}

static void effects_are_kept_and_obey_their_predicate(lw_scope *s) {
    graph *g = trace_sum_of_two_lengths(s, false);
    run_on_lengths(s, g, 4, 5);
    CHECK_ERROR(s, LW_ERROR_VALUE, "a == b");

    g->captures->array = lw_bool(s, false);
    lw_retain(g->captures->array);
    CHECK(lw_array_shape(run_on_lengths(s, g, 4, 5))[0] == 4); /* and the unused sum never ran */
}

static void the_verifier_finds_broken_graphs(lw_scope *s) {
    graph *g = trace_sum_of_two_lengths(s, true);
    graph_verify(s, g);
    CHECK(scope_ok(s));
    g->last->results->dtype = LW_INT8;
    graph_verify(s, g);
    CHECK_ERROR(s, LW_ERROR_VALUE, "%3 is not of the type that its primitive gives");
    g->last->operands[0] = g->last->results;
    graph_verify(s, g);
    CHECK_ERROR(s, LW_ERROR_VALUE, "%3 is used before it is made");
}

static void a_deep_graph_runs_in_steady_memory(lw_scope *s) {
    enum { DEPTH = 300001 };
    lw_array *input = array_new(s, LW_INT32, 0, NULL), *x = input, *result;
    graph *g = trace_begin(s, "the test", TRACE_DEPENDENTS, 1, &input);
    size_t mark = lw_scope_mark(s);
    for (int i = 0; i < DEPTH; i++) {
        x = lw_bitwise_invert(s, x);
        lw_scope_rewind(s, mark, &x, 1);
    }
    trace_end(s, g, 1, &x);
    graph_verify(s, g);
    lw_array *seven = lw_astype(s, lw_int(s, 7), LW_INT32);
    peak_allocations();
    int64_t before = live_allocations();
    result = first_of(graph_run(s, (array_list){1, &seven}, g));
    CHECK(peak_allocations() < before + 20);
    CHECK(largest_magnitude(s, result) == 8);
}

static void scale_and_total(lw_scope *s, lw_array *const *in, lw_array **out, void *escaped) {
    out[0] = lw_multiply(s, in[0], in[1]);
    out[1] = lw_sum(s, in[1], LW_ALL_AXES, NULL, false);
    lw_retain(out[0]);
    lw_release(*(lw_array **)escaped);
    *(lw_array **)escaped = out[0];
}

static void vmap_takes_axes_and_chunks(lw_scope *s) {
    lw_array *escaped = NULL, *out[2];
    lw_function *f = lw_function_new(s, scale_and_total, 2, 2, &escaped, NULL);
    lw_array *in[] = {random_array(s, LW_FLOAT32, 2, (lw_dim[]){3, 10}),
                      random_array(s, LW_FLOAT32, 1, (lw_dim[]){3})};
    lw_vmap_options options = {sizeof options, (int[]){1, LW_UNMAPPED}, (int[]){-1, LW_UNMAPPED},
                               4};
    lw_call(s, lw_vmap(s, f, &options), 2, in, 2, out);
    CHECK(identical(s, out[0], lw_multiply(s, in[0], lw_expand_dims(s, in[1], 1, (int[]){1}))));
    CHECK(lw_array_rank(out[1]) == 0);

    CHECK(!lw_array_data(escaped) && lw_array_shape(escaped)[0] == 3);
    lw_negative(s, escaped);
    CHECK_ERROR(s, LW_ERROR_VALUE, "has escaped from vmap");
    lw_call(s, lw_vmap(s, f, NULL), 1, in, 2, out);
    CHECK_ERROR(s, LW_ERROR_VALUE, "has 2 inputs and 2 outputs, but is called with 1 and 2");
    lw_release(escaped);
}

static void misbehave(lw_scope *s, lw_array *const *in, lw_array **out, void *message) {
    (void)in, (void)out;
    if (message) lw_scope_fail(s, LW_ERROR_INDEX, message);
}

static void a_callback_can_fail(lw_scope *s) {
    lw_array *x = lw_ones(s, LW_BOOL, 1, (lw_dim[]){2}), *out;
    lw_call(s, lw_vmap(s, lw_function_new(s, misbehave, 1, 1, "my own", NULL), NULL), 1, &x, 1,
            &out);
    CHECK_ERROR(s, LW_ERROR_INDEX, "my own");
    lw_call(s, lw_vmap(s, lw_function_new(s, misbehave, 1, 1, NULL, NULL), NULL), 1, &x, 1, &out);
    CHECK_ERROR(s, LW_ERROR_VALUE, "did not set output 0");
    CHECK(lw_array_data(lw_logical_not(s, x)) != NULL); /* no trace was left open */
}

const test tests[] = {TEST(an_open_question_becomes_a_check),
                      TEST(effects_are_kept_and_obey_their_predicate),
                      TEST(the_verifier_finds_broken_graphs),
                      TEST(a_deep_graph_runs_in_steady_memory),
                      TEST(vmap_takes_axes_and_chunks),
                      TEST(a_callback_can_fail),
                      {0}};
