/* The family of primitives that are one lane kernel on one matrix. The first result is the status,
 * and the rest are the kernel's outputs in its own order. */
#ifndef LANEWISE_OPS_DECOMPOSITION_H
#define LANEWISE_OPS_DECOMPOSITION_H

#include "ops/ops.h"

typedef struct {
    int64_t triangle, full_matrices, balance, max_sweeps;
    double tolerance;
} decomposition_attributes;

extern const field decomposition_fields[];

/* A problem with the sizes of that matrix, which must fit in an int. */
lane_problem lane_problem_for(lw_scope *s, const call *c, const slot *matrix);
/* Whether each status is one whose results are not NaN. */
lw_array *has_results(lw_scope *s, lw_array *status);

void decomposition_lower(lw_scope *s, const call *c, region *r);

/* The fields of a member's descriptor. */
#define DECOMPOSITION(text, kernel, factor_count, shape_rule, jvp_rule)                            \
    .name = (text), .operand_count = 1, .result_count = 1 + (factor_count),                        \
    .attributes = {sizeof(decomposition_attributes), decomposition_fields},                        \
    .variant = &(const lane_kernel_id){kernel}, .core_rank = 2, .shape = (shape_rule),             \
    .lower = decomposition_lower, .jvp = (jvp_rule), .flags = JVP_GIVES_RESULTS

/* These begin a shape rule: they check the operand and the attributes, and declare the status. */
bool decomposition_begin(lw_scope *s, call *c);
bool decomposition_begin_square(lw_scope *s, call *c, lw_dim *n);

/* The shape rule of a member whose factors are like its operand. */
void similarity_shape(lw_scope *s, call *c);
/* For the helpers of derivative rules: whether the operands share one dtype that a lane kernel
 * works in, and one size along every core axis. */
bool require_square_operands(lw_scope *s, const call *c, dtype_kinds kinds);

/* Begins a derivative rule, which needs the vectors even if the call does not. Applies `full`, the
 * member that has them, and takes the call's results from it: the values have the same bits.
 * Returns has_results. */
lw_array *decomposition_factors(lw_scope *s, const call *c, const primitive *full,
                                lw_array **factors);

/* Applies a member as a user asked for it. The status goes to the options, or else to a warning. */
void decompose(lw_scope *s, const primitive *p, lw_array *a, bool full_matrices,
               const lw_linalg_options *options, lw_array **factors);

#endif
