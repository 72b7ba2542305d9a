/* What Python cannot reach of the derivatives of decompositions: symbolic matrix sizes, and errors
 * in the middle of a rule. */
#include "check.h"
#include "graph/evaluate.h"
#include "graph/trace.h"

static lw_array *sum_of_sines(lw_scope *s, lw_array *x) {
    return lw_sum(s, lw_real(s, lw_sin(s, x)), LW_ALL_AXES, NULL, false);
}

static lw_array *gram(lw_scope *s, lw_array *a) {
    return lw_matmul(s, a, lw_matrix_transpose(s, a));
}
static lw_array *lopsided(lw_scope *s, lw_array *a) { return lw_triu(s, gram(s, a), -1); }

static lw_array *turned(lw_scope *s, lw_array *a) {
    return lw_add(s, lopsided(s, a), lw_multiply(s, gram(s, a), lw_complex(s, 0, 1)));
}

static lw_array *by_svd(lw_scope *s, lw_array *a) {
    lw_svd_result full = lw_svd(s, a, true, NULL);
    return lw_add(s, lw_add(s, sum_of_sines(s, full.u), sum_of_sines(s, full.s)), full.vh);
}

static lw_array *by_eigh(lw_scope *s, lw_array *a) {
    lw_array *identity = lw_eye(s, a->dtype, a->shape[0], a->shape[0], 0);
    lw_array *b = lw_add(s, lw_square(s, gram(s, a)), identity);
    return lw_eigh_generalized(s, gram(s, a), b, NULL).eigenvectors;
}

static lw_array *by_eig(lw_scope *s, lw_array *a) {
    return lw_eig(s, lopsided(s, a), NULL).eigenvectors;
}
static lw_array *by_hessenberg(lw_scope *s, lw_array *a) {
    return lw_hessenberg(s, turned(s, a), true, NULL).basis;
}
static lw_array *by_real_schur(lw_scope *s, lw_array *a) {
    return lw_schur(s, lopsided(s, a), false, NULL).form;
}
static lw_array *by_complex_schur(lw_scope *s, lw_array *a) {
    return lw_schur(s, turned(s, a), false, NULL).basis;
}

typedef lw_array *(*factor)(lw_scope *s, lw_array *a);
static factor factors[] = {by_svd, by_eigh, by_eig, by_hessenberg, by_real_schur, by_complex_schur};

static void loss(lw_scope *s, lw_array *const *in, lw_array **out, void *user) {
    out[0] = sum_of_sines(s, (*(factor *)user)(s, in[0]));
}

static lw_array *gradient(lw_scope *s, factor *f, lw_array *a) {
    lw_array *result;
    lw_call(s, lw_grad(s, lw_function_new(s, loss, 1, 1, f, NULL), NULL), 1, &a, 1, &result);
    return result;
}

static void one_graph_serves_tall_wide_and_empty_matrices(lw_scope *s) {
    dim_range any = {0, 1000};
    lw_dim symbolic[] = {dim_symbol(s, "m", any), dim_symbol(s, "n", any)};
    for (factor *f = factors; f < factors + COUNT_OF(factors); f++) {
        lw_array *input = array_new(s, LW_FLOAT64, 2, symbolic);
        graph *g = trace_begin(s, "the test", TRACE_EVERYTHING, 1, &input);
        trace_end(s, g, 1, (lw_array *[]){gradient(s, f, input)});

        static const lw_dim shapes[][2] = {{3, 3}, {4, 3}, {2, 5}, {0, 2}, {2, 0}};
        for (int i = 0; i < COUNT_OF(shapes) && scope_ok(s); i++) {
            lw_array *a = random_array(s, LW_FLOAT64, 2, shapes[i]);
            lw_array *traced = first_of(graph_run(s, list_view(1, &a), g));
            lw_array *errors = lw_abs(s, lw_subtract(s, traced, gradient(s, f, a)));
            CHECK(largest_magnitude(s, lw_sum(s, errors, LW_ALL_AXES, NULL, false)) < 1e-12);
        }
    }
}

static void differentiate(lw_scope *s, void *f) {
    static const float tall[3][2] = {{0.5f, -1}, {2, 0.25f}, {-0.75f, 1.5f}};
    gradient(s, f, lw_array_copy_from(s, tall, LW_FLOAT32, 2, (lw_dim[]){3, 2}));
}

static void a_refused_allocation_is_an_error(lw_scope *s) {
    (void)s;
    for (factor *f = factors; f < factors + COUNT_OF(factors); f++)
        CHECK(refuse_each_allocation(differentiate, f) > 100);
}

const test tests[] = {TEST(one_graph_serves_tall_wide_and_empty_matrices),
                      TEST(a_refused_allocation_is_an_error),
                      {0}};
