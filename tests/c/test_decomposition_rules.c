/* What Python cannot reach of the derivatives of decompositions: symbolic matrix sizes, and errors
 * in the middle of a rule. */
#include "check.h"
#include "graph/evaluate.h"
#include "graph/trace.h"

static lw_array *total(lw_scope *s, int count, lw_array *const *factors) {
    lw_array *sum = lw_int(s, 0);
    for (int i = 0; i < count; i++) {
        lw_array *terms = lw_real(s, lw_sin(s, factors[i]));
        sum = lw_add(s, sum, lw_sum(s, terms, LW_ALL_AXES, NULL, false));
    }
    return sum;
}

static void loss(lw_scope *s, lw_array *const *in, lw_array **out, void *user) {
    (void)user;
    lw_svd_result full = lw_svd(s, in[0], true, NULL);
    lw_array *gram = lw_matmul(s, in[0], lw_matrix_transpose(s, in[0]));
    lw_eig_result symmetric = lw_eigh(s, gram, NULL),
                  general = lw_eig(s, lw_triu(s, gram, -1), NULL);
    out[0] = total(
        s, 5,
        (lw_array *[]){full.u, full.s, full.vh, symmetric.eigenvectors, general.eigenvectors});
}

static lw_array *gradient(lw_scope *s, lw_array *a) {
    lw_array *result;
    lw_call(s, lw_grad(s, lw_function_new(s, loss, 1, 1, NULL, NULL), NULL), 1, &a, 1, &result);
    return result;
}

static void one_graph_serves_tall_wide_and_empty_matrices(lw_scope *s) {
    dim_range any = {0, 1000};
    lw_array *input =
        array_new(s, LW_FLOAT64, 2, (lw_dim[]){dim_symbol(s, "m", any), dim_symbol(s, "n", any)});
    graph *g = trace_begin(s, "the test", TRACE_EVERYTHING, 1, &input);
    trace_end(s, g, 1, (lw_array *[]){gradient(s, input)});

    static const lw_dim shapes[][2] = {{3, 3}, {4, 3}, {2, 5}, {0, 2}, {2, 0}};
    for (int i = 0; i < COUNT_OF(shapes) && scope_ok(s); i++) {
        lw_array *a = random_array(s, LW_FLOAT64, 2, shapes[i]);
        lw_array *traced = first_of(graph_run(s, list_view(1, &a), g));
        lw_array *errors = lw_abs(s, lw_subtract(s, traced, gradient(s, a)));
        CHECK(largest_magnitude(s, lw_sum(s, errors, LW_ALL_AXES, NULL, false)) < 1e-12);
    }
}

static void a_refused_allocation_is_an_error(lw_scope *s) {
    lw_array *a = random_array(s, LW_FLOAT32, 2, (lw_dim[]){3, 2});
    bool refused = true;
    for (int64_t turn = 0; refused; turn++) {
        lw_scope *inner = lw_scope_new();
        refuse_allocation(turn);
        gradient(inner, a);
        refused = allocation_was_refused();
        refuse_allocation(-1);
        lw_status status = lw_scope_status(inner);
        CHECK(status == LW_OK || (refused && status == LW_ERROR_MEMORY));
        lw_scope_free(inner);
    }
}

const test tests[] = {TEST(one_graph_serves_tall_wide_and_empty_matrices),
                      TEST(a_refused_allocation_is_an_error),
                      {0}};
