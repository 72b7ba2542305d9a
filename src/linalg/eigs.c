/* A few eigenpairs of an operator, by Stewart's Krylov-Schur method: Arnoldi's, restarted from the
 * Schur vectors of the best Ritz values. Every shape is fixed and every decision is an array, so
 * under vmap each operator takes its own number of steps. */
#include <inttypes.h>

#include "base/checked.h"
#include "base/options.h"
#include "control/body.h"
#include "lanewise/matrix_functions.h"
#include "lanewise/searching.h"
#include "linalg/arnoldi.h"
#include "linalg/derivative_limit.h"
#include "linalg/failure.h"
#include "linalg/system.h"
#include "linalg/triangular_form.h"
#include "ops/complex.h"
#include "ops/containment.h"
#include "ops/decomposition.h"
#include "ops/perturbation.h"
#include "ops/status.h"

enum { DEFAULT_RESTARTS = 100, LEAST_DEFAULT_BASIS = 32, LARGEST_BASIS = 1 << 20 };

static const char no_derivative[] =
    "eigs is not differentiable. Pass what it depends on through stop_gradient, or use eig on the "
    "whole matrix";

typedef struct {
    routine matvec;
    lw_eigs_options options; /* with the defaults filled in */
    int64_t k;
    bool is_real;
} search;

/* The state of the loop, after a full extension. The vectors are coordinates in the basis. */
enum { STATUS, VALUES, VECTORS, BASIS, PROJECTION, RESTARTS, STATE_SIZE };

static array_list checked_matvec(lw_scope *s, array_list inputs, void *matvec) {
    const lw_array *x = inputs.items[0];
    lw_array *y = first_of(routine_run(s, *(routine *)matvec, inputs));
    if (scope_ok(s) && (y->rank != 1 || !require(s, "eigs", y->shape[0], DIM_EQUAL, x->shape[0])))
        scope_fail(s, LW_ERROR_VALUE,
                   "eigs: matvec must keep the shape of its vector, but it takes %s to %s",
                   array_shape_phrase(x).chars, array_shape_phrase(y).chars);
    y = lw_astype(s, y, dtype_promote(x->dtype, y->dtype));
    return list_copy(s, LIST_OF(limit_derivatives(s, y, 0, no_derivative)));
}

/* The positions of the values, best first. Conjugates tie if the operator is real. */
static lw_array *best_first(lw_scope *s, const search *p, lw_array *values) {
    lw_eigs_which which = p->options.which;
    lw_array *keys = which <= LW_SMALLEST_MODULUS ? lw_abs(s, values)
                     : which <= LW_SMALLEST_REAL  ? lw_real(s, values)
                     : p->is_real                 ? lw_abs(s, lw_imag(s, values))
                                                  : lw_imag(s, values);
    bool largest =
        which == LW_LARGEST_MODULUS || which == LW_LARGEST_REAL || which == LW_LARGEST_IMAGINARY;
    return lw_argsort(s, keys, 0, largest);
}

static lw_array *square_part(lw_scope *s, lw_array *h) { return lw_slice(s, h, 0, 0, -1, 1); }

/* Extends the decomposition and gives the next state. The residual of a Ritz pair is the last row
 * of h times its coordinates, and cannot mean anything below the rounding of h. */
static array_list extend_and_test(lw_scope *s, const search *p, krylov k, lw_array *restarts) {
    k = krylov_extend(s, k, p->matvec, restarts);
    lw_array *status = poison;
    lw_eig_result ritz =
        lw_eig(s, square_part(s, k.h),
               &(lw_linalg_options){
                   .size = sizeof(lw_linalg_options), .status = &status, .skip_balancing = true});
    lw_array *best = lw_slice(s, best_first(s, p, ritz.eigenvalues), 0, 0, p->k, 1);
    lw_array *values = lw_take(s, ritz.eigenvalues, best, 0);
    lw_array *vectors = lw_take(s, ritz.eigenvectors, best, 1);

    lw_array *residuals = lw_abs(s, full_matmul(s, lw_select(s, k.h, 0, -1), vectors));
    lw_array *largest = lw_max(s, lw_abs(s, k.h), LW_ALL_AXES, NULL, false);
    lw_array *bounds =
        lw_maximum(s, lw_multiply(s, lw_abs(s, values), lw_float(s, p->options.tolerance)),
                   lw_multiply(s, largest, lw_float(s, 4 * spacing_at_one(largest))));
    lw_array *converged = lw_all(s, lw_less_equal(s, residuals, bounds), LW_ALL_AXES, NULL, false);
    status = lw_where(s, has_results(s, status),
                      status_unless(s, converged, LW_LINALG_NO_CONVERGENCE), status);
    return list_copy(s, LIST_OF(status, values, vectors, k.basis, k.h, restarts));
}

/* Marks the k best Ritz values and half of the others. A conjugate pair is never parted. */
static lw_array *worth_keeping(lw_scope *s, const search *p, lw_array *values) {
    lw_array *ranks = lw_argsort(s, best_first(s, p, values), 0, false);
    lw_array *marks = lw_less(s, ranks, lw_int(s, (p->k + p->options.basis_size - 1) / 2));
    if (!p->is_real) return marks;
    lw_array *leads_pair = lw_greater(s, lw_imag(s, values), lw_int(s, 0));
    return lw_logical_or(s, marks, predecessors(s, lw_logical_and(s, marks, leads_pair)));
}

static array_list restart(lw_scope *s, array_list state, void *context) {
    const search *p = context;
    krylov k = {state.items[BASIS], state.items[PROJECTION]};
    lw_array *ignored;
    lw_linalg_options quietly = {.size = sizeof quietly, .status = &ignored};
    triangular_form form = triangular_form_of(s, square_part(s, k.h), &quietly);
    lw_array *marks = worth_keeping(s, p, eigenvalues_of(s, form));
    lw_array *count = lw_count_nonzero(s, marks, LW_ALL_AXES, NULL, false);
    lw_array *is_kept = lw_less(s, iota(s, p->options.basis_size), count);
    lw_array *q = cleared(s, is_kept, 0, bring_to_front(s, form, marks).z);
    if (p->is_real) {
        /* The span is its own conjugate, so its projector is real, and has real eigenvectors. */
        lw_array *projector = lw_real(s, full_matmul(s, q, adjoint(s, q)));
        q = cleared(s, is_kept, 0, lw_eigh(s, lw_negative(s, projector), &quietly).eigenvectors);
    }
    return extend_and_test(s, p, krylov_restrict(s, k, q, count),
                           lw_add(s, state.items[RESTARTS], lw_int(s, 1)));
}

static array_list needs_restart(lw_scope *s, array_list state, void *context) {
    lw_array *most = lw_int(s, ((const search *)context)->options.max_restarts);
    lw_array *unfinished = lw_equal(s, state.items[STATUS], lw_int(s, LW_LINALG_NO_CONVERGENCE));
    return list_copy(
        s, LIST_OF(lw_logical_and(s, unfinished, lw_less(s, state.items[RESTARTS], most))));
}

/* The vectors with these coordinates, in columns. A real basis is never copied to complex. */
static lw_array *ritz_vectors(lw_scope *s, const search *p, lw_array *basis, lw_array *y) {
    lw_array *columns = lw_matrix_transpose(s, square_part(s, basis));
    if (!p->is_real) return full_matmul(s, columns, y);
    return make_complex(s, full_matmul(s, columns, lw_real(s, y)),
                        full_matmul(s, columns, lw_imag(s, y)));
}

static bool settle_options(lw_scope *s, lw_eigs_options *given, lw_dim n, int64_t k) {
    if (k < 1 || k > LARGEST_BASIS || !require(s, "eigs", k, DIM_AT_MOST, n))
        scope_fail(s, LW_ERROR_VALUE,
                   "eigs: cannot find %" PRId64 " eigenvalues of an operator of size %s", k,
                   dim_phrase(n).chars);
    if ((unsigned)given->which > LW_SMALLEST_IMAGINARY)
        scope_fail(s, LW_ERROR_VALUE, "eigs: %d is not an lw_eigs_which", (int)given->which);
    if (!(given->tolerance >= 0 && given->tolerance < 1))
        scope_fail(s, LW_ERROR_VALUE, "eigs: the tolerance must be at least 0 and below 1, not %g",
                   given->tolerance);
    if (!scope_ok(s)) return false;
    if (given->max_restarts == 0) given->max_restarts = DEFAULT_RESTARTS;
    int64_t m = given->basis_size ? given->basis_size : larger(3 * k, LEAST_DEFAULT_BASIS);
    if (!dim_is_symbolic(n)) m = smaller(m, n);
    if ((m < k + 2 && m != n) || m > LARGEST_BASIS)
        scope_fail(s, LW_ERROR_VALUE,
                   "eigs: basis_size must be from k + 2 = %" PRId64 " to %d, not %" PRId64, k + 2,
                   LARGEST_BASIS, m);
    else
        require(s, "eigs: basis_size", m, DIM_AT_MOST, n);
    given->basis_size = m;
    return scope_ok(s);
}

/* The vector in the dtype of its image, which tracing finds. */
static lw_array *working_vector(lw_scope *s, routine matvec, lw_array *start) {
    start = in_working_dtype(s, "eigs", start);
    const graph *probe = trace_body(s, "eigs", (routine){run_user_body, &(user_body){matvec}},
                                    LIST_OF(effect_predicate(), start));
    if (!probe) return poison;
    return limit_derivatives(s, lw_astype(s, start, probe->outputs[0]->dtype), 0, no_derivative);
}

/* Gives the last state. */
static array_list iterate(lw_scope *s, search *p, lw_array *start) {
    size_t mark = lw_scope_mark(s);
    lw_array *state[STATE_SIZE];
    array_list held = list_view(STATE_SIZE, state);
    /* Convergence amplifies the best eigenvectors by 1 / tolerance, so this much is found. */
    double noise = sqrt(fmax(p->options.tolerance, spacing_at_one(start)));
    krylov k = krylov_begin(s, start, noise, p->options.basis_size);
    list_store(s, extend_and_test(s, p, k, k.length), state);
    if (!scope_ok(s)) return empty_list;
    lw_scope_rewind(s, mark, state, STATE_SIZE);
    /* A basis of the whole space leaves nothing to look for. */
    if (p->options.basis_size != start->shape[0])
        list_store(s, call_while_loop(s, (routine){needs_restart, p}, (routine){restart, p}, held),
                   state);
    return list_copy(s, held);
}

lw_eig_result lw_eigs(lw_scope *s, lw_function *matvec, lw_array *start, int64_t k,
                      const lw_eigs_options *options) {
    const lw_eig_result failed = {poison, poison};
    search p = {.k = k};
    options_read(s, "eigs", options, &p.options, sizeof p.options);
    if (p.options.status) *p.options.status = poison;
    if (array_check(s, "eigs", start) && start->rank != 1)
        scope_fail(s, LW_ERROR_VALUE,
                   "eigs: the starting vector must have one axis, but its shape is %s; for a "
                   "batch, use vmap",
                   array_shape_phrase(start).chars);
    if (!function_check_counts(s, "eigs", "matvec", matvec, 1, 1) ||
        !settle_options(s, &p.options, start->shape[0], k))
        return failed;

    size_t mark = lw_scope_mark(s);
    routine unchecked = routine_of(matvec);
    p.matvec = (routine){checked_matvec, &unchecked};
    start = working_vector(s, p.matvec, start);
    p.is_real = !dtype_is(start->dtype, KIND_COMPLEX);
    array_list state = scope_ok(s) ? iterate(s, &p, start) : empty_list;
    if (!scope_ok(s)) return failed;

    lw_array *kept[] = {state.items[STATUS], state.items[VALUES],
                        ritz_vectors(s, &p, state.items[BASIS], state.items[VECTORS])};
    lw_scope_rewind(s, mark, kept, COUNT_OF(kept));
    if (p.options.status)
        *p.options.status = kept[STATUS];
    else
        report_status(s, "eigs", kept[STATUS]);
    lw_array *sound = has_results(s, kept[STATUS]);
    return (lw_eig_result){sealed(s, sound, 1, kept[VALUES]),
                           sealed(s, sound, 2, with_standard_phases(s, kept[VECTORS]))};
}
