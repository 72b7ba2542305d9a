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

void decomposition_lower(lw_scope *s, const call *c, region *r);

/* The fields of a member's descriptor. */
#define DECOMPOSITION(text, kernel, factor_count, shape_rule)                                      \
    .name = (text), .operand_count = 1, .result_count = 1 + (factor_count),                        \
    .attributes = {sizeof(decomposition_attributes), decomposition_fields},                        \
    .variant = &(const lane_kernel_id){kernel}, .core_rank = 2, .shape = (shape_rule),             \
    .lower = decomposition_lower

/* These begin a shape rule: they check the operand and the attributes, and declare the status. */
bool decomposition_begin(lw_scope *s, call *c);
bool decomposition_begin_square(lw_scope *s, call *c, lw_dim *n);

/* Applies a member as a user asked for it. The status goes to the options, or else to a warning. */
void decompose(lw_scope *s, const primitive *p, lw_array *a, bool full_matrices,
               const lw_linalg_options *options, lw_array **factors);

#endif
