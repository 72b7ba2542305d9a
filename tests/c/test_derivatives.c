/* Derivatives and control flow through the C interface, against closed forms. */
#include <math.h>
#include <string.h>

#include "check.h"
#include "graph/evaluate.h"
#include "graph/trace.h"
#include "tangled.h"

static lw_array *numbers(lw_scope *s, const double *values, int rank) {
    return lw_array_copy_from(s, values, LW_FLOAT64, rank, (lw_dim[]){2, 2});
}

static bool close_to(lw_scope *s, lw_array *a, lw_array *b) {
    return shape_equal(a->rank, a->shape, b->rank, b->shape) &&
           largest_magnitude(s, lw_subtract(s, a, b)) < 1e-12;
}

static lw_array *value_of(lw_scope *s, lw_function *f, lw_array *x) {
    lw_call(s, f, 1, &x, 1, &x);
    return x;
}

/* At (a, b) with a > 0 > b the loss is exp(k a b), where k = 4 sin 1. */
static void every_transform_of_every_construct(lw_scope *s) {
    const double a = 0.5, b = -1, k = 4 * sin(1), loss_value = exp(k * a * b);
    const double mixed = k * loss_value * (1 + k * a * b);
    lw_array *x = numbers(s, (double[]){a, b}, 1), *out[2];
    lw_array *gradient = numbers(s, (double[]){k * b * loss_value, k * a * loss_value}, 1);
    lw_array *hessian = numbers(
        s, (double[]){k * k * b * b * loss_value, mixed, mixed, k * k * a * a * loss_value}, 2);
    lw_function *loss = tangled_loss(s);

    lw_call(s, lw_value_and_grad(s, loss, NULL), 1, &x, 2, out);
    CHECK(close_to(s, out[0], lw_float(s, loss_value)) && close_to(s, out[1], gradient));
    CHECK(close_to(s, value_of(s, lw_jacfwd(s, loss, NULL), x), gradient));
    CHECK(close_to(s, value_of(s, lw_hessian(s, loss, NULL), x), hessian));
    CHECK(close_to(s, value_of(s, lw_jacrev(s, lw_grad(s, loss, NULL), NULL), x), hessian));

    /* The second item takes the other branches: its loss is (d sin(exp c))^4. */
    const double c = -0.25, d = 2, h = d * sin(exp(c));
    lw_array *batch = numbers(s, (double[]){a, b, c, d}, 2);
    lw_array *gradients =
        numbers(s,
                (double[]){k * b * loss_value, k * a * loss_value,
                           4 * h * h * h * d * cos(exp(c)) * exp(c), 4 * h * h * h * h / d},
                2);
    CHECK(close_to(s, value_of(s, lw_vmap(s, lw_grad(s, loss, NULL), NULL), batch), gradients));
    lw_function *pullback = lw_vjp(s, lw_vmap(s, loss, NULL), 1, &batch, 1, out);
    CHECK(close_to(s, value_of(s, pullback, numbers(s, (double[]){1, 1}, 1)), gradients));
    CHECK(strstr(lw_make_graph(s, loss, 1, &x), "= scan "));
}

static void a_gradient_traces_with_a_symbolic_length(lw_scope *s) {
    lw_function *gradient = lw_grad(s, tangled_loss(s), NULL);
    lw_array *like =
        array_new(s, LW_FLOAT64, 1, (lw_dim[]){dim_symbol(s, "n", (dim_range){0, 100})});
    graph *g = trace_routine(s, "the test", TRACE_EVERYTHING, routine_of(gradient), LIST_OF(like));
    if (!CHECK(g)) return;
    graph_verify(s, g);
    for (lw_dim n = 0; n < 4; n++) {
        lw_array *x = random_array(s, LW_FLOAT64, 1, &n);
        CHECK(identical(s, first_of(graph_run(s, LIST_OF(x), g)), value_of(s, gradient, x)));
    }
}

static void a_while_loop_has_forward_mode_only(lw_scope *s) {
    lw_array *x = numbers(s, (double[]){0.5, 1, 8, 2}, 2), *out[2];
    lw_function *loop = lw_vmap(s, halving_loop(s), NULL);
    lw_call(s, lw_jvp(s, loop), 2, (lw_array *[]){x, numbers(s, (double[]){1, 1, 1, 1}, 2)}, 2,
            out);
    CHECK(close_to(s, out[0], numbers(s, (double[]){0.5, 1, 1, 0.25}, 2)));
    CHECK(close_to(s, out[1], numbers(s, (double[]){1, 1, 0.125, 0.125}, 2)));
    value_of(s, lw_jacrev(s, loop, NULL), x);
    CHECK_ERROR(s, LW_ERROR_TYPE, "Use scan");
}

static void product_and_first(lw_scope *s, lw_array *const *in, lw_array **out, void *user) {
    (void)user;
    out[0] = lw_multiply(s, in[0], lw_multiply(s, in[1], lw_stop_gradient(s, in[1])));
    out[1] = in[0];
}

static void inputs_can_be_chosen(lw_scope *s) {
    lw_function *f = lw_function_new(s, product_and_first, 2, 2, NULL, NULL);
    lw_array *in[] = {lw_float(s, 2), lw_float(s, 3)}, *out[3];
    lw_call(
        s, lw_grad(s, f, &(lw_derivative_options){sizeof(lw_derivative_options), 2, (int[]){1, 0}}),
        2, in, 3, out);
    CHECK(largest_magnitude(s, out[0]) == 6 && largest_magnitude(s, out[1]) == 9 &&
          largest_magnitude(s, out[2]) == 2);

    lw_grad(s, f, &(lw_derivative_options){sizeof(lw_derivative_options), 2, (int[]){1, 1}});
    CHECK_ERROR(s, LW_ERROR_VALUE, "input 1 is chosen twice");
    lw_custom_jvp(s, f, f);
    CHECK_ERROR(s, LW_ERROR_VALUE,
                "the rule has 2 inputs and 2 outputs, but is called with 4 and 4");
    lw_scan(s, f, 3, NULL);
    CHECK_ERROR(s, LW_ERROR_VALUE, "cannot have a state of 3");
    lw_while_loop(s, NULL, f);
    CHECK_ERROR(s, LW_ERROR_VALUE, "while_loop: a function is NULL");
}

const test tests[] = {TEST(every_transform_of_every_construct),
                      TEST(a_gradient_traces_with_a_symbolic_length),
                      TEST(a_while_loop_has_forward_mode_only),
                      TEST(inputs_can_be_chosen),
                      {0}};
