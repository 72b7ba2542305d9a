#include "control/opaque.h"

const field opaque_fields[] = {FIELD(opaque_attributes, function, FIELD_FUNCTION),
                               FIELD(opaque_attributes, core_ranks, FIELD_DIMS),
                               FIELD(opaque_attributes, result_dtypes, FIELD_DIMS),
                               FIELD(opaque_attributes, result_ranks, FIELD_DIMS),
                               FIELD(opaque_attributes, result_sizes, FIELD_DIMS),
                               FIELD(opaque_attributes, option, FIELD_INTEGER),
                               {0}};

int opaque_result_count(const void *attributes) {
    return ((const opaque_attributes *)attributes)->result_dtypes.count;
}

int opaque_core_rank(const void *attributes, int operand) {
    return (int)((const opaque_attributes *)attributes)->core_ranks.items[operand];
}

void opaque_shape(lw_scope *s, call *c) {
    const opaque_attributes *opaque = c->attributes;
    const lw_dim *shape = opaque->result_sizes.items;
    for (int i = 0; i < opaque->result_dtypes.count; shape += opaque->result_ranks.items[i++])
        declare_result(s, c, i, (lw_dtype)opaque->result_dtypes.items[i],
                       (int)opaque->result_ranks.items[i], shape);
}

array_list apply_opaque(lw_scope *s, const primitive *p, lw_function *f, int64_t option,
                        array_list operands, array_list results) {
    int64_t count = results.count;
    lw_dim *core_ranks =
        scope_allocate(s, operands.count + count * (2 + LW_MAX_RANK), sizeof(lw_dim));
    if (!core_ranks) return empty_list;
    lw_dim *dtype_codes = core_ranks + operands.count, *ranks = dtype_codes + count,
           *sizes = ranks + count;
    int size_count = 0;
    for (int i = 0; i < operands.count; i++) core_ranks[i] = operands.items[i]->rank;
    for (int i = 0; i < count; size_count += results.items[i++]->rank) {
        dtype_codes[i] = results.items[i]->dtype;
        ranks[i] = results.items[i]->rank;
        shape_copy(sizes + size_count, results.items[i]->rank, results.items[i]->shape);
    }
    opaque_attributes attributes = {f,
                                    {operands.count, core_ranks},
                                    {results.count, dtype_codes},
                                    {results.count, ranks},
                                    {size_count, sizes},
                                    option};
    return apply_to_list(s, p, &attributes, operands);
}
