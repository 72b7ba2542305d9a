/* Small or thin matrix products, with a thread for each entry. */
#include "kernels/gpu/whole_arithmetic.h"

KERNEL_ENTRY(GLOBAL char *a, GLOBAL char *b, GLOBAL char *result, product_plan p) {
    int64_t thread = global_id(), line = thread / p.b.line_count;
    int64_t matrix = line / p.a.line_count, item = matrix % p.item_count;
    int64_t piece = matrix / p.item_count;
    if (piece >= p.piece_count) return;
    GLOBAL char *row = a + walk_offset(p.a.items, item) + line % p.a.line_count * p.a.line_stride;
    GLOBAL char *column =
        b + walk_offset(p.b.items, item) + thread % p.b.line_count * p.b.line_stride;

    int64_t first = piece * p.span, end = least(first + p.span, p.depth);
    scalar total = zero();
    for (int64_t start = first; start < end; start += PRODUCT_CHAIN) {
        scalar sum = zero();
        for (int64_t k = start; k < least(start + PRODUCT_CHAIN, end); k++)
            sum = multiply_add(AT(scalar, row, k * p.a.term_stride),
                               AT(scalar, column, k * p.b.term_stride), sum);
        total = start == first ? sum : add(total, sum);
    }
    ARRAY(scalar, result, p.result)[thread] = total;
}
