#include "linalg/triangular_form.h"

#include "control/control.h"
#include "ops/complex.h"
#include "ops/containment.h"
#include "ops/diagonal.h"
#include "ops/perturbation.h"

static lw_array *main_diagonal(lw_scope *s, lw_array *x) {
    return scope_ok(s) ? diagonal_of(s, x, 0, x->rank - 2, x->rank - 1) : poison;
}

/* x[i][i + 1], and then a zero. */
static lw_array *superdiagonal(lw_scope *s, lw_array *x) {
    return main_diagonal(s, successors(s, lw_triu(s, x, 1)));
}

lw_array *eigenvalues_of(lw_scope *s, triangular_form form) { return main_diagonal(s, form.t); }

/* Rotations of disjoint pairs of neighbouring columns: the rows of what each column keeps of
 * itself, and takes from the next one and from the one before. */
typedef struct {
    lw_array *own, *next, *previous;
} rotations;

static lw_array *rotate_columns(lw_scope *s, lw_array *x, rotations g) {
    size_t mark = lw_scope_mark(s);
    lw_array *taken = keep_only(s, mark, lw_multiply(s, successors(s, x), g.next));
    taken = keep_only(s, mark, lw_add(s, taken, lw_multiply(s, predecessors(s, x), g.previous)));
    return keep_only(s, mark, lw_add(s, lw_multiply(s, x, g.own), taken));
}

/* Where `active`, (x[i], y[i]) is an eigenvector of the 2 x 2 block at row i, or is zero if any
 * vector would be. Rotating it into first place makes the block triangular. `values` is the new
 * diagonal, which is known exactly. */
static triangular_form rotate_blocks(lw_scope *s, triangular_form form, lw_array *active,
                                     lw_array *x, lw_array *y, lw_array *values) {
    lw_array *length = lw_hypot(s, lw_abs(s, x), lw_abs(s, y));
    active = lw_logical_and(s, active, lw_greater(s, length, lw_int(s, 0)));
    x = cleared(s, active, 0, lw_divide(s, x, length));
    y = cleared(s, active, 0, lw_divide(s, y, length));
    lw_array *own = lw_where(s, lw_logical_or(s, active, predecessors(s, active)),
                             lw_add(s, x, lw_conj(s, predecessors(s, x))), lw_int(s, 1));
    rotations g = {as_row(s, own), as_row(s, y),
                   as_row(s, lw_negative(s, lw_conj(s, predecessors(s, y))))};
    size_t mark = lw_scope_mark(s);
    lw_array *t = keep_only(s, mark, adjoint(s, rotate_columns(s, form.t, g)));
    t = keep_only(s, mark, adjoint(s, rotate_columns(s, t, g)));
    if (!scope_ok(s)) return (triangular_form){poison, poison};
    lw_dim n = t->shape[t->rank - 1];
    t = lw_where(s, lw_eye(s, LW_BOOL, n, n, 0), as_row(s, values), lw_triu(s, t, 1));
    t = keep_only(s, mark, t);
    return (triangular_form){t, rotate_columns(s, form.z, g)};
}

/* A block [a, b; c, a] of the real form has the eigenvalue a + i w, with w = sqrt(-b c), and the
 * eigenvector (i w, c). */
triangular_form triangular_form_of(lw_scope *s, lw_array *a, const lw_linalg_options *options) {
    lw_similarity schur = lw_schur(s, a, false, options);
    triangular_form form = {schur.form, schur.basis};
    if (dtype_is(a->dtype, KIND_COMPLEX)) return form;
    lw_array *b = superdiagonal(s, form.t), *c = superdiagonal(s, lw_matrix_transpose(s, form.t));
    lw_array *w = lw_multiply(s, lw_sqrt(s, lw_abs(s, b)), lw_sqrt(s, lw_abs(s, c)));
    lw_array *values =
        make_complex(s, eigenvalues_of(s, form), lw_subtract(s, w, predecessors(s, w)));
    return rotate_blocks(s, form, lw_not_equal(s, c, lw_int(s, 0)),
                         make_complex(s, zeros_view(s, w), w), c, values);
}

/* The state of the reordering loop. */
enum { STATE_T, STATE_Z, STATE_MARKS };

/* The places that are not marked, and have a marked one next. No two of them are neighbours. */
static lw_array *in_the_way(lw_scope *s, lw_array *marks) {
    lw_array *before_marked = lw_logical_and(s, lw_logical_not(s, marks), successors(s, marks));
    lw_array *has_next = lw_greater(s, successors(s, iota(s, marks->shape[0])), lw_int(s, 0));
    return lw_logical_and(s, before_marked, has_next);
}

static array_list is_out_of_order(lw_scope *s, array_list state, void *context) {
    (void)context;
    lw_array *any = lw_any(s, in_the_way(s, state.items[STATE_MARKS]), LW_ALL_AXES, NULL, false);
    return list_copy(s, LIST_OF(any));
}

static lw_array *exchanged(lw_scope *s, lw_array *active, lw_array *x) {
    return lw_where(s, active, successors(s, x),
                    lw_where(s, predecessors(s, active), predecessors(s, x), x));
}

/* In [a, b; 0, d], the eigenvector of d is (b, d - a). */
static array_list exchange_neighbours(lw_scope *s, array_list state, void *context) {
    (void)context;
    triangular_form form = {state.items[STATE_T], state.items[STATE_Z]};
    lw_array *marks = state.items[STATE_MARKS], *active = in_the_way(s, marks);
    lw_array *values = eigenvalues_of(s, form);
    form =
        rotate_blocks(s, form, active, superdiagonal(s, form.t),
                      lw_subtract(s, successors(s, values), values), exchanged(s, active, values));
    return list_copy(s, LIST_OF(form.t, form.z, exchanged(s, active, marks)));
}

triangular_form bring_to_front(lw_scope *s, triangular_form form, lw_array *marks) {
    array_list state =
        call_while_loop(s, (routine){is_out_of_order}, (routine){exchange_neighbours},
                        LIST_OF(form.t, form.z, marks));
    return (triangular_form){first_of(state), first_of(list_tail(state, STATE_Z))};
}
