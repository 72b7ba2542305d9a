/* Adding up bags of a table's rows, with a thread for each column of each bag. Neighbours read one
 * row together, and each adds in the order of the list, so the bits are the CPU's. */
#include "kernels/gpu/bags_plan.h"
#include "kernels/gpu/whole_arithmetic.h"

static inline int64_t within(int64_t x, int64_t high) { return x < 0 ? 0 : least(x, high); }

KERNEL_ENTRY(GLOBAL char *table, GLOBAL char *indices, GLOBAL char *ends, GLOBAL char *weights,
             GLOBAL char *result, bags_plan p) {
    int64_t thread = global_id(), item = thread;
    int64_t column = split_position(&item, p.width), bag = split_position(&item, p.ends.length);
    if (item >= p.ends.item_count) return;
    table += walk_offset(p.tables, item) + column * p.column_stride;
    indices += walk_offset(p.indices.items, item);
    weights += walk_offset(p.weights.items, item);
    ends += walk_offset(p.ends.items, item) + bag * p.ends.stride;

    int64_t start = bag > 0 ? within(AT(int64_t, ends, -p.ends.stride), p.indices.length) : 0;
    int64_t end = within(AT(int64_t, ends, 0), p.indices.length);
    scalar sum = zero();
    for (int64_t i = start; i < end; i++) {
        int64_t index = AT(int64_t, indices, i * p.indices.stride);
        if (index < 0 || index >= p.row_count) continue;
        scalar term = CONVERT(ELEMENT, SOURCE)(AT(TYPE(SOURCE), table, index * p.row_stride));
        if (p.weights.length) term = multiply(AT(scalar, weights, i * p.weights.stride), term);
        sum = add(sum, term);
    }
    ARRAY(scalar, result, p.result)[thread] = sum;
}
