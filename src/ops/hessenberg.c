/* Reduction to Hessenberg form. */
#include "kernels/spectral_variants.h"
#include "lanewise/searching.h"
#include "ops/containment.h"
#include "ops/decomposition.h"
#include "ops/diagonal.h"
#include "ops/perturbation.h"

extern const primitive hessenberg_factors_primitive, solve_commutator_primitive;

/* The x whose first column is zero, and for which x h - h x = c in every column but the last. The
 * column of x that follows a zero on the subdiagonal of h is zero too. */
static lw_array *solve_commutator(lw_scope *s, lw_array *h, lw_array *c) {
    return apply(s, &solve_commutator_primitive, NULL, (lw_array *[]){h, c});
}

static void solve_commutator_shape(lw_scope *s, call *c) {
    if (require_square_operands(s, c, KINDS_INEXACT))
        declare_result(s, c, 0, c->operands[0]->dtype, 2, core_shape(c, 0));
}

static void solve_commutator_lower(lw_scope *s, const call *c, region *r) {
    lane_problem problem = lane_problem_for(s, c, r->inputs[0]);
    problem.variant = HESSENBERG_COMMUTATOR;
    problem.with_vectors = true;
    region_lanes(s, r, LANE_HESSENBERG, problem, 2, r->inputs, 1, r->outputs);
}

static void solve_commutator_jvp(lw_scope *s, const call *c, lw_array *const *tangents,
                                 lw_array **result_tangents) {
    lw_array *change =
        tangents[0] ? commutator(s, lw_triu(s, tangents[0], -1), c->results[0]) : NULL;
    result_tangents[0] = solve_commutator(s, c->operands[0], add_tangents(s, change, tangents[1]));
}

static lw_array *upside_down(lw_scope *s, lw_array *x) { return lw_flip(s, x, 2, (int[]){-2, -1}); }

/* The adjoint is the same recurrence on h^H, from the other end. */
static void solve_commutator_transpose(lw_scope *s, const call *c,
                                       lw_array *const *result_cotangents, lw_array **cotangents) {
    if (is_linear(c->operands[0])) fail_not_linear(s, c->primitive);
    lw_array *h = upside_down(s, adjoint(s, c->operands[0]));
    cotangents[1] = upside_down(s, solve_commutator(s, h, upside_down(s, result_cotangents[0])));
}

const primitive solve_commutator_primitive = {
    .name = "solve_commutator",
    .operand_count = 2,
    .result_count = 1,
    .core_rank = 2,
    .shape = solve_commutator_shape,
    .lower = solve_commutator_lower,
    .jvp = solve_commutator_jvp,
    .transpose = solve_commutator_transpose,
};

/* The row of phases by which the vectors must turn, so that dh has a real subdiagonal as h has. */
static lw_array *subdiagonal_drift(lw_scope *s, lw_array *h, lw_array *dh, lw_array *width) {
    if (!scope_ok(s)) return poison;
    lw_array *lengths = as_row(s, lw_real(s, diagonal_of(s, h, -1, h->rank - 2, h->rank - 1)));
    lw_array *change = as_row(s, lw_imag(s, diagonal_of(s, dh, -1, dh->rank - 2, dh->rank - 1)));
    lw_array *steps = lw_multiply(s, change, reciprocal_beyond(s, lengths, width));
    lw_array *angles = lw_cumulative_sum(s, steps, -1, true); /* one too many if h is empty */
    angles = slice_axis(s, angles, h->rank - 1, 0, h->shape[h->rank - 1], 1);
    return lw_multiply(s, angles, lw_complex(s, 0, -1));
}

/* With M = Q^H dA Q and dQ = Q W, dH = M + H W - W H. The first vector stays, and W is
 * skew-Hermitian, with the lower part that leaves nothing of dH below the subdiagonal. */
static void hessenberg_jvp(lw_scope *s, const call *c, lw_array *const *tangents,
                           lw_array **result_tangents) {
    lw_array *factors[2],
        *sound = decomposition_factors(s, c, &hessenberg_factors_primitive, factors);
    lw_array *h = cleared(s, sound, 2, factors[0]), *q = cleared(s, sound, 2, factors[1]);
    lw_array *m = in_basis(s, tangents[0], q);
    lw_array *width = rounding_width(s, h);

    lw_array *negligible = lw_tril(s, lw_less_equal(s, lw_abs(s, h), width), -1);
    lw_array *x = solve_commutator(s, lw_where(s, negligible, lw_int(s, 0), h), lw_tril(s, m, -2));
    lw_array *spin = skew_from_lower(s, lw_tril(s, x, -1));
    lw_array *dh = lw_add(s, m, commutator(s, h, spin)), *dq = full_matmul(s, q, spin);
    if (dtype_is(h->dtype, KIND_COMPLEX))
        remove_drift(s, h, q, subdiagonal_drift(s, h, dh, width), &dh, &dq);
    result_tangents[1] = tainted_throughout(s, sound, lw_triu(s, dh, -1), tangents[0]);
    if (c->primitive == &hessenberg_factors_primitive)
        result_tangents[2] = tainted_throughout(s, sound, dq, tangents[0]);
}

const primitive hessenberg_factors_primitive = {
    DECOMPOSITION("hessenberg_factors", LANE_HESSENBERG, 2, similarity_shape, hessenberg_jvp)};
const primitive hessenberg_primitive = {
    DECOMPOSITION("hessenberg", LANE_HESSENBERG, 1, similarity_shape, hessenberg_jvp)};

lw_similarity lw_hessenberg(lw_scope *s, lw_array *a, bool with_basis,
                            const lw_linalg_options *options) {
    lw_array *factors[2] = {NULL, NULL};
    const primitive *p = with_basis ? &hessenberg_factors_primitive : &hessenberg_primitive;
    decompose(s, p, a, false, options, factors);
    return (lw_similarity){factors[0], factors[1]};
}
