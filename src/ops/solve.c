/* General and triangular systems. The two primitives differ only in what they read of the matrix,
 * and so share their rules. */
#include "ops/solve.h"

#include "graph/graph.h"
#include "kernels/linalg/system_variants.h"
#include "ops/containment.h"
#include "ops/decomposition.h"
#include "ops/diagonal.h"
#include "ops/elimination.h"
#include "ops/perturbation.h"

/* From this size on, a matrix is too large to be repeated in every lane. */
enum { LARGE_SHARED_SIZE = 64 };

extern const primitive solve_primitive, solve_triangular_primitive;

/* NULL for a general system. */
static const triangular_form *form_of(const primitive *p, const void *attributes) {
    return p == &solve_triangular_primitive ? attributes : NULL;
}

static solution apply_solver(lw_scope *s, const triangular_form *form, lw_array *a, lw_array *b) {
    lw_array *results[2];
    apply_into(s, form ? &solve_triangular_primitive : &solve_primitive, form, 2,
               (lw_array *[]){a, b}, results);
    return (solution){results[0], results[1]};
}

/* Whether several right-hand sides may meet the same matrix. */
static bool is_shared(const lw_array *a, const lw_array *b) {
    for (int i = 3; i <= b->rank; i++)
        if (b->shape[b->rank - i] != 1 && (i > a->rank || a->shape[a->rank - i] == 1)) return true;
    return false;
}

/* One system for one matrix, with the columns of all its right-hand sides. */
static solution solve_side_by_side(lw_scope *s, const triangular_form *form, lw_array *a,
                                   lw_array *b) {
    lw_array *rows_first = move_axis(s, b, b->rank - 2, 0);
    if (!scope_ok(s)) return (solution){poison, poison};
    lw_dim flat[] = {rows_first->shape[0], shape_size(s, b->rank - 1, rows_first->shape + 1)};
    solution all = apply_solver(s, form, a, lw_reshape(s, rows_first, 2, flat));
    return (solution){
        lw_broadcast_to(s, all.status, b->rank - 2, b->shape),
        move_axis(s, lw_reshape(s, all.x, b->rank, rows_first->shape), 0, b->rank - 2)};
}

/* In lane kernels, every path takes the same steps on each column, and so gives the same bits. */
static solution solve_any(lw_scope *s, const triangular_form *form, lw_array *a, lw_array *b) {
    if (!scope_ok(s) || a->rank < 2 || !is_shared(a, b)) return apply_solver(s, form, a, b);
    if (a->rank == 2 && dim_compare(s, LARGE_SHARED_SIZE, DIM_AT_MOST, a->shape[0]) == YES)
        return solve_side_by_side(s, form, a, b);
    if (form) return apply_solver(s, form, a, b);
    lw_lu_factors factors = factor_quietly(s, a);
    return solve_triangles(s, factors.lu, true, exchange_rows(s, b, factors.pivots, false));
}

static void solver_shape(lw_scope *s, call *c) {
    const char *name = c->primitive->name;
    const triangular_form *form = form_of(c->primitive, c->attributes);
    lw_dtype dtype = c->operands[0]->dtype;
    if (!require_dtypes(s, c, 0, KINDS_INEXACT)) return;
    if (dtype_computed(dtype) != dtype)
        scope_fail(s, LW_ERROR_TYPE, "%s: cannot work in %s", name, lw_dtype_name(dtype));
    if (form && form->triangle != LW_LOWER_TRIANGLE && form->triangle != LW_UPPER_TRIANGLE)
        scope_fail(s, LW_ERROR_VALUE, "%s: the triangle must be the lower or the upper one", name);
    const lw_dim *a = core_shape(c, 0), *b = core_shape(c, 1);
    if (!require(s, name, a[0], DIM_EQUAL, a[1]) || !require(s, name, a[0], DIM_EQUAL, b[0]))
        scope_fail(s, LW_ERROR_VALUE,
                   "%s: shapes %s and %s do not fit: the matrix must be square, with as many "
                   "rows as the right-hand side",
                   name, array_shape_phrase(c->operands[0]).chars,
                   array_shape_phrase(c->operands[1]).chars);
    declare_result(s, c, 0, LW_INT32, 0, NULL);
    declare_result(s, c, 1, dtype, 2, b);
}

static void solver_lower(lw_scope *s, const call *c, region *r) {
    const triangular_form *form = form_of(c->primitive, c->attributes);
    lane_problem problem = lane_problem_for(s, c, r->inputs[1]);
    problem.variant = SOLVE_SYSTEM;
    if (form) {
        problem.triangle = (int)form->triangle;
        problem.variant = form->unit_diagonal ? SUBSTITUTE_UNIT_TRIANGLE : SUBSTITUTE_TRIANGLE;
    }
    region_lanes(s, r, form ? LANE_SUBSTITUTE : LANE_SOLVE, problem, 2, r->inputs, 2, r->outputs);
}

/* Only under vmap does it come out that a matrix is shared. */
static void solver_batch(lw_scope *s, const node *n, lw_array **operands, lw_array **results) {
    for (int i = 0; i < 2; i++) {
        int rank = n->operands[i]->rank;
        if (operands[i]->rank > rank)
            operands[i] = insert_axes(s, operands[i], 1, n->results[1].rank - rank);
    }
    solution found = solve_any(s, form_of(n->primitive, n->attributes), operands[0], operands[1]);
    results[0] = found.status;
    results[1] = found.x;
}

static lw_array *part_read(lw_scope *s, const triangular_form *form, lw_array *a) {
    if (!form) return a;
    int64_t offset = form->unit_diagonal != 0;
    return form->triangle == LW_LOWER_TRIANGLE ? lw_tril(s, a, -offset) : lw_triu(s, a, offset);
}

/* dx = a^-1 (db - da x). A column of x that is not finite, for the sake of the matrix or of its own
 * right-hand side, goes round the solve. Ones stand in for it, so that da still shows there. */
static void solver_jvp(lw_scope *s, const call *c, lw_array *const *tangents,
                       lw_array **result_tangents) {
    const triangular_form *form = form_of(c->primitive, c->attributes);
    lw_array *x = c->results[1], *change = tangents[1];
    lw_array *sound = lw_all(s, lw_isfinite(s, x), 1, (int[]){-2}, true);
    if (tangents[0]) {
        lw_array *minus_x = lw_where(s, sound, lw_negative(s, x), lw_int(s, 1));
        change = add_tangents(s, change, full_matmul(s, part_read(s, form, tangents[0]), minus_x));
    }
    lw_array *dx = solve_any(s, form, c->operands[0], cleared(s, sound, 0, change)).x;
    result_tangents[1] = lw_where(s, sound, dx, tainted(s, sound, 0, change));
}

static void solver_transpose(lw_scope *s, const call *c, lw_array *const *result_cotangents,
                             lw_array **cotangents) {
    if (is_linear(c->operands[0])) fail_not_linear(s, c->primitive);
    const triangular_form *form = form_of(c->primitive, c->attributes);
    lw_array *a = adjoint(s, c->operands[0]), *g = result_cotangents[1];
    cotangents[1] =
        (form ? solve_triangle(s, a, transposed_form(*form), g) : solve_system(s, a, g)).x;
}

#define SOLVER(text)                                                                               \
    .name = (text), .operand_count = 2, .result_count = 2, .core_rank = 2, .shape = solver_shape,  \
    .lower = solver_lower, .batch = solver_batch, .jvp = solver_jvp, .transpose = solver_transpose

const primitive solve_primitive = {SOLVER("solve")};
const primitive solve_triangular_primitive = {
    SOLVER("solve_triangular"),
    .attributes = SCHEMA(triangular_form, FIELD(triangular_form, triangle, FIELD_INTEGER),
                         FIELD(triangular_form, unit_diagonal, FIELD_INTEGER))};

solution solve_system(lw_scope *s, lw_array *a, lw_array *b) { return solve_any(s, NULL, a, b); }

solution solve_triangle(lw_scope *s, lw_array *a, triangular_form form, lw_array *b) {
    return solve_any(s, &form, a, b);
}

lw_array *divide_by_triangle(lw_scope *s, lw_array *b, lw_array *a, triangular_form form) {
    solution flipped = solve_triangle(s, lw_matrix_transpose(s, a), transposed_form(form),
                                      lw_matrix_transpose(s, b));
    return lw_matrix_transpose(s, flipped.x);
}

solution solve_triangles(lw_scope *s, lw_array *a, bool unit_lower, lw_array *b) {
    solution first = solve_triangle(s, a, (triangular_form){LW_LOWER_TRIANGLE, unit_lower}, b);
    solution second =
        solve_triangle(s, a, (triangular_form){LW_UPPER_TRIANGLE, !unit_lower}, first.x);
    lw_array *first_failed = lw_not_equal(s, first.status, lw_int(s, LW_LINALG_OK));
    return (solution){lw_where(s, first_failed, first.status, second.status), second.x};
}

lw_array *or_identity(lw_scope *s, lw_array *sound, lw_array *a) {
    if (!scope_ok(s)) return poison;
    const lw_dim *matrix = a->shape + a->rank - 2;
    return lw_where(s, insert_axes(s, sound, sound->rank, 2), a,
                    lw_eye(s, a->dtype, matrix[0], matrix[1], 0));
}

lw_array *has_regular_diagonal(lw_scope *s, lw_array *a) {
    lw_array *sizes = lw_abs(s, diagonal_of(s, a, 0, -2, -1));
    return lw_all(s, lw_greater(s, sizes, lw_int(s, 0)), 1, (int[]){-1}, false);
}
