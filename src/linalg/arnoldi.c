#include "linalg/arnoldi.h"

#include "control/control.h"
#include "lanewise/extras.h"
#include "lanewise/linear_systems.h"
#include "lanewise/random.h"
#include "ops/containment.h"
#include "ops/perturbation.h"
#include "ops/unchanged.h"

static lw_array *length_of(lw_scope *s, lw_array *x) {
    return lw_vector_norm(s, x, 2, LW_ALL_AXES, NULL, false);
}

static lw_array *random_like(lw_scope *s, const lw_array *x, lw_array *seed) {
    return lw_random_normal(s, lw_random_key(s, seed), x->dtype, x->rank, x->shape);
}

/* A vector as a combination of the basis, plus `length` times a unit vector orthogonal to it. */
typedef struct {
    lw_array *coefficients, *length, *direction;
} split_vector;

/* Classical Gram-Schmidt, twice. If the second pass takes away half of what the first left, that
 * was only rounding: the vector lies in the span, and its length and direction are zero. */
static split_vector orthogonalize(lw_scope *s, lw_array *basis, lw_array *x) {
    lw_array *coefficients = NULL, *lengths[2];
    for (int pass = 0; pass < 2; pass++) {
        lw_array *overlaps = conjugate(s, full_matmul(s, basis, conjugate(s, x)));
        x = lw_subtract(s, x, full_matmul(s, overlaps, basis));
        coefficients = add_tangents(s, coefficients, overlaps);
        lengths[pass] = length_of(s, x);
    }
    lw_array *in_span = lw_less_equal(s, lengths[1], lw_multiply(s, lengths[0], lw_float(s, 0.5)));
    return (split_vector){coefficients, lw_where(s, in_span, lw_int(s, 0), lengths[1]),
                          lw_where(s, in_span, lw_int(s, 0), lw_divide(s, x, lengths[1]))};
}

/* The branches of next_direction, on (direction, basis, seed). */

static array_list keep_direction(lw_scope *s, array_list inputs, void *context) {
    (void)context;
    return list_copy(s, list_head(inputs, 1));
}

static array_list draw_direction(lw_scope *s, array_list inputs, void *context) {
    (void)context;
    lw_array *x = random_like(s, inputs.items[0], inputs.items[2]);
    return list_copy(s, LIST_OF(orthogonalize(s, inputs.items[1], x).direction));
}

/* If the basis spans an invariant subspace, the search goes on in a random direction outside it. */
static lw_array *next_direction(lw_scope *s, lw_array *basis, split_vector x, lw_array *seed) {
    return first_of(call_cond(s, lw_equal(s, x.length, lw_int(s, 0)), (routine){draw_direction},
                              (routine){keep_direction}, LIST_OF(x.direction, basis, seed)));
}

static lw_array *is_index(lw_scope *s, lw_dim count, lw_array *index) {
    return lw_equal(s, iota(s, count), index);
}

static lw_array *unit_or_zero(lw_scope *s, lw_array *x) {
    lw_array *length = length_of(s, x);
    return lw_divide(s, x, lw_where(s, lw_equal(s, length, lw_int(s, 0)), lw_int(s, 1), length));
}

krylov krylov_begin(lw_scope *s, lw_array *start, double noise, lw_dim m) {
    lw_array *zero = lw_astype(s, lw_int(s, 0), LW_INT64);
    size_t mark = lw_scope_mark(s);
    lw_array *random =
        lw_multiply(s, unit_or_zero(s, random_like(s, start, zero)), lw_float(s, noise));
    lw_array *first = unit_or_zero(s, lw_add(s, unit_or_zero(s, start), random));
    lw_scope_rewind(s, mark, &first, 1);
    return (krylov){cleared(s, is_index(s, m + 1, zero), 1, first),
                    lw_zeros(s, start->dtype, 2, (lw_dim[]){m + 1, m}), zero};
}

typedef struct {
    routine matvec;
    lw_array *seed;
} extension;

/* (j, basis, h) -> (basis, h) */
static array_list arnoldi_step(lw_scope *s, array_list state, void *context) {
    const extension *e = context;
    lw_array *j = state.items[0], *basis = state.items[1], *h = state.items[2];
    lw_dim m = h->shape[1];
    lw_array *image = first_of(routine_run(s, e->matvec, LIST_OF(lw_take(s, basis, j, 0))));
    split_vector x = orthogonalize(s, basis, image);
    lw_array *next = lw_add(s, j, lw_int(s, 1)), *is_next = is_index(s, m + 1, next);
    lw_array *seed = lw_add(s, lw_multiply(s, e->seed, lw_int(s, m)), next);
    basis = lw_where(s, as_column(s, is_next), next_direction(s, basis, x, seed), basis);
    lw_array *column = as_column(s, lw_where(s, is_next, x.length, x.coefficients));
    return list_copy(s, LIST_OF(basis, lw_where(s, is_index(s, m, j), column, h)));
}

krylov krylov_extend(lw_scope *s, krylov k, routine matvec, lw_array *seed) {
    if (!scope_ok(s)) return (krylov){poison, poison, poison};
    lw_array *m = size_value(s, k.h->shape[1], LW_INT64);
    array_list state = call_fori_loop(
        s, k.length, m, (routine){arnoldi_step, &(extension){matvec, seed}}, LIST_OF(k.basis, k.h));
    return (krylov){first_of(state), first_of(list_tail(state, 1)), m};
}

/* The last vector of the basis, which the others' images still need, moves up behind them. */
krylov krylov_restrict(lw_scope *s, krylov k, lw_array *q, lw_array *length) {
    if (!scope_ok(s)) return (krylov){poison, poison, poison};
    lw_dim m = q->shape[0];
    lw_array *change = lw_pad(s, q, 2, (lw_dim[]){0, 0}, (lw_dim[]){1, 1}, LW_PAD_CONSTANT, NULL);
    lw_array *is_last = as_column(s, is_index(s, m + 1, lw_int(s, m)));
    change =
        lw_where(s, lw_logical_and(s, is_last, is_index(s, m + 1, length)), lw_int(s, 1), change);
    return (krylov){full_matmul(s, lw_matrix_transpose(s, change), k.basis),
                    full_matmul(s, adjoint(s, change), full_matmul(s, k.h, q)), length};
}
