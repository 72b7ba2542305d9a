/* The decompositions that are one variant of a kernel built on the LU factorisation. */
#ifndef LANEWISE_OPS_ELIMINATION_H
#define LANEWISE_OPS_ELIMINATION_H

#include "lanewise/linear_systems.h"
#include "ops/decomposition.h"

typedef struct {
    lane_kernel_id kernel;
    int variant;
} kernel_variant;

void elimination_lower(lw_scope *s, const call *c, region *r);

/* The fields of a member's descriptor. */
#define ELIMINATION(text, kernel, which, factor_count, shape_rule, jvp_rule)                       \
    .name = (text), .operand_count = 1, .result_count = 1 + (factor_count),                        \
    .attributes = {sizeof(decomposition_attributes), decomposition_fields},                        \
    .variant = &(const kernel_variant){kernel, which}, .core_rank = 2, .shape = (shape_rule),      \
    .lower = elimination_lower, .jvp = (jvp_rule)

/* The shape rule of a member that takes a square matrix to another. */
void square_result_shape(lw_scope *s, call *c);

/* Options that keep a failure from being reported, for as long as the enclosing block. */
#define STATUS_INTO(place)                                                                         \
    (&(lw_linalg_options){.size = sizeof(lw_linalg_options), .status = place})

/* lw_lu_factor, where NaN factors are enough to tell of a failure. */
lw_lu_factors factor_quietly(lw_scope *s, lw_array *a);
/* P b for the exchanges that the pivots list, or with `undo`, P^T b. */
lw_array *exchange_rows(lw_scope *s, lw_array *b, lw_array *pivots, bool undo);

#endif
