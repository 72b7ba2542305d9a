#include "ops/elimination.h"

#include <inttypes.h>

#include "kernels/linalg/system_variants.h"

/* Kernels keep the number of a row as a real number. */
enum { MOST_SINGLE_PRECISION_ROWS = 1 << 24 };

static lane_problem pivoted_problem(lw_scope *s, const call *c, const slot *matrix, int variant) {
    if (dtype_real_part(matrix->dtype) == LW_FLOAT32 &&
        matrix->shape[0] > MOST_SINGLE_PRECISION_ROWS)
        scope_fail(s, LW_ERROR_VALUE, "%s: %" PRId64 " rows need double precision",
                   c->primitive->name, matrix->shape[0]);
    lane_problem problem = lane_problem_for(s, c, matrix);
    problem.variant = variant;
    return problem;
}

void elimination_lower(lw_scope *s, const call *c, region *r) {
    const kernel_variant *member = c->primitive->variant;
    region_lanes(s, r, member->kernel, pivoted_problem(s, c, r->inputs[0], member->variant), 1,
                 r->inputs, r->output_count, r->outputs);
}

void square_result_shape(lw_scope *s, call *c) {
    lw_dim n;
    if (decomposition_begin_square(s, c, &n))
        declare_result(s, c, 1, c->operands[0]->dtype, 2, (lw_dim[]){n, n});
}

/* Exchanging rows. Unlike a gather, it stays in lanes. A pivot that is out of range does nothing.
 */

typedef struct {
    int64_t undo;
} exchange_attributes;

static bool undoes(const call *c) { return ((const exchange_attributes *)c->attributes)->undo; }

static int exchange_core_rank(const void *attributes, int operand) {
    (void)attributes;
    return operand == 0 ? 2 : 1;
}

static void exchange_shape(lw_scope *s, call *c) {
    lw_dtype dtype = c->operands[0]->dtype;
    if (!dtype_is(dtype, KINDS_INEXACT) || dtype_computed(dtype) != dtype ||
        c->operands[1]->dtype != LW_INT32)
        scope_fail(s, LW_ERROR_TYPE, "exchange_rows: takes floating-point rows and int32 pivots");
    if (!require(s, "exchange_rows", core_shape(c, 1)[0], DIM_AT_MOST, core_shape(c, 0)[0]))
        scope_fail(s, LW_ERROR_VALUE, "exchange_rows: there are more pivots than rows");
    declare_result(s, c, 0, dtype, 2, core_shape(c, 0));
}

static void exchange_lower(lw_scope *s, const call *c, region *r) {
    lane_problem problem = pivoted_problem(
        s, c, r->inputs[0], undoes(c) ? SUBSTITUTE_UNDO_EXCHANGE : SUBSTITUTE_EXCHANGE);
    problem.depth = (int)r->inputs[1]->rows;
    region_lanes(s, r, LANE_SUBSTITUTE, problem, 2, r->inputs, 1, r->outputs);
}

static void exchange_jvp(lw_scope *s, const call *c, lw_array *const *tangents,
                         lw_array **result_tangents) {
    result_tangents[0] = exchange_rows(s, tangents[0], c->operands[1], undoes(c));
}

static void exchange_transpose(lw_scope *s, const call *c, lw_array *const *result_cotangents,
                               lw_array **cotangents) {
    cotangents[0] = exchange_rows(s, result_cotangents[0], c->operands[1], !undoes(c));
}

const primitive exchange_rows_primitive = {
    .name = "exchange_rows",
    .operand_count = 2,
    .result_count = 1,
    .attributes = SCHEMA(exchange_attributes, FIELD(exchange_attributes, undo, FIELD_INTEGER)),
    .core_rank_of = exchange_core_rank,
    .shape = exchange_shape,
    .lower = exchange_lower,
    .jvp = exchange_jvp,
    .transpose = exchange_transpose,
};

lw_array *exchange_rows(lw_scope *s, lw_array *b, lw_array *pivots, bool undo) {
    return apply(s, &exchange_rows_primitive, &(exchange_attributes){undo},
                 (lw_array *[]){b, pivots});
}
