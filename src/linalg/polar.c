/* The polar decomposition. Its values come from the SVD, but its derivative is written in its own
 * factors, which stay smooth where singular values meet. */
#include "control/control.h"
#include "lanewise/matrix_functions.h"
#include "linalg/system.h"
#include "ops/containment.h"
#include "ops/decomposition.h"
#include "ops/perturbation.h"
#include "ops/status.h"

/* The X for which P X + X P = C, given a positive semidefinite P. It has no part along two null
 * vectors of P. */

extern const primitive lyapunov_primitive;

static lw_array *lyapunov(lw_scope *s, lw_array *p, lw_array *c) {
    return apply(s, &lyapunov_primitive, NULL, (lw_array *[]){p, c});
}

static void lyapunov_shape(lw_scope *s, call *c) {
    if (require_square_operands(s, c, KINDS_INEXACT))
        declare_result(s, c, 0, c->operands[0]->dtype, 2, core_shape(c, 1));
}

static void lyapunov_perform(lw_scope *s, const call *c) {
    lw_array *ignored;
    lw_eig_result e =
        lw_eigh(s, c->operands[0],
                &(lw_linalg_options){.size = sizeof(lw_linalg_options), .status = &ignored});
    lw_array *v = e.eigenvectors;
    lw_array *sums = lw_add(s, as_row(s, e.eigenvalues), as_column(s, e.eigenvalues));
    lw_array *width = tie_width(s, e.eigenvalues, size_value(s, core_shape(c, 0)[0], LW_FLOAT64));
    lw_array *x = in_basis(s, c->operands[1], v);
    x = lw_multiply(s, x, reciprocal_beyond(s, sums, width));
    c->results[0] = full_matmul(s, v, full_matmul(s, x, adjoint(s, v)));
}

static bool lyapunov_can_inline(const call *c) { return !dim_is_symbolic(core_shape(c, 0)[0]); }

static void lyapunov_jvp(lw_scope *s, const call *c, lw_array *const *t, lw_array **out) {
    lw_array *x = c->results[0], *change = t[1];
    if (t[0]) {
        lw_array *dp = hermitian_part(s, t[0]);
        lw_array *both = lw_add(s, full_matmul(s, dp, x), full_matmul(s, x, dp));
        change = add_tangents(s, change, lw_negative(s, both));
    }
    out[0] = lyapunov(s, c->operands[0], change);
}

static void lyapunov_transpose(lw_scope *s, const call *c, lw_array *const *g, lw_array **out) {
    if (is_linear(c->operands[0])) fail_not_linear(s, c->primitive);
    out[1] = lyapunov(s, c->operands[0], g[0]);
}

const primitive lyapunov_primitive = {
    .name = "lyapunov",
    .operand_count = 2,
    .result_count = 1,
    .core_rank = 2,
    .shape = lyapunov_shape,
    .flags = PERFORMS_ANYWHERE,
    .perform = lyapunov_perform,
    .can_inline = lyapunov_can_inline,
    .jvp = lyapunov_jvp,
    .transpose = lyapunov_transpose,
};

typedef struct {
    lw_linalg_options options;
    bool left;
} polar_settings;

/* The Hermitian part of U^H A, or of A U^H. */
static lw_array *stretch(lw_scope *s, lw_array *u, lw_array *a, bool left) {
    return hermitian_part(s, left ? full_matmul(s, a, adjoint(s, u))
                                  : full_matmul(s, adjoint(s, u), a));
}

/* a -> status, u, p */
static array_list find_factors(lw_scope *s, array_list inputs, void *context) {
    polar_settings settings = *(const polar_settings *)context;
    lw_array *a = first_of(inputs), *status = poison;
    settings.options.status = &status;
    lw_svd_result svd = lw_svd(s, a, false, &settings.options);
    lw_array *u = full_matmul(s, svd.u, svd.vh);
    return list_copy(s, LIST_OF(status, u, stretch(s, u, a, settings.left)));
}

/* With M = U^H dA, U^H dU is the W for which P W + W P = M - M^H. The rest of dU is (dA - U M)
 * P^-1. This holds for a wide matrix too, but its adjoint has a smaller P, and one of full rank. */
static lw_array *unitary_tangent(lw_scope *s, lw_array *u, lw_array *a, lw_array *da) {
    if (!scope_ok(s)) return poison;
    lw_dim rows = a->shape[a->rank - 2], n = a->shape[a->rank - 1];
    lw_array *p = stretch(s, u, a, false), *m = full_matmul(s, adjoint(s, u), da);
    lw_array *du = full_matmul(s, u, lyapunov(s, p, skew_from_lower(s, m)));
    if (rows == n) return du;
    lw_array *inverse = lyapunov(s, p, lw_multiply(s, lw_eye(s, a->dtype, n, n, 0), lw_int(s, 2)));
    return lw_add(s, du, full_matmul(s, lw_subtract(s, da, full_matmul(s, u, m)), inverse));
}

static array_list polar_factors(lw_scope *s, lw_array *a, polar_settings settings);

static array_list polar_rule(lw_scope *s, array_list inputs, void *self) {
    const polar_settings *settings = ((const lw_function *)self)->settings;
    lw_array *a = inputs.items[0];
    lw_dim rows = a->shape[a->rank - 2], columns = a->shape[a->rank - 1];
    bool is_wide = rows != columns && dim_compare(s, rows, DIM_AT_MOST, columns) == YES;
    array_list factors = polar_factors(s, a, *settings);
    if (!scope_ok(s)) return empty_list;

    lw_array *status = factors.items[0], *sound = has_results(s, status);
    lw_array *u = cleared(s, sound, 2, factors.items[1]),
             *da = tainted(s, sound, 2, inputs.items[1]);
    a = cleared(s, sound, 2, a);
    lw_array *du =
        is_wide ? adjoint(s, unitary_tangent(s, adjoint(s, u), adjoint(s, a), adjoint(s, da)))
                : unitary_tangent(s, u, a, da);
    lw_array *dp = lw_add(s, stretch(s, du, a, settings->left), stretch(s, u, da, settings->left));
    return list_join(
        s, factors,
        LIST_OF(zeros_view(s, status), tainted(s, sound, 2, du), tainted(s, sound, 2, dp)));
}

static array_list polar_factors(lw_scope *s, lw_array *a, polar_settings settings) {
    lw_function *rule =
        function_derive(s, polar_rule, -1, -1, (function_parts){{0}}, sizeof settings);
    if (!scope_ok(s)) return empty_list;
    *(polar_settings *)rule->settings = settings;
    return call_custom_jvp(s, (routine){find_factors, &settings}, rule, LIST_OF(a));
}

lw_polar_result lw_polar(lw_scope *s, lw_array *a, bool left, const lw_linalg_options *options) {
    polar_settings settings = {divert_status(s, "polar", options, NULL), left};
    if (matrix_check(s, "polar", a)) a = in_working_dtype(s, "polar", a);
    array_list factors = polar_factors(s, a, settings);
    deliver_status(s, "polar", options, first_of(factors));
    return scope_ok(s) ? (lw_polar_result){factors.items[1], factors.items[2]}
                       : (lw_polar_result){poison, poison};
}
