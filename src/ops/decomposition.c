#include "ops/decomposition.h"

#include <inttypes.h>

#include "base/options.h"
#include "ops/status.h"

enum { MOST_RESULTS = 4 };

_Static_assert((int)STATUS_NOT_FINITE == LW_LINALG_NOT_FINITE &&
                   (int)STATUS_NO_CONVERGENCE == LW_LINALG_NO_CONVERGENCE &&
                   (int)STATUS_SINGULAR == LW_LINALG_SINGULAR &&
                   (int)STATUS_NOT_HERMITIAN == LW_LINALG_NOT_HERMITIAN &&
                   (int)TRIANGLE_LOWER == LW_LOWER_TRIANGLE &&
                   (int)TRIANGLE_UPPER == LW_UPPER_TRIANGLE,
               "the kernels' constants mirror the public ones");

const field decomposition_fields[] = {FIELD(decomposition_attributes, triangle, FIELD_INTEGER),
                                      FIELD(decomposition_attributes, full_matrices, FIELD_INTEGER),
                                      FIELD(decomposition_attributes, balance, FIELD_INTEGER),
                                      FIELD(decomposition_attributes, max_sweeps, FIELD_INTEGER),
                                      FIELD(decomposition_attributes, tolerance, FIELD_REAL),
                                      {0}};

static void require_lane_dtype(lw_scope *s, const call *c) {
    lw_dtype dtype = c->operands[0]->dtype;
    if (!dtype_is(dtype, KINDS_INEXACT) || dtype_computed(dtype) != dtype)
        scope_fail(s, LW_ERROR_TYPE, "%s: cannot work in %s", c->primitive->name,
                   lw_dtype_name(dtype));
}

bool decomposition_begin(lw_scope *s, call *c) {
    const decomposition_attributes *given = c->attributes;
    const char *name = c->primitive->name;
    require_lane_dtype(s, c);
    if (!(given->tolerance >= 0 && given->tolerance < 1))
        scope_fail(s, LW_ERROR_VALUE, "%s: the tolerance must be at least 0 and below 1, not %g",
                   name, given->tolerance);
    if (given->max_sweeps < 0 || given->max_sweeps > INT32_MAX)
        scope_fail(s, LW_ERROR_VALUE, "%s: max_sweeps cannot be %" PRId64, name, given->max_sweeps);
    if (given->triangle < LW_HERMITIAN_PART || given->triangle > LW_UPPER_TRIANGLE)
        scope_fail(s, LW_ERROR_VALUE, "%s: %" PRId64 " is not an lw_triangle", name,
                   given->triangle);
    declare_result(s, c, 0, LW_INT32, 0, NULL);
    return scope_ok(s);
}

bool decomposition_begin_square(lw_scope *s, call *c, lw_dim *n) {
    const lw_dim *matrix = core_shape(c, 0);
    *n = dim_is_symbolic(matrix[0]) ? matrix[1] : matrix[0];
    if (!require(s, c->primitive->name, matrix[0], DIM_EQUAL, matrix[1]))
        scope_fail(s, LW_ERROR_VALUE, "%s: the last two axes must be square, but the shape is %s",
                   c->primitive->name, array_shape_phrase(c->operands[0]).chars);
    return decomposition_begin(s, c);
}

void similarity_shape(lw_scope *s, call *c) {
    lw_dim n;
    if (!decomposition_begin_square(s, c, &n)) return;
    for (int i = 1; i < c->primitive->result_count; i++)
        declare_result(s, c, i, c->operands[0]->dtype, 2, (lw_dim[]){n, n});
}

bool require_square_operands(lw_scope *s, const call *c, dtype_kinds kinds) {
    const char *name = c->primitive->name;
    if (!require_dtypes(s, c, 0, kinds)) return false;
    require_lane_dtype(s, c);
    for (int i = 0; i < c->operand_count; i++)
        for (int axis = 0; axis < core_rank_of(c->primitive, c->attributes, i); axis++)
            if (!require(s, name, core_shape(c, i)[axis], DIM_EQUAL, core_shape(c, 0)[0]))
                scope_fail(s, LW_ERROR_VALUE, "%s: shapes %s and %s are not square and alike", name,
                           array_shape_phrase(c->operands[0]).chars,
                           array_shape_phrase(c->operands[i]).chars);
    return scope_ok(s);
}

lane_problem lane_problem_for(lw_scope *s, const call *c, const slot *matrix) {
    if (matrix->shape[0] > INT32_MAX || matrix->shape[1] > INT32_MAX)
        scope_fail(s, LW_ERROR_VALUE, "%s: a matrix of shape %s is too large", c->primitive->name,
                   shape_phrase(2, matrix->shape).chars);
    return (lane_problem){.m = (int)matrix->shape[0], .n = (int)matrix->shape[1]};
}

void decomposition_lower(lw_scope *s, const call *c, region *r) {
    const decomposition_attributes *given = c->attributes;
    lane_problem problem = lane_problem_for(s, c, r->inputs[0]);
    problem.with_vectors = r->output_count > 2;
    problem.triangle = (int)given->triangle;
    problem.full_matrices = given->full_matrices != 0;
    problem.balance = given->balance != 0;
    problem.max_sweeps = (int)given->max_sweeps;
    problem.tolerance = (float)given->tolerance;
    region_lanes(s, r, *(const lane_kernel_id *)c->primitive->variant, problem, 1, r->inputs,
                 r->output_count, r->outputs);
}

lw_array *has_results(lw_scope *s, lw_array *status) {
    return lw_logical_or(s, lw_equal(s, status, lw_int(s, LW_LINALG_OK)),
                         lw_equal(s, status, lw_int(s, LW_LINALG_NOT_HERMITIAN)));
}

lw_array *decomposition_factors(lw_scope *s, const call *c, const primitive *full,
                                lw_array **factors) {
    lw_array *results[MOST_RESULTS];
    apply_into(s, full, c->attributes, 1, c->operands, results);
    for (int i = 0; i < c->primitive->result_count; i++) c->results[i] = results[i];
    for (int i = 1; i < full->result_count; i++) factors[i - 1] = results[i];
    return has_results(s, results[0]);
}

void decompose(lw_scope *s, const primitive *p, lw_array *a, bool full_matrices,
               const lw_linalg_options *options, lw_array **factors) {
    lw_linalg_options given;
    options_read(s, p->name, options, &given, sizeof given);
    if (array_check(s, p->name, a))
        a = promote(s, p->name, a, dtype_computed(dtype_inexact(a->dtype)));
    decomposition_attributes attributes = {given.triangle, full_matrices, !given.skip_balancing,
                                           given.max_sweeps, given.tolerance};
    lw_array *results[MOST_RESULTS];
    apply_into(s, p, &attributes, 1, &a, results);
    if (given.status)
        *given.status = results[0];
    else
        report_status(s, p->name, results[0]);
    for (int i = 1; i < p->result_count; i++) factors[i - 1] = scope_ok(s) ? results[i] : poison;
}
