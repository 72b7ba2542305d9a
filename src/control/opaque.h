/* The family of primitives that hold a user's function which is not traced. So their attributes
 * spell out what a graph would tell: the ranks of the operands' cores, and the types of the
 * results' cores. */
#ifndef LANEWISE_CONTROL_OPAQUE_H
#define LANEWISE_CONTROL_OPAQUE_H

#include "control/body.h"

typedef struct {
    lw_function *function;
    dim_list core_ranks;
    dim_list result_dtypes, result_ranks, result_sizes; /* the sizes of one result after another */
    int64_t option;                                     /* the member's own */
} opaque_attributes;

extern const field opaque_fields[];

int opaque_result_count(const void *attributes);
int opaque_core_rank(const void *attributes, int operand);
void opaque_shape(lw_scope *s, call *c);

/* The fields of a member's descriptor. */
#define OPAQUE(text)                                                                               \
    .name = (text), .operand_count = ANY_COUNT, .result_count = ANY_COUNT,                         \
    .result_count_of = opaque_result_count,                                                        \
    .attributes = {sizeof(opaque_attributes), opaque_fields}, .core_rank_of = opaque_core_rank,    \
    .shape = opaque_shape

/* Applies a member to operands that have no batch axes. `results` gives only dtypes and shapes. */
array_list apply_opaque(lw_scope *s, const primitive *p, lw_function *f, int64_t option,
                        array_list operands, array_list results);

#endif
