/* V f(w) V^H, for a function f of the user's. No derivative of the eigenvectors can serve where
 * eigenvalues meet, so this is a primitive, with a rule of its own.
 *
 * Its body is f on one scalar. The operands are the body's inputs, with the matrix in the place of
 * that scalar: the predicate, the matrix, and what f closed over. The results are a status and the
 * matrix. */
#include "control/body.h"
#include "lanewise/derivatives.h"
#include "lanewise/matrix_functions.h"
#include "linalg/derivative_limit.h"
#include "linalg/divided_differences.h"
#include "linalg/failure.h"
#include "linalg/system.h"
#include "ops/containment.h"
#include "ops/decomposition.h"
#include "ops/perturbation.h"
#include "ops/status.h"

enum { MATRIX = 1 };

typedef struct {
    graph *body;
    int64_t max_sweeps;
    double tolerance;
} hermitian_attributes;

static graph *body_of(const void *attributes) {
    return ((const hermitian_attributes *)attributes)->body;
}

static int hermitian_core_rank(const void *attributes, int operand) {
    return operand == MATRIX ? 2 : body_of(attributes)->inputs[operand]->rank;
}

static void hermitian_shape(lw_scope *s, call *c) {
    const lw_array *a = c->operands[MATRIX];
    const lw_dim *core = core_shape(c, MATRIX);
    if (!square_check(s, c->primitive->name, a)) return;
    declare_result(s, c, 0, LW_INT32, 0, NULL);
    declare_result(s, c, 1, dtype_promote(a->dtype, body_of(c->attributes)->outputs[0]->dtype), 2,
                   core);
}

/* f on each element of a batch of matrices, as the context of a routine. */
typedef struct {
    routine body;
    array_list operands, cores;
} elementwise_body;

static array_list run_elementwise(lw_scope *s, array_list inputs, void *context) {
    const elementwise_body *f = context;
    array_list operands = list_copy(s, f->operands), cores = list_copy(s, f->cores);
    if (!scope_ok(s)) return empty_list;
    for (int i = 0; i < operands.count; i++) {
        int batch_rank = operands.items[i]->rank - cores.items[i]->rank;
        if (i != MATRIX && batch_rank > 0)
            operands.items[i] = insert_axes(s, operands.items[i], batch_rank, 2);
    }
    operands.items[MATRIX] = inputs.items[0];
    cores.items[MATRIX] = array_new(s, inputs.items[0]->dtype, 0, NULL);
    return over_batch(s, f->body, operands, cores);
}

static lw_array *row_of_values(lw_scope *s, elementwise_body *f, lw_array *points) {
    return first_of(routine_run(s, (routine){run_elementwise, f}, LIST_OF(as_row(s, points))));
}

static lw_eig_result decomposed(lw_scope *s, const call *c, lw_array *a, lw_array **status) {
    const hermitian_attributes *given = c->attributes;
    return lw_eigh(s, a,
                   &(lw_linalg_options){.size = sizeof(lw_linalg_options),
                                        .status = status,
                                        .tolerance = given->tolerance,
                                        .max_sweeps = (int)given->max_sweeps});
}

/* f never sees the NaN of a matrix that failed. */
static lw_array *points_where(lw_scope *s, lw_array *sound, lw_array *eigenvalues) {
    return lw_where(s, as_column(s, sound), eigenvalues, lw_int(s, 1));
}

static void hermitian_perform(lw_scope *s, const call *c) {
    lw_array *status = poison;
    lw_eig_result e = decomposed(s, c, c->operands[MATRIX], &status);
    lw_array *solved = has_results(s, status), *v = e.eigenvectors;
    elementwise_body f = {routine_of_graph(body_of(c->attributes)), operands_of(c), cores_of(s, c)};
    lw_array *values = row_of_values(s, &f, points_where(s, solved, e.eigenvalues));
    lw_array *finite = all_finite(s, values);
    lw_array *spoilt = lw_logical_and(s, solved, lw_logical_not(s, finite));
    c->results[0] = lw_where(s, spoilt, lw_int(s, LW_LINALG_NOT_FINITE), status);
    c->results[1] = sealed(s, lw_logical_and(s, solved, finite), 2,
                           full_matmul(s, lw_multiply(s, v, values), adjoint(s, v)));
}

static bool hermitian_can_inline(const call *c) {
    return !dim_is_symbolic(core_shape(c, MATRIX)[0]);
}

/* The rule holds the eigenvectors of the present matrix fixed, and expands f(W + M) in their basis.
 * M is zero, but it moves with the matrix, so that a derivative of the rule is right too. */
typedef struct {
    elementwise_body f;
    lw_array *points;
    lw_array *m; /* NULL if nothing can differentiate it */
} expansion;

/* f(W + M) to first order, as a function of the operands. */
static array_list expand(lw_scope *s, array_list operands, void *context) {
    expansion e = *(const expansion *)context;
    e.f.operands = operands;
    lw_dim n = e.points->shape[e.points->rank - 1];
    lw_array *x =
        lw_where(s, lw_eye(s, LW_BOOL, n, n, 0), row_of_values(s, &e.f, e.points), lw_int(s, 0));
    if (e.m) {
        differences d = first_differences(s, (routine){run_elementwise, &e.f}, e.points);
        x = lw_add(s, x, multiply_nonzero(s, e.m, d.first));
    }
    return list_copy(s, LIST_OF(x));
}

static lw_array *change_by_closure(lw_scope *s, expansion *e, array_list tangents) {
    bool varies = false;
    tangents = list_copy(s, tangents);
    if (!scope_ok(s)) return poison;
    tangents.items[MATRIX] = NULL;
    for (int i = 0; i < tangents.count; i++) varies |= tangents.items[i] != NULL;
    if (!varies) return NULL;
    dual_list x = jvp_call(s, "hermitian_function", (routine){expand, e},
                           (dual_list){e->f.operands, tangents});
    return first_of(x.tangents);
}

static lw_array *change_by_matrix(lw_scope *s, expansion *e, lw_array *dm) {
    differences d = first_differences(s, (routine){run_elementwise, &e->f}, e->points);
    lw_array *change = multiply_nonzero(s, dm, d.first);
    return e->m ? lw_add(s, change, second_order_change(s, d, e->m, dm)) : change;
}

static void hermitian_jvp(lw_scope *s, const call *c, lw_array *const *t, lw_array **out) {
    lw_array *a = c->operands[MATRIX], *present = lw_stop_gradient(s, a), *ignored;
    lw_array *sound = has_results(s, c->results[0]);
    lw_eig_result pairs = decomposed(s, c, present, &ignored);
    lw_array *v = cleared(s, sound, 2, pairs.eigenvectors);
    expansion e = {{repeat_of_graph(body_of(c->attributes)), operands_of(c), cores_of(s, c)},
                   points_where(s, sound, pairs.eigenvalues)};
    if (a->value) {
        a = limit_derivatives(s, a, 1,
                              "hermitian_function has derivatives by its matrix up to the "
                              "second; expm, logm and sqrtm have them of any order");
        e.m = in_basis(s, hermitian_part(s, cleared(s, sound, 2, lw_subtract(s, a, present))), v);
    }
    if (!scope_ok(s)) return;

    lw_array *change = change_by_closure(s, &e, list_view(c->operand_count, t));
    if (t[MATRIX]) {
        lw_array *dm = in_basis(s, hermitian_part(s, tainted(s, sound, 2, t[MATRIX])), v);
        change = add_tangents(s, change, change_by_matrix(s, &e, dm));
    }
    if (!change) return;
    change = tainted(s, sound, 2, change);
    out[1] = tainted(s, sound, 2, full_matmul(s, v, full_matmul(s, change, adjoint(s, v))));
}

const primitive hermitian_function_primitive = {
    .name = "hermitian_function",
    .operand_count = ANY_COUNT,
    .result_count = 2,
    .attributes =
        SCHEMA(hermitian_attributes, FIELD(hermitian_attributes, max_sweeps, FIELD_INTEGER),
               FIELD(hermitian_attributes, tolerance, FIELD_REAL),
               FIELD(hermitian_attributes, body, FIELD_GRAPH)),
    .core_rank_of = hermitian_core_rank,
    .shape = hermitian_shape,
    .flags = PERFORMS_ANYWHERE,
    .perform = hermitian_perform,
    .can_inline = hermitian_can_inline,
    .jvp = hermitian_jvp,
};

/* The result keeps the precision of the matrix. */
static array_list run_scalar_function(lw_scope *s, array_list inputs, void *f) {
    lw_array *x = inputs.items[MATRIX], *y = first_of(routine_run(s, routine_of(f), LIST_OF(x)));
    if (scope_ok(s) && y->rank != 0)
        scope_fail(
            s, LW_ERROR_VALUE,
            "hermitian_function: f must take one eigenvalue to one number, but its result has "
            "shape %s; for a batch of functions, use vmap",
            array_shape_phrase(y).chars);
    lw_dtype dtype = dtype_is(y->dtype, KIND_COMPLEX) ? dtype_complex(x->dtype) : x->dtype;
    return list_copy(s, LIST_OF(lw_astype(s, y, dtype)));
}

lw_array *lw_hermitian_function(lw_scope *s, lw_array *a, lw_function *f,
                                const lw_linalg_options *options) {
    const char *name = hermitian_function_primitive.name;
    lw_linalg_options given = divert_status(s, name, options, NULL);
    function_check_counts(s, name, "f", f, 1, 1);
    if (given.triangle != LW_HERMITIAN_PART)
        scope_fail(s, LW_ERROR_VALUE, "%s: reads the Hermitian part, and not one triangle", name);
    a = square_check(s, name, a) ? in_working_dtype(s, name, a) : poison;

    lw_array *predicate = effect_predicate(),
             *point = array_new(s, dtype_real_part(a->dtype), 0, NULL);
    graph *body = trace_body(s, name, (routine){run_scalar_function, f}, LIST_OF(predicate, point));
    array_list operands = list_join(s, LIST_OF(predicate, a), close_bodies(s, 1, &body));
    hermitian_attributes attributes = {body, given.max_sweeps, given.tolerance};
    array_list results = apply_to_list(s, &hermitian_function_primitive, &attributes, operands);
    deliver_status(s, name, options, first_of(results));
    return scope_ok(s) ? results.items[1] : poison;
}
